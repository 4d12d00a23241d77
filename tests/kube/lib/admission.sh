# shellcheck shell=bash
# Two people who may edit everything in the scenario's namespace. Bob is an approver there, and Alice is not.

before_each() {
    ensure_agentmon
    kubectl create -f - >/dev/null <<END
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: editor}
rules:
  - {apiGroups: ["", apps, batch, agentmon.io], resources: ["*"], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: editors}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: editor}
subjects: [{kind: User, name: alice}, {kind: User, name: bob}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: approvers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agentmon-approver}
subjects: [{kind: User, name: bob}]
END
    eventually as bob kubectl auth can-i --quiet approve agentpolicies.agentmon.io
}

# by alice|bob|admin|daemon KUBECTL-ARGUMENT...
by() {
    if [[ $1 == daemon ]]; then kubectl --as system:serviceaccount:agentmon:agentmon "${@:2}"; else as "$1" kubectl "${@:2}"; fi
}

# passes WHO KUBECTL-ARGUMENT...
passes() {
    expect_exit 0 by "$@"
}

# is_refused PART WHO KUBECTL-ARGUMENT...: by one of agentmon's policies, with a message that has PART.
is_refused() {
    expect_exit 1 by "${@:2}"
    expect_in "$ERR" "ValidatingAdmissionPolicy 'agentmon-" "$1"
}

# takes_approver KUBECTL-ARGUMENT...: changes nothing.
takes_approver() {
    is_refused 'takes the verb approve' alice "$@" --dry-run=server
    passes bob "$@" --dry-run=server
}

# file TEXT: prints the name of a file that holds it.
file() {
    printf '%s\n' --- "$1" >"$HERE/manifest.yaml"
    echo "$HERE/manifest.yaml"
}

# workload KIND NAME LABELS [POD SPEC]: prints one that makes no pod.
workload() {
    local template="template: {metadata: {labels: {app: $2, $3}}, spec: ${4:-$(POD_FIELDS=${RESTARTS[$1]-} pod_spec)}}"
    local selector="selector: {matchLabels: {app: $2}}" version=apps/v1 body
    case $1 in
    PodTemplate) version=v1 body=$template ;;
    ReplicationController) version=v1 body="spec: {replicas: 0, selector: {app: $2}, $template}" ;;
    Job) version=batch/v1 body="spec: {suspend: true, $template}" ;;
    CronJob) version=batch/v1 body="spec: {suspend: true, schedule: '@daily', jobTemplate: {spec: {$template}}}" ;;
    DaemonSet) body="spec: {$selector, $template}" ;;
    *) body="spec: {replicas: 0, $selector, $template}" ;;
    esac
    echo "{apiVersion: $version, kind: $1, metadata: {name: $2}, $body}"
}
declare -rA RESTARTS=([Job]='restartPolicy: Never' [CronJob]='restartPolicy: Never' [DaemonSet]='nodeSelector: {none: such}')

is_gone() {
    SEEN=$(kubectl get "$@" --ignore-not-found --output name) && [[ -z $SEEN ]]
}
