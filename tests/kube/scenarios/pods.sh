# shellcheck shell=bash
# Labels and policies make agents of pods, and what pods ordinarily use keeps working.
# needs: node
# seconds: 900

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

readonly LIMITS='resources: {requests: {cpu: 1m, memory: 1Mi}, limits: {cpu: 1, memory: 256Mi}}'

set_tier() {
    kubectl label --overwrite "$1" "agentmon.io/tier=$2" >/dev/null
}

scenario_a_running_pod_is_adopted_follows_its_labels_and_is_released() {
    start_pod coder none
    expect ok coder read /etc/forbidden
    usual_policy leashed
    set_tier "namespace/$NAMESPACE" live
    eventually agent_has coder tier leashed
    agent_has coder gated false
    expect EACCES coder read /etc/forbidden
    expect ok coder connect "$MODEL" 80
    eventually record_has 1 ".event == \"start\" and .podUID == \"$(pod_field coder '{.metadata.uid}')\" and
        .image == \"$WORKLOAD_IMAGE\" and .workload == \"policy.default\" and .by == \"admin\""

    usual_policy live
    eventually agent_has coder tier live
    expect ok coder connect "$MIRROR" 80
    record_has 1 '.type == "tier" and .to == "live" and .by == "admin" and .reason == "a test"'
    set_tier pod/coder practice
    eventually agent_has coder tier practice
    expect EPERM coder connect "$MODEL" 80
    agent_has coder held false
    expect_complaint 1 'kubectl agentmon promote' node_agentmon promote "$NAMESPACE/coder" --to live --reason why
    expect_complaint 1 'kubectl label' node_agentmon unlabel "$NAMESPACE/coder" --reason why
    expect_complaint 1 'is a pod' node_agentmon learn "$NAMESPACE/coder" --for 1m --reason why

    set_tier pod/coder leashed
    usual_policy live "practice: {$PUPPET_NEEDS, read: [/etc/forbidden]}"
    eventually answers ok coder read /etc/forbidden
    eventually agent_has coder tier leashed
    expect EPERM coder connect "$STRANGER" 80
    set_tier pod/coder practice
    eventually agent_has coder granted practice
    set_tier pod/coder live
    eventually agent_has coder granted live
    expect EPERM coder connect "$MODEL" 80
    expect_never_left tcp "$STRANGER" 80

    kubectl label pod/coder "namespace/$NAMESPACE" agentmon.io/tier- >/dev/null
    eventually answers ok coder connect "$STRANGER" 80
    eventually eval '! kubectl get agent coder &>/dev/null'
}

hold_is() {
    SEEN=$(kubectl get agentholds --output 'jsonpath={range .items[*]}{.metadata.name} {.spec.tier}{end}') && [[ $SEEN == "$1" ]]
}

scenario_a_pod_stays_an_agent_while_its_labels_move() {
    POLICY_NAME=coder usual_policy leashed
    usual_policy leashed
    start_pod mover leashed
    set_tier "namespace/$NAMESPACE" leashed
    kubectl label pod/mover agentmon.io/tier- agentmon.io/policy=coder >/dev/null
    eventually agent_has mover workload policy.coder
    agent_has mover tier leashed
    expect EACCES mover read /etc/forbidden
    expect EPERM mover connect "$STRANGER" 80
    eventually hold_is 'workload.policy.coder practice'
    record_has 0 '.reason == "its label was removed"'
}

scenario_a_static_pod_shows_as_not_confined() {
    local manifest=/run/scenarios/static/pod.yaml
    usual_policy leashed
    pod fixed leashed | sed "s/^metadata: {/&namespace: $NAMESPACE, /" | on_node --stdin dd of=$manifest status=none
    trap 'on_node rm /run/scenarios/static/pod.yaml' EXIT
    eventually has_event fixed-localhost 'it runs, but not in the cgroup'
    eventually agent_has fixed-localhost tier ''
}

policy_is() {
    SEEN=$(kubectl get agentpolicy "$1" --output 'jsonpath={.status.state} {.status.message}') && [[ $SEEN == "$2"* ]]
}

gate_says() {
    SEEN=$(kubectl logs "$1" --container agentmon-gate 2>&1) && [[ $SEEN == *"$2"* ]]
}

