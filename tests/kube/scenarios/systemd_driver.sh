# shellcheck shell=bash
# The kubelet's other cgroup driver.
# needs: node
# cgroup-driver: systemd

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"

scenario_a_pod_is_judged_in_its_slice() {
    usual_policy leashed
    start_pod coder leashed
    expect ok coder connect "$MODEL" 80
    expect EPERM coder connect "$STRANGER" 80
    expect_never_left tcp "$STRANGER" 80
    eventually agent_has coder tier practice
    record_has 1 '.event == "start" and (.cgroup | startswith("/kubepods.slice/kubepods-burstable.slice/"))'
}
