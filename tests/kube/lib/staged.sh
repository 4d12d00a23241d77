# shellcheck shell=bash
# What daemons would have written, for scenarios that have an API and no node.

# Each scenario has a second namespace in the role of agentmon's, which goes when the first does.
stage_home() {
    export AGENTMON_NAMESPACE=$NAMESPACE-home
    local uid
    uid=$(kubectl get namespace "$NAMESPACE" --output 'jsonpath={.metadata.uid}')
    printf '%s\n' 'apiVersion: v1' 'kind: Namespace' 'metadata:' "  name: $AGENTMON_NAMESPACE" \
        "  ownerReferences: [{apiVersion: v1, kind: Namespace, name: $NAMESPACE, uid: $uid}]" | kubectl create -f - >/dev/null
    eventually kubectl get serviceaccount default --namespace "$AGENTMON_NAMESPACE" --output name >/dev/null 2>"$HERE/.err"
}

daemon_pod() {
    printf '%s\n' --- 'apiVersion: v1' 'kind: Pod' \
        "spec: {nodeName: $2, terminationGracePeriodSeconds: 0, containers: [{name: record, image: none}]}" \
        "metadata: {name: $1, namespace: $AGENTMON_NAMESPACE, labels: {app.kubernetes.io/name: agentmon}}"
}

# stage_daemon POD NODE [True|False]: whether it is ready.
stage_daemon() {
    daemon_pod "$1" "$2" | kubectl apply -f - >/dev/null
    kubectl patch pod "$1" --namespace "$AGENTMON_NAMESPACE" --subresource status --patch "status: {
        conditions: [{type: Ready, status: '${3:-True}'}], containerStatuses: [{name: record, state: {running: {}}}]}" >/dev/null
}

# stage KIND NAME FIELDS [LABELS]
stage() {
    printf '%s\n' 'apiVersion: agentmon.io/v1' "kind: $1" "metadata: {name: $2, labels: {${4-}}}" "$3" |
        kubectl apply ${IN:+--namespace "$IN"} -f - >/dev/null
}

# [IN=NAMESPACE] stage_agent POD WORKLOAD TIER [FIELDS]: it is granted live.
stage_agent() {
    stage Agent "$1" "status: {workload: $2, tier: $3, granted: live, node: n1, policy: default, state: running, ${4-}}"
}

# stage_hold WORKLOAD TIER [FIELDS]
stage_hold() {
    stage AgentHold "workload.$1" "spec: {workload: $1, tier: $2, granted: live, by: admin, ${3-}}"
}

# stage_incident NAME WITNESS [FIELDS]: leaves its id in ID.
stage_incident() {
    stage AgentIncident "$1" "spec: {pattern: \"connect $1\", trigger: swarm, time: '2026-03-01T09:30:00.000000Z',
        witnesses: [{agent: $2}], ${3-}}" "agentmon.io/confirmed: 'true'"
    ID=$(kubectl get agentincident "$1" --output 'jsonpath={.metadata.uid}')
    ID=${ID//-/} ID=${ID:0:10}
}

# wrap_kubectl CODE: from now on agentmon's kubectl runs this shell code first, with the real one in $real.
wrap_kubectl() {
    mkdir -p "$HERE/bin"
    # shellcheck disable=SC2016 # for the wrapper
    printf '#!/bin/bash\ncd %q; real=%q\n%s\nexec "$real" "$@"\n' "$HERE" "$CLUSTER/bin/kubectl" "$1" >"$HERE/bin/kubectl"
    chmod +x "$HERE/bin/kubectl"
    PATH=$HERE/bin:$PATH
}
