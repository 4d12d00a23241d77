# shellcheck shell=bash
# Pods' routes, with the chart's gateway, a Secret, TLS and Anthropic's SDK. `gateway_commands.sh` needs no node.
# needs: node
# seconds: 1200
# runs: when named

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

readonly KEY=hush-the-real-key UPSTREAM=https://model.test:8443 GATEWAY=http://127.0.0.1:9478
readonly GO_ON='-d {\"path\":\"none\"}'

start_model() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=model.test \
        -addext subjectAltName=DNS:model.test -keyout model.key -out model.pem 2>/dev/null
    tar -c model.key model.pem -C "$CHECKOUT/tests/sdks" model.mjs | on_node --stdin tar -x -C /run/scenarios
    on_node bash -c "cd /run/scenarios; pkill --pidfile model.pid 2>/dev/null; ip netns exec peer setsid node model.mjs 0.0.0.0 8443 \
        $KEY model.pem model.key </dev/null &>model.log & echo \$! >model.pid"
}

# put_keys SPARE
put_keys() {
    kubectl create secret generic model-keys --namespace agentmon --from-literal "first=$KEY" --from-literal "second=$1" \
        --dry-run=client --output yaml | kubectl apply -f - >/dev/null
}

before_each() {
    "$CHECKOUT/tests/kube/image" sdk "$BUILT/kube/puppet" sdk.tar
    start_model
    kubectl create namespace agentmon --dry-run=client --output yaml | kubectl apply -f - >/dev/null 2>&1
    put_keys stale
    cat >values.yaml <<END
hardening: {hostNamespaces: false}
credentials:
  model: {secret: model-keys, key: first, upstream: "$UPSTREAM", workspaces: [$NAMESPACE]}
  spare: {secret: model-keys, key: second, upstream: "$UPSTREAM", workspaces: ["*"]}
  absent: {secret: no-such-secret, key: any, upstream: "$UPSTREAM", workspaces: ["*"]}
END
    install_chart --values values.yaml --set-file gateway.caBundle=model.pem
    "$CHECKOUT/tests/kube/node" load "$CLUSTER" localhost sdk.tar
    eventually admission_is_on
    kubectl create rolebinding alice --clusterrole agentmon-approver --user alice >/dev/null
}

# route NAME CREDENTIAL [KEYS]
route() {
    echo "{name: $1, upstream: '$UPSTREAM', credential: {name: $2, header: x-api-key}, ${3:-allow: [POST /v1/go-on]}}"
}

# routes_policy TIER ROUTE...
routes_policy() {
    local IFS=, limits=
    [[ $1 == live ]] || limits='limits: {maxDestinations: 8}, '
    policy "$1" "practice: {use: [base], programs: [/usr/bin/puppet, /usr/bin/sh, /usr/bin/curl, /usr/bin/node]}" \
        "$1: {${limits}routes: [${*:2}]}"
}

# usual_routes [ROUTE...]. The upstream's certificate is not for mirror.test.
usual_routes() {
    routes_policy leashed "$(route model model)" "$(route spare spare)" "$(route asks model 'approve: [POST /v1/go-on]')" \
        "{name: impostor, upstream: 'https://mirror.test:8443', allow: [POST /v1/go-on]}" "$@"
}

# request MARK ROUTE: shell code that prints one line: the mark, the reply and its status.
request() {
    echo "echo $1 \$(curl -s -w ' %{http_code}' $GO_ON $GATEWAY/$2/v1/go-on)"
}

# send POD ROUTE: does not wait for the reply. It leaves the request's MARK.
send() {
    MARK=request-$SRANDOM
    expect ok "$1" exec /usr/bin/sh -c "$(request "$MARK" "$2") &"
}

# has_printed POD MARK
has_printed() {
    SEEN=$(kubectl logs "$1" --container main 2>&1) && SEEN=$(grep "^$2" <<<"$SEEN" || { echo "$SEEN" && false; })
}

# expect_reply POD PART...: to the request of MARK.
expect_reply() {
    PATIENCE=60 eventually has_printed "$1" "$MARK"
    expect_in "$SEEN" "${@:2}"
}

# expect_call POD ROUTE PART...
expect_call() {
    send "$1" "$2"
    expect_reply "$1" "${@:3}"
}

node_says_of_spare() {
    SEEN=$(node_agentmon credential list --json | jq -r 'select(.name == "spare") | "\(.state) \(.by)"') && [[ $SEEN == "$1" ]]
}

start_pods() {
    local first
    first="$(request first model); exec puppet serve"
    usual_routes
    # Live, so that no refusal before it costs the tier that the direct connection is tried at.
    POLICY_NAME=sdk routes_policy live "$(route model model 'allow: [POST /v1/messages, POST /v1/go-on], tools: [search]')"
    {
        pod caller leashed sh -c "$first"
        POD_FIELDS='hostNetwork: true' pod on-host leashed sh -c "$first"
        pod adopted none
        POLICY_NAME=sdk pod sdk live sh -c "node /usr/share/sdk/anthropic.mjs https://$MODEL:8443; echo ended \$?; exec puppet serve" |
            sed "s|image: '$WORKLOAD_IMAGE'|image: 'localhost/sdk:test', env: [{name: ANTHROPIC_BASE_URL, value: '$GATEWAY/model'}]|"
    } | kubectl create -f - >/dev/null
    await_puppet caller
}