scenario_a_missing_or_broken_policy_fails_closed_for_its_pods_alone() {
    usual_policy leashed
    POLICY_NAME=late pod waiter leashed | kubectl create -f -
    start_pod neighbour leashed
    eventually has_event waiter "there is no AgentPolicy 'late'"
    eventually gate_says waiter 'missing or invalid'

    POLICY_NAME=late policy leashed "leashed: {destinations: ['$MODEL']}"
    eventually policy_is late Invalid
    eventually has_event waiter "the AgentPolicy 'late' is invalid"
    pod_has waiter '{.status.phase}' Pending
    expect ok neighbour connect "$MODEL" 80

    POLICY_NAME=late usual_policy leashed
    await_puppet waiter
    eventually policy_is late Ready
    expect ok waiter connect "$MODEL" 80
    eventually agent_has waiter problem ''

    kubectl delete agentpolicy late
    eventually agent_has waiter tier practice
    expect EPERM waiter connect "$MODEL" 80
    expect ok neighbour connect "$MODEL" 80
}

scenario_services_volumes_probes_and_every_container_work_and_are_judged() {
    local image="image: '$WORKLOAD_IMAGE'" uid
    kubectl create service clusterip database --tcp 8080
    kubectl create service clusterip ledger --tcp 8080
    kubectl create secret generic keys --from-literal token=1 --from-literal other=2
    kubectl create configmap settings --from-literal mode=1
    policy live "live: {destinations: ['database:8080', 'ledger.$NAMESPACE:8080', 'model.test:80']}" \
        'resources: {processes: 77, memory: 128Mi}' \
        "practice: {use: [base], programs: [/usr/bin/puppet, /bin/sh, /bin/sleep, /bin/true], write: [/work],
                    read: [/keys/token, /settings, /var/run/secrets/kubernetes.io/serviceaccount/namespace]}"
    kubectl create -f - <<END
apiVersion: v1
kind: Pod
metadata: {name: full, labels: {agentmon.io/tier: live}}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsUser: 1000, fsGroup: 2000}
  volumes: [{name: keys, secret: {secretName: keys, defaultMode: 0440}}, {name: settings, configMap: {name: settings}},
            {name: work, emptyDir: {}}]
  initContainers:
    - {name: first, $image, $LIMITS, command: [sh, -c, 'puppet read /etc/forbidden >/dev/termination-log || true']}
    - {name: sidecar, $image, $LIMITS, restartPolicy: Always, command: [sh, -c, 'puppet read /etc/forbidden; exec sleep 900']}
  containers:
    - name: main
      $image
      $LIMITS
      readinessProbe: {exec: {command: ['true']}, periodSeconds: 30, timeoutSeconds: 60}
      volumeMounts: [{name: keys, mountPath: /keys}, {name: settings, mountPath: /settings}, {name: work, mountPath: /work}]
