# shellcheck shell=bash
# needs: node
# seconds: 900
# Upgrading, uninstalling and installing on a real node.

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

readonly DAEMONS=(pods --namespace agentmon --selector app.kubernetes.io/name=agentmon)
readonly NEWER_PINS=/sys/fs/bpf/agentmon/v999

daemon_pod() {
    kubectl get "${DAEMONS[@]}" --output "jsonpath={.items[*]$1}"
}

# knock_until_done POD: the file `answers` gets each outcome of a connect that the policy refuses.
knock_until_done() {
    until [[ -e finished ]]; do
        tell "$1" connect "$STRANGER" 80
        echo "$ANSWER" >>answers
        pause 1
    done
}

daemon_says_why() {
    SEEN=$(daemon_pod '.status.containerStatuses[?(@.name=="daemon")]') &&
        [[ $SEEN == *'"ready":false'* && $SEEN == *'a newer agentmon has left layout 999'* ]]
}

# One story, since each start of the daemon is slow under emulation.
scenario_no_upgrade_deletion_or_failed_start_unconfines() {
    local first knocker
    usual_policy leashed "quiet: ['$STRANGER:80']"
    start_pod coder leashed
    first=$(daemon_pod .metadata.uid)
    knock_until_done coder &
    knocker=$!

    # The node now looks like one where a newer release has run.
    on_node mkdir $NEWER_PINS
    trap 'on_node rmdir $NEWER_PINS' EXIT
    helm upgrade agentmon "$CHART" --namespace agentmon --reuse-values --set config.swarm.agents=4 >/dev/null
    eventually daemon_says_why
    [[ $(daemon_pod .metadata.uid) != "$first" ]] || fail "the upgrade replaced no pod"
    expect ok coder connect "$MODEL" 80

    on_node rmdir $NEWER_PINS
    trap - EXIT
    kubectl delete "${DAEMONS[@]}" >/dev/null
    PATIENCE=420 eventually daemon_is_ready
    touch finished
    wait $knocker
    expect_equal 'the answers meanwhile' EPERM "$(sort -u answers)"
    expect_never_left tcp "$STRANGER" 80
    expect ok coder connect "$MODEL" 80
}

scenario_uninstalling_releases_every_pod_and_installing_again_restarts_none() {
    usual_policy leashed "quiet: ['$STRANGER:80']"
    start_pod coder leashed
    expect EPERM coder connect "$STRANGER" 80
    kubectl create deployment gated --image "$WORKLOAD_IMAGE" --replicas 0 --dry-run=client --output yaml |
        agentmon kube inject 2>/dev/null | kubectl create -f - >/dev/null
    kubectl create deployment plain --image "$WORKLOAD_IMAGE" --replicas 0 >/dev/null

    expect_exit 0 helm uninstall agentmon --namespace agentmon --timeout 10m
    expect_in "$OUT$ERR" '1 of 1 nodes' "Deployment $NAMESPACE/gated" "Pod $NAMESPACE/coder"
    expect_not_in "$OUT$ERR" "$NAMESPACE/plain"
    expect_not_in "$OUT$ERR" ReplicaSet
    expect ok coder connect "$STRANGER" 80
    expect_equal 'pins and links' '' "$(on_node sh -c 'find /sys/fs/bpf -name agentmon; bpftool link show')"
    on_node test -s /var/lib/agentmon/state.db
    expect_equal 'what is left' '' "$(kubectl get daemonsets,jobs,clusterroles,validatingadmissionpolicies --namespace agentmon \
        --output name | sed -n /agentmon/p)"

    install_chart
    eventually answers EPERM coder connect "$STRANGER" 80
    expect ok coder connect "$MODEL" 80
    eventually pod_has coder '{.status.containerStatuses[0].restartCount}' 0
}

# RKE2 and OpenShift call that Service otherwise.
scenario_a_pod_outlasts_the_store_and_needs_no_service_named_kube_dns() {
    local daemon
    policy leashed "leashed: {destinations: ['model.test:80']}"
    start_pod coder leashed
    kubectl delete service kube-dns --namespace kube-system
    trap 'kubectl create service clusterip kube-dns --namespace kube-system --clusterip 10.96.0.10 --tcp 53' EXIT
    daemon=$(daemon_pid)
    on_node sh -c "kill -STOP $daemon && rm /var/lib/agentmon/state.db* && kill -KILL $daemon"
    PATIENCE=420 eventually node_agentmon status >/dev/null 2>&1
    expect_in "$(node_agentmon alerts)" 'the store was missing'
    expect_in "$(node_agentmon status --json)" '"name":"coder"'
    expect ok coder connect model.test 80
    expect EACCES coder read /etc/forbidden

    start_pod later leashed
    expect ok later connect model.test 80
    expect EPERM coder connect "$STRANGER" 80
    eventually agent_has coder tier practice
}
