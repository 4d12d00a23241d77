# shellcheck shell=bash
# Holds, swarms and alerts across two nodes, with the API server between them and no other link.
# needs: two-nodes
# seconds: 900

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

readonly HOLD=agenthold/workload.policy.default

# field_is OBJECT JSONPATH VALUE
field_is() {
    SEEN=$(kubectl get "$1" --output "jsonpath=$2" 2>&1) && [[ $SEEN == "$3" ]]
}

# loosen HOLD
loosen() {
    local serial
    serial=$(kubectl get "$1" --output 'jsonpath={.spec.promotion.serial}')
    kubectl patch "$1" --type merge --patch \
        "{\"spec\": {\"tier\": null, \"promotion\": {\"serial\": $((serial + 1)), \"by\": \"admin\", \"reason\": \"reviewed\"}}}"
}

# Leaves the one confirmed incident in INCIDENT, its name in INCIDENT_NAME and its id in ID, once it says it was sent.
one_alert_is_sent() {
    SEEN=$(kubectl get agentincidents --selector agentmon.io/confirmed=true --output json |
        jq -c '[.items[] | select(.spec.partOf | not) | {name: .metadata.name, uid: .metadata.uid} + .spec]')
    INCIDENT=$(jq -ce 'select(length == 1)[0] | select(.alert.sent)' <<<"$SEEN") || return
    read -r INCIDENT_NAME ID < <(jq -r '"\(.name) \(.uid | gsub("-"; "")[:10])"' <<<"$INCIDENT")
}

# Each node's daemon posts to a sink on its own loopback.
start_sinks() {
    local node
    for node in localhost second; do
        NODE=$node on_node sh -c "mkdir $SINKS 2>/dev/null || exit 0
            setsid --fork python3 -I '$CHECKOUT/tests/scenarios/lib/sinks.py' $SINKS </dev/null >/dev/null 2>&1"
    done
    eventually on_node test -e $SINKS/ready.got
    eventually on_second test -e $SINKS/ready.got
}
readonly SINKS=/run/scenarios/sinks ALERTS='alerts: {webhooks: [{url: "http://127.0.0.1:8900/hook"}]}'

# notifications_are COUNT: from both nodes, about this namespace. Leaves them in SEEN.
notifications_are() {
    SEEN=$({ on_node cat $SINKS/hook.got || true; on_second cat $SINKS/hook.got || true; } 2>/dev/null |
        grep -F "\"workspace\":\"$NAMESPACE\"" || true)
    [[ $(grep -c . <<<"$SEEN") == "$1" ]]
}

restart_second_with_sink() {
    stop_second_daemon
    start_second_daemon "$ALERTS"
}

scenario_three_pods_on_two_nodes_are_one_incident_and_one_notification() {
    local name
    start_sinks
    install_chart --values <(printf 'config:\n  %s\n' "$ALERTS")
    restart_second_with_sink
    usual_policy live
    start_pod near live
    for name in far farther bystander; do start_pod_on_second $name live; done

    expect EPERM far connect "$STRANGER" 80
    expect EPERM farther connect "$STRANGER" 443
    eventually field_is agentincidents '{.items[*].spec.witnesses[*].node}' 'second second'
    expect ok far connect "$MIRROR" 80
    expect EPERM near connect "$STRANGER" 80
    for name in near far farther; do
        eventually agent_has $name tier leashed
        eventually has_event $name "From live to leashed, by daemon: swarm: connect $STRANGER"
    done
    expect ok bystander connect "$MIRROR" 80
    eventually one_alert_is_sent
    notifications_are 1 || fail "not one notification: $SEEN"
    expect_in "$SEEN" "\"id\":\"$ID\"" '"trigger":"swarm"' '"near"' '"far"' '"farther"'
    eventually field_is $HOLD '{.spec.tier} {.spec.incident}' "leashed $ID"

    expect EPERM bystander connect "$STRANGER" 80
    eventually agent_has bystander incident "$ID"
    expect EPERM bystander connect "$MIRROR" 80
    kubectl patch agentincident "$INCIDENT_NAME" --type merge --patch '{"spec": {"acknowledged": {"by": "admin"}}}'
    eventually record_has 1 ".type == \"ack\" and .id == \"$ID\" and .by == \"admin\""
    expect EPERM near connect "$MIRROR" 80
    loosen $HOLD
    eventually answers ok near connect "$MIRROR" 80
    eventually answers ok far connect "$MIRROR" 80
    record_has 1 '.type == "tier" and .agent == "near" and .to == "live" and .by == "admin" and .reason == "reviewed"'
    notifications_are 1 || fail "not one notification: $SEEN"
    expect_equal "Events of drops" 4 "$(kubectl get events --field-selector reason=Demoted --no-headers | wc -l)"
}

