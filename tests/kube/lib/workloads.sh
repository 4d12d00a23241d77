# shellcheck shell=bash
# Policies, and pods that stay alive to be told what to try next. programs/puppet.c lists the actions.

readonly WORKLOAD_IMAGE=localhost/workload:test
readonly PUPPET_NEEDS='use: [base], programs: [/usr/bin/puppet]'

# policy_text TIER APPROVER [LINE...]
policy_text() {
    local lines=("${@:3}")
    [[ ${lines[*]} == *practice:* ]] || lines+=("practice: {$PUPPET_NEEDS}")
    printf '%s\n' 'apiVersion: agentmon.io/v1' 'kind: AgentPolicy' "metadata: {name: ${POLICY_NAME:-default}}" 'spec:'
    printf '  %s\n' "approved: {tier: $1, by: $2, reason: a test}" "${lines[@]}"
}

# [POLICY_NAME=NAME] policy TIER LINE...: applies the lines of a spec, approved up to TIER. Unless a line says
# otherwise, practice can run the puppet.
policy() {
    policy_text "$1" admin "${@:2}" | kubectl apply -f - >/dev/null
}

# usual_policy TIER [LINE...]: leashed reaches the model, and live the mirror too.
usual_policy() {
    policy "$1" "leashed: {destinations: ['$MODEL:80']}" "live: {destinations: ['$MIRROR:80']}" "${@:2}"
}

# [POD_FIELDS='KEY: VALUE, …'] pod_spec [COMMAND...]: one line of YAML. Without a command, the puppet serves.
pod_spec() {
    local command
    command=$(jq -cn '$ARGS.positional' --args -- "$@")
    echo "{${POD_FIELDS:+$POD_FIELDS, }terminationGracePeriodSeconds: 1, containers: [{name: main, image: '$WORKLOAD_IMAGE'," \
        "command: $command, resources: {requests: {cpu: 1m, memory: 1Mi}, limits: {cpu: 1, memory: 256Mi}}}]}"
}

# pod NAME TIER [COMMAND...]: prints a manifest. The tier `none` leaves the label out.
pod() {
    local labels="agentmon.io/tier: $2${POLICY_NAME:+, agentmon.io/policy: $POLICY_NAME}"
    [[ $2 != none ]] || labels=''
    printf '%s\n' --- 'apiVersion: v1' 'kind: Pod' "metadata: {name: $1, labels: {$labels}}" "spec: $(pod_spec "${@:3}")"
}

# pod_field POD JSONPATH
pod_field() {
    kubectl get pod "$1" --output "jsonpath=$2"
}

# pod_has POD JSONPATH VALUE
pod_has() {
    SEEN=$(pod_field "$1" "$2") && [[ $SEEN == "$3" ]]
}

# tell POD ACTION...: leaves the answer in ANSWER. Where a pod is, is asked once, so this works during an outage.
tell() {
    local node uid
    [[ ${PLACES[$1]-} == ?*' '?* ]] || PLACES[$1]=$(pod_field "$1" '{.spec.nodeName} {.metadata.uid}')
    read -r node uid <<<"${PLACES[$1]}"
    [[ $uid ]] && ANSWER=$(NODE=$node on_node tell "$uid" "${@:2}")
}
declare -A PLACES

# await_puppet POD: also for a new pod of an old name.
await_puppet() {
    PLACES[$1]=''
    eventually tell "$1" ping
}

# start_pod NAME TIER
start_pod() {
    pod "$1" "$2" | kubectl create -f - >/dev/null
    await_puppet "$1"
}

# start_pod_on_second NAME TIER: does a kubelet's part, with no container: makes the cgroups, runs the gate if the pod has
# one, then the puppet, and reports the pod as running.
start_pod_on_second() {
    local uid gate
    pod_of_second "$1" "$2" | kubectl create -f - >/dev/null
    read -r uid gate <<<"$(pod_field "$1" '{.metadata.uid} {.spec.initContainers[0].command[0]}')"
    on_second "$CHECKOUT/tests/kube/guest/pod" start "$uid" ${gate:+"$BUILT$gate"}
    kubectl patch pod "$1" --subresource status --patch '{"status": {"phase": "Running"}}' >/dev/null
    await_puppet "$1"
}

pod_of_second() {
    POD_FIELDS="nodeName: second${POD_FIELDS:+, $POD_FIELDS}" pod "$@"
}

remove_pods_of_second() {
    on_second "$CHECKOUT/tests/kube/guest/pod" remove-all
}

# expect OUTCOME POD ACTION...: the outcome is `ok`, `unresolved` or an errno's name.
expect() {
    tell "${@:2}" || fail "no answer from the puppet of $2"
    expect_equal "${*:2}" "$1" "$ANSWER"
}