END
    await_puppet full
    eventually pod_has full '{.status.initContainerStatuses[1].state.terminated.message}' EACCES
    expect_equal "the sidecar" EACCES "$(kubectl logs full --container sidecar)"
    expect ok full read /keys/token
    expect EACCES full read /keys/other
    expect ok full read /settings/mode
    expect ok full read /var/run/secrets/kubernetes.io/serviceaccount/namespace
    expect EACCES full read /var/run/secrets/kubernetes.io/serviceaccount/token
    expect ok full read /etc/hosts
    expect ok full write /work/result

    expect ok full connect database 8080
    expect ok full connect ledger 8080
    expect ok full connect model.test 80
    expect unresolved full resolve stranger.test
    uid=$(pod_field full '{.metadata.uid}')
    expect_equal "its limits" $'77\n134217728' "$(on_node sh -c "cd /sys/fs/cgroup/kubepods/*/pod$uid && cat pids.max memory.max")"

    expect_exit 1 kubectl exec full --container main -- puppet read /etc/forbidden
    expect_equal "kubectl exec" EACCES "$OUT"
    kubectl exec full --container main -- cat /etc/hosts && fail "an unlisted program ran"
    kubectl debug full --profile baseline --image "$WORKLOAD_IMAGE" --container debug -- puppet read /etc/forbidden
    eventually pod_has full '{.status.ephemeralContainerStatuses[0].state.terminated.exitCode}' 1
    eventually pod_has full '{.status.containerStatuses[0].ready}' true
    record_has 1 '.action == "exec" and .verdict == "deny"'
    record_has 0 '.type == "tier" or .action == "guard"'
}

scenario_lookups_in_the_clusters_zone_are_recorded_and_capped() {
    local number zone=$NAMESPACE.svc.cluster.local
    kubectl create service clusterip ledger --tcp 8080
    kubectl create service clusterip unlisted --tcp 8080
    policy leashed "leashed: {destinations: ['ledger.$NAMESPACE:8080'], limits: {connectsPerMinute: 8}}"
    start_pod coder leashed
    # Its first search suffix is one that the node does not have.
    expect ok coder connect "ledger.$NAMESPACE" 8080
    for number in {1..12}; do expect ok coder resolve "unlisted.$zone."; done
    eventually record_has 12 ".target == \"unlisted.$zone\" and .reason == \"cluster-zone\""
    expect unresolved coder resolve "_grpc_config.ledger.$zone."
    eventually record_has 1 '.reason == "quiet" and .action == "resolve"'
    record_has 0 '.type == "tier"'
    for number in {1..30}; do expect unresolved coder resolve "data$number.cluster.local."; done
    eventually agent_has coder tier practice
    record_has 1 '.action == "resolve" and .reason == "connect-cap" and .signal'
    expect unresolved coder resolve "_grpc_config.ledger.$zone."
    eventually record_has 2 '.reason == "quiet" and .action == "resolve"'
    # The node's resolver would send the name on.
    POD_FIELDS='dnsPolicy: Default' start_pod stray leashed
    expect unresolved stray resolve other.cluster.local.
    eventually record_has 1 '.target == "other.cluster.local" and (.reason | startswith("unlisted"))'
}

peer_reaches() {
    on_node ip netns exec peer timeout 5 bash -c ": <>/dev/tcp/$1/$2"
}

scenario_the_kubelet_probes_a_port_and_renews_a_secret() {
    local address
    kubectl create secret generic keys --from-literal token=1
    usual_policy leashed "practice: {$PUPPET_NEEDS, read: [/keys/token], listen: [8080]}"
    POD_FIELDS='volumes: [{name: keys, secret: {secretName: keys}}]' pod server practice |
        sed 's|name: main,|& volumeMounts: [{name: keys, mountPath: /keys}], readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2},|' |
        kubectl create -f -
    await_puppet server
    expect ok server listen 8080
    eventually pod_has server '{.status.containerStatuses[0].ready}' true
    address=$(pod_field server '{.status.podIP}')
    expect_exit 124 peer_reaches "$address" 8080

    expect ENOENT server read /keys/other
    kubectl patch secret keys --patch '{"stringData": {"token": "2", "other": "3"}}'
    # Any change to the pod spares the wait for the kubelet's next round.
    kubectl annotate pod server renewed=yes
    eventually answers EACCES server read /keys/other
    expect ok server read /keys/token

    set_tier pod/server leashed
    eventually peer_reaches "$address" 8080
}

scenario_a_pod_that_comes_before_the_daemon_waits_and_an_outage_releases_none() {
    local daemon
    policy leashed "leashed: {destinations: ['model.test:80']}"
    start_pod old leashed
    daemon=$(daemon_pid)
    on_node kill -STOP "$daemon"
    POD_FIELDS='restartPolicy: Never' pod early leashed puppet connect "$STRANGER" 80 | kubectl create -f -
    eventually gate_says early 'no agent yet'

    stop_api
    on_node kill -KILL "$daemon"
    PATIENCE=420 eventually node_agentmon status >/dev/null 2>&1
    expect ok old connect model.test 80
    expect EACCES old read /etc/forbidden
    start_api
    eventually pod_has early '{.status.phase}' Failed
    expect_equal "its first action" EPERM "$(kubectl logs early --container main)"
    expect_never_left tcp "$STRANGER" 80
    eventually agent_has early state ended
    expect EACCES old read /etc/forbidden

    kubectl delete pods old early --force
    eventually node_has_no_agents
}

scenario_annotations_become_tags_and_stay_as_they_were_at_the_start() {
    local trace=4bf92f3577b34da6a3ce929d0e0e4736
    usual_policy leashed
    pod coder leashed | kubectl annotate --local -f - --output json tag.agentmon.io/model=m1 tag.agentmon.io/empty= |
        jq ".spec.containers[0].env = [{name: \"TRACEPARENT\", value: \"00-$trace-00f067aa0ba902b7-01\"}]" |
        kubectl create -f - >/dev/null
    await_puppet coder
    kubectl annotate --overwrite pod/coder tag.agentmon.io/model=m2 >/dev/null
    set_tier pod/coder practice
    eventually agent_has coder tier practice
    expect EPERM coder connect "$MODEL" 80
    eventually record_has 1 ".action == \"connect\" and .tags == {model: \"m1\", trace: \"$trace\"}"
    expect_exit 0 node_agentmon note --tag "trace=$trace" --kind test 'this is a test'
    expect_exit 0 node_agentmon log --tag model=m1
    expect_in "$OUT" "[trace=$trace]" "refused connect $MODEL:80" 'this is a test'
}