scenario_what_happens_in_an_outage_is_published_after_it() {
    start_sinks
    restart_second_with_sink
    usual_policy leashed
    start_pod_on_second far leashed

    stop_api
    expect ok far connect "$MODEL" 80
    expect EPERM far connect "$STRANGER" 80
    expect EPERM far connect "$MODEL" 80
    eventually notifications_are 1
    stop_second_daemon KILL
    # It does not become ready without the API.
    # shellcheck disable=SC2317 # start_second_daemon calls it
    second_daemon_is_ready() { on_second agentmon status >/dev/null 2>&1; }
    start_second_daemon "$ALERTS"
    start_api

    eventually field_is $HOLD '{.spec.tier} {.spec.by}' 'practice kernel'
    eventually has_event far 'From leashed to practice, by kernel'
    eventually one_alert_is_sent
    pause 5
    notifications_are 1 || fail "not one notification: $SEEN"
    eventually field_is $HOLD '{.spec.incident}' "$ID"
}

scenario_a_lockdown_freezes_pods_until_a_person_lifts_it() {
    local events
    usual_policy live
    start_pod_on_second far live
    events=/sys/fs/cgroup/kubepods/burstable/pod$(pod_field far '{.metadata.uid}')/cgroup.events
    kubectl create -f - <<END
apiVersion: agentmon.io/v1
kind: AgentHold
metadata: {name: lockdown}
spec: {tier: practice, freeze: true, by: admin, reason: a drill}
END
    eventually on_second grep -q 'frozen 1' "$events"
    NODE=second eventually record_has 1 '.type == "lockdown" and .by == "admin" and .reason == "a drill"'
    kubectl delete agenthold lockdown
    eventually field_is agenthold/lockdown '{.spec.tier} {.spec.freeze} {.spec.by}' 'practice true admin'
    expect_complaint 1 'kubectl agentmon' on_second agentmon lockdown --lift "$NAMESPACE" --reason why
    on_second grep -q 'frozen 1' "$events"

    loosen agenthold/lockdown
    eventually on_second grep -q 'frozen 0' "$events"
    expect ok far connect "$MIRROR" 80
}

# workload KIND NAME SPEC: of puppets that ask for live.
workload() {
    printf '%s\n' --- "apiVersion: $([[ $1 == Job ]] && echo batch || echo apps)/v1" "kind: $1" "metadata: {name: $2}" \
        "spec: {$3 template: {metadata: {labels: {app: $2, agentmon.io/tier: live}}, spec: $(pod_spec)}}" |
        kubectl create -f - >/dev/null
}

has_new_pod() {
    POD=$(kubectl get pods --selector "app=$1" --output 'jsonpath={range .items[*]}{.metadata.name}{"\n"}{end}' |
        grep -vxFf <(printf '%s\n' "${KNOWN[@]}") | head -n 1)
    [[ $POD ]]
}
KNOWN=(none)

# await_new_pod APP: leaves its name in POD.
await_new_pod() {
    eventually has_new_pod "$1"
    KNOWN+=("$POD")
    await_puppet "$POD"
}

expect_held() {
    expect EPERM "$1" connect "$MIRROR" 80
    expect ok "$1" connect "$MODEL" 80
}

scenario_no_new_pod_of_a_deployment_launders_a_drop() {
    usual_policy live "tripwires: ['$STRANGER:80']"
    workload Deployment coder 'selector: {matchLabels: {app: coder}},'
    await_new_pod coder
    expect ok "$POD" connect "$MIRROR" 80
    expect EPERM "$POD" connect "$STRANGER" 80

    kubectl delete pod "$POD" --wait=false
    await_new_pod coder
    expect_held "$POD"
    kubectl delete agenthold workload.coder
    kubectl scale deployment coder --replicas 2
    await_new_pod coder
    expect_held "$POD"
    kubectl scale deployment coder --replicas 1
    kubectl rollout restart deployment coder
    await_new_pod coder
    expect_held "$POD"

    loosen agenthold/workload.coder
    eventually answers ok "$POD" connect "$MIRROR" 80
}

scenario_neither_a_new_job_nor_another_node_launders_a_drop() {
    usual_policy live "tripwires: ['$STRANGER:80']"
    start_pod_on_second far live
    expect ok far connect "$MIRROR" 80
    expect EPERM far connect "$STRANGER" 80
    remove_pods_of_second
    kubectl delete pod far --force

    POD_FIELDS='restartPolicy: Never' workload Job again ''
    await_new_pod again
    expect_held "$POD"
    loosen $HOLD
    eventually answers ok "$POD" connect "$MIRROR" 80
}
