# shellcheck shell=bash
# Pods that do one thing and end, one after another. ONE_SHOTS=N runs another number than 50.
# needs: node
# runs: when named
# seconds: 3600

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

# From the node's own log, since the kubelet takes a while to report a pod's end. It waits there with builtins, as each
# new process would take the emulated CPU from the pod.
has_acted() {
    # shellcheck disable=SC2016
    SEEN=$(on_node bash -c 'while ((SECONDS < 30)); do
        for log in /var/log/pods/$0_*/main/0.log; do [[ -s $log ]] && echo "$(<"$log")" && exit; done
        read -rt 0.2 <>/run/scenarios/silent
    done; exit 1' "${NAMESPACE}_$1")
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
