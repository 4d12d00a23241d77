# shellcheck shell=bash
# Many pods come and go, on the node that has no kubelet, where a pod costs one process.
# needs: two-nodes
# runs: when named
# seconds: 900

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

readonly BATCH=50

agents_are() {
    SEEN=$(on_second agentmon status --json | jq -s 'map(select(.kind == "agent")) | length') && ((SEEN == $1))
}

# The entries of each map that can grow. The others are arrays, evict by themselves, or go with a socket or a task.
map_use() {
    # shellcheck disable=SC2016
    on_second bash -ec 'bpftool --json map show | jq -r "$0" | sort | while read -r name id; do
        echo "$name $(bpftool map dump id $id --json | jq length)"
    done' '.[] | select(.type == "hash" or .type == "lpm_trie") | "\(.name) \(.id)"' | paste -sd ,
}

maps_are() {
    SEEN=$(map_use) && [[ $SEEN == "$1" ]]
}

# Each batch has a policy of its own, so that rules come and go too.
come_and_go() {
    local manifest uids i
    policy leashed "leashed: {destinations: ['$MODEL:80']}" "never: [/batch-$1]"
    manifest=$(pod_of_second NUMBER leashed)
    for ((i = 0; i < BATCH; i++)); do printf '%s\n' --- "${manifest/NUMBER/pod-$1-$i}"; done | kubectl create -f - >/dev/null
    eventually agents_are $BATCH
    read -ra uids <<<"$(kubectl get pods --output 'jsonpath={.items[*].metadata.uid}')"
    # shellcheck disable=SC2016
    on_second bash -ec 'for uid; do
        pod=/sys/fs/cgroup/kubepods/burstable/pod$uid
        mkdir -p $pod
        (echo 0 >$pod/cgroup.procs && exec puppet connect $0 80) >/dev/null
    done' "$MODEL" "${uids[@]}"
    [[ $1 != 4 ]] || FULL_MAPS=$(map_use)
    on_second sh -c 'rmdir /sys/fs/cgroup/kubepods/burstable/pod*'
    kubectl delete --raw "/api/v1/namespaces/$NAMESPACE/pods?gracePeriodSeconds=0" >/dev/null
    eventually agents_are 0
}

daemon_kib() {
    on_second sh -c "sed -n 's/^RssAnon:\s*\([0-9]*\) kB/\1/p' /proc/\$(cat $SECOND_PID)/status"
}

scenario_memory_and_maps_are_back_where_they_began_after_200_pods() {
    local maps before after batch sizes=()
    eventually agents_are 0
    maps=$(map_use)
    # The first pods fill caches and buffers that are kept.
    come_and_go 0
    before=$(daemon_kib)
    for batch in 1 2 3 4; do come_and_go $batch; sizes+=("$(daemon_kib)"); done
    expect_in "$FULL_MAPS" "bindings $BATCH" "labels $BATCH"
    eventually maps_are "$maps"
    after=$(daemon_kib)
    NODE=second eventually record_has $((5 * BATCH)) '.action == "connect" and .verdict == "allow"'
    echo "the daemon had $before KiB, then ${sizes[*]}, and has $after KiB; maps: $maps; with pods: $FULL_MAPS" | tee "$BUILT/churn.txt"
    ((after <= before + 1024)) || fail "the daemon has grown by more than 1 MiB"
}
