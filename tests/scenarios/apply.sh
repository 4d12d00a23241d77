# shellcheck shell=bash
# kernel: oldest
# `policy apply` switches running agents at once, and only a reason loosens.

scenario_tightening_switches_running_agents_without_a_reason() {
    policy "live: {destinations: ['$MODEL:80', '$MIRROR:80']}"
    start_agent coder live
    expect ok coder connect "$MIRROR" 80
    policy "live: {destinations: ['$MODEL:80']}"
    expect_exit 0 agentmon policy apply "$POLICY"
    expect EPERM coder connect "$MIRROR" 80
    expect ok coder connect "$MODEL" 80
    expect_record type=agent agent=coder event=start
    kill_daemon
    remove_pins
    start_daemon
    expect EPERM coder connect "$MIRROR" 80
    expect ok coder connect "$MODEL" 80
}

scenario_loosening_needs_a_reason_and_raises_no_tier() {
    usual_policy
    start_agent coder live
    start_agent fallen leashed
    trip fallen
    policy "leashed: {destinations: ['$MODEL:80']}" "live: {destinations: ['$MIRROR:80', '$STRANGER2:80']}"
    expect_complaint 2 --reason agentmon policy apply "$POLICY"
    expect EPERM coder connect "$STRANGER2" 80
    agentmon policy apply "$POLICY" --reason 'one more mirror'
    expect ok coder connect "$STRANGER2" 80
    expect_reach fallen practice
    expect_exit 0 agentmon log --json
    expect_in "$OUT" '"type":"policy"' '"reason":"one more mirror"'
}

scenario_a_broken_policy_leaves_the_old_one_in_force() {
    usual_policy
    start_agent coder live
    policy "live: {destinatoins: ['$MODEL:80']}"
    expect_complaint 2 destinations agentmon policy apply "$POLICY" --reason typo
    policy
    expect_complaint 2 destination agentmon policy apply "$POLICY"
    expect_reach coder live
}

scenario_an_applied_policy_is_known_by_its_name() {
    usual_policy
    expect_complaint 125 applied agentmon run --policy "policy-$WORKSPACE" -- "${PUPPET[@]}"
    agentmon policy apply "$POLICY"
    POLICY=policy-$WORKSPACE start_agent coder live
    expect_reach coder live
}
