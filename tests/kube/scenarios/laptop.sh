# shellcheck shell=bash
# An operator's round from a laptop, with a real daemon at the other end.
# needs: node

# shellcheck source=tests/scenarios/lib/terminal.sh
source "$CHECKOUT/tests/scenarios/lib/terminal.sh"
WORKSPACE=$NAMESPACE

alice() {
    as alice agentmon "$@" -n "$NAMESPACE"
}

# prints TEXT COMMAND...
prints() {
    SEEN=$("${@:2}" 2>&1) && [[ $SEEN == *"$1"* ]]
}

coder_is() {
    prints "\"tier\":\"$1\"" alice status coder --json
}

scenario_a_drop_is_seen_acknowledged_and_undone() {
    local id
    kubectl create rolebinding alice --clusterrole agentmon-approver --user alice
    kubectl create rolebinding "$NAMESPACE" --namespace agentmon --role agentmon-record-reader --user alice
    usual_policy leashed
    start_pod coder leashed
    KUBECONFIG=$HERE/.alice.kubeconfig open_top 160 30 "-n $NAMESPACE"
    expect EPERM coder connect "$STRANGER" 80
    eventually line_shows "$NAMESPACE/coder" "refused connect $STRANGER:80"
    eventually line_shows coder practice leashed practice
    eventually line_shows signal "$STRANGER" coder

    id=$(alice alerts --json | jq --raw-output .id)
    alice ack "$id"
    alice promote --incident "$id" --reason 'a typo'
    eventually coder_is leashed
    expect ok coder connect "$MODEL" 80
    eventually prints 'promoted practice -> leashed by alice: a typo' alice log --agent coder

    alice lockdown
    eventually coder_is practice
    expect EPERM coder connect "$MODEL" 80
    alice lockdown --lift --reason 'all clear'
    eventually coder_is leashed
    alice demote coder
    eventually line_shows "$NAMESPACE/coder" 'dropped leashed -> practice by alice'
}

scenario_a_node_and_its_cluster_list_the_same_fields() {
    local on_host
    usual_policy leashed
    start_pod coder leashed
    eventually prints running agentmon status -n "$NAMESPACE" coder
    on_host=$(kubectl exec --namespace agentmon daemonset/agentmon --container daemon -- \
        /usr/bin/agentmon status --json "$NAMESPACE/coder")
    expect_exit 0 agentmon status -n "$NAMESPACE" coder --json
    expect_equal 'the fields that only a node has' '[]' "$(jq --compact-output --argjson host "$on_host" '($host | keys) - keys' <<<"$OUT")"
}