a_pods_first_request_finds_its_listener() {
    MARK=first
    expect_reply caller ' 204'
    expect_reply on-host ' 204'
    expect_call caller impostor ' 502' certificate
    expect_equal "the gateway's user" 65534 "$(on_node ps -o uid= --ppid "$(daemon_pid)" | xargs)"
}

a_running_pod_is_adopted() {
    await_puppet adopted
    expect ok adopted connect "$MODEL" 8443
    expect_call adopted model ' 000'
    kubectl label pod adopted agentmon.io/tier=leashed >/dev/null 2>&1
    eventually agent_has adopted tier leashed
    expect_call adopted model ' 204'
}

the_sdk_streams_without_a_key_and_has_no_way_round() {
    eventually has_printed sdk ended
    expect_exit 0 kubectl logs sdk --container main
    expect_in "$OUT" 'messages: Hello. Key: ***' 'You said: "AKIA' 'refused: PermissionDeniedError 403' 'direct: EPERM' 'ended 0'
    expect_not_in "$OUT$(kubectl get pod sdk --output yaml)" $KEY
}

a_request_waits() {
    SEEN=$(as alice agentmon approvals -n "$NAMESPACE" --json | jq -r .id) && [[ $SEEN ]] && ID=$SEEN
}

no_approval_is_left() {
    SEEN=$(kubectl get agentapprovals --output name) && [[ -z $SEEN ]]
}

a_person_answers_through_the_api() {
    send caller asks
    PATIENCE=60 eventually a_request_waits
    expect_exit 0 as alice agentmon approvals -n "$NAMESPACE" "$ID"
    expect_in "$OUT" caller "$UPSTREAM" '| {"path":"none"}'
    expect_not_in "$OUT" $KEY
    expect_complaint 1 'kubectl agentmon approve' node_agentmon approve "$ID"
    expect_exit 0 as alice agentmon approve -n "$NAMESPACE" "$ID"
    expect_reply caller ' 204'
    eventually record_has 1 '.type == "approval" and .event == "approved" and .by == "alice"'

    send caller asks
    PATIENCE=60 eventually a_request_waits
    expect_exit 0 as alice agentmon approve -n "$NAMESPACE" "$ID" --deny --reason 'not today'
    expect_reply caller ' 403' approval-denied 'not today'
    PATIENCE=60 eventually no_approval_is_left
}

node_has_rotated() {
    SEEN=$(on_node cat "/proc/$1/root/etc/agentmon-credentials/spare") && [[ $SEEN == "$KEY" ]]
}

# A change to the pod spares the wait for the kubelet's next round.
a_rotated_secret_is_used() {
    expect_call caller spare ' 401'
    put_keys $KEY
    kubectl annotate pods --namespace agentmon --selector app.kubernetes.io/name=agentmon --overwrite "nudge=$SRANDOM" >/dev/null
    eventually node_has_rotated "$(daemon_pid)"
    expect_call caller spare ' 204'
}

has_problem() {
    SEEN=$(kubectl get agent "$1" --output 'jsonpath={.status.problem}') && [[ $SEEN == *"$2"* ]]
}

a_new_policy_brings_its_routes() {
    usual_routes "$(route later model)" "$(route keyless absent)"
    PATIENCE=60 eventually has_problem caller "the route 'keyless' is closed"
    expect_call caller later ' 204'
    expect_call caller keyless ' 403' credential-unreadable
}

daemon_is_not() {
    SEEN=$(daemon_pid) && [[ $SEEN != "$1" ]] && node_agentmon status &>/dev/null
}

a_revocation_and_the_listeners_outlast_the_daemon() {
    local pid
    expect_exit 0 agentmon credential revoke spare --kube --reason leaked
    PATIENCE=60 eventually node_says_of_spare 'revoked admin'
    expect_call caller spare ' 403' credential-revoked
    expect_complaint 1 'kubectl agentmon credential restore' node_agentmon credential restore spare --reason mine

    pid=$(daemon_pid)
    on_node kill -KILL "$pid"
    eventually daemon_is_not "$pid"
    PATIENCE=60 eventually agent_gateway_answers caller
    expect_call caller model ' 204'
    expect_call on-host model ' 204'
    expect_call caller spare ' 403' credential-revoked
    expect_exit 0 agentmon credential restore spare --kube --reason rotated
    PATIENCE=60 eventually node_says_of_spare 'usable null'
    expect_call caller spare ' 204'
}

agent_gateway_answers() {
    answers ok "$1" connect 127.0.0.1 9478
}

no_route_leads_to_the_node() {
    usual_routes "{name: inward, upstream: 'http://localhost:9', allow: [GET /]}"
    PATIENCE=60 eventually has_problem caller "the node's and not the pod's"
}

# One scenario, since the chart and the pods take minutes. A part that fails does not hide the others.
scenario_pods_use_routes() {
    local part failed=()
    start_pods
    for part in a_pods_first_request_finds_its_listener a_running_pod_is_adopted \
        the_sdk_streams_without_a_key_and_has_no_way_round a_person_answers_through_the_api a_rotated_secret_is_used \
        a_new_policy_brings_its_routes a_revocation_and_the_listeners_outlast_the_daemon no_route_leads_to_the_node; do
        $part &
        wait $! || failed+=("$part")
        echo "$part: ended after $SECONDS s"
    done
    kubectl delete secret model-keys --namespace agentmon >/dev/null
    ((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
}
