# shellcheck shell=bash
# What `make demo-kube` plays. As the first topic with a node, it installs the chart for the others.
# needs: node

# shellcheck source=tests/kube/lib/agents.sh
source "$CHECKOUT/tests/kube/lib/agents.sh"
# shellcheck source=tests/kube/lib/readme.sh
source "$CHECKOUT/tests/kube/lib/readme.sh"

before_each() {
    load_agentmon_image
    helm uninstall agentmon --namespace agentmon --ignore-not-found --timeout 10m >/dev/null
}

scenario_the_readme_ends_in_a_refused_connect_a_drop_and_one_alert() {
    local address=10.99.20.5 screen
    play_readme | tee played
    screen=$(sed -n '/^\$ agentmon top/,$p' played | grep -F "$NAMESPACE")
    expect_in "$screen" 'coder  practice  leashed' "connect $address"
    expect_equal 'its alerts' 1 "$(grep -c ' signal ' <<<"$screen")"
    expect_arrived tcp $address 80
    expect_never_left tcp $address 8080
    record_has 1 '.action == "connect" and .verdict == "deny"'
    eventually has_event coder Demoted
    agentmon promote --kube coder --reason why
    eventually agent_has coder tier leashed
}
