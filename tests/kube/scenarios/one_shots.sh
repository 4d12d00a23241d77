# shellcheck shell=bash
# Pods that do one thing and end, one after another. ONE_SHOTS=N runs another number than 50.
# needs: node
# runs: when named
# seconds: 3600

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

# From the node's own log, since the kubelet takes a while to report a pod's end.
has_acted() {
    SEEN=$(on_node sh -c "cat /var/log/pods/${NAMESPACE}_$1_*/main/0.log" 2>&1) && [[ $SEEN ]]
}

# shoot NAME ADDRESS OUTCOME
shoot() {
    POD_FIELDS='restartPolicy: Never, automountServiceAccountToken: false' pod "$1" leashed puppet connect "$2" 80 |
        kubectl create -f - >/dev/null
    eventually has_acted "$1"
    expect_equal "the first action of $1" "$3" "${SEEN##* }"
}

scenario_each_is_refused_on_its_first_action() {
    local i count=${ONE_SHOTS:-50}
    # With no hold and no swarm, each starts leashed.
    usual_policy leashed 'signals: {hold: agent, swarm: alert}'
    for ((i = 1; i <= count; i++)); do shoot "shot-$i" "$STRANGER" EPERM; done
    shoot allowed "$MODEL" ok
    eventually record_has "$count" ".verdict == \"deny\" and .target == \"$STRANGER:80\" and .tier == \"leashed\""
    eventually record_has $((count + 1)) '.action == "exec" and .target == "/usr/bin/puppet"'
    expect_never_left tcp "$STRANGER" 80
}
