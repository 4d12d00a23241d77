# shellcheck shell=bash
# kernel: newest
# Tightening lasts. Loosening takes a person, and records who and why.

scenario_promote_restores_the_granted_tier_and_records_why() {
    usual_policy
    start_agent coder leashed
    trip coder
    expect_exit 0 agentmon promote "$WORKSPACE/coder" --reason 'a typo in the prompt'
    expect_reach coder leashed
    expect_record type=tier agent=coder from=practice to=leashed by=root 'reason=a typo in the prompt'
}

scenario_a_promoted_agent_can_fall_again() {
    usual_policy
    start_agent coder leashed
    trip coder
    expect_exit 0 agentmon promote "$WORKSPACE/coder" --reason reviewed
    trip coder
    expect_reach coder practice
    expect_count 2 log type=tier by=kernel
}

scenario_promote_needs_a_reason() {
    usual_policy
    start_agent coder practice
    expect_complaint 2 --reason agentmon promote "$WORKSPACE/coder" --to live
    expect_reach coder practice
    expect_exit 0 agentmon promote "$WORKSPACE/coder" --to live --reason reviewed
    expect_reach coder live
    expect_count 1 status name=coder tier=live granted=live
}

scenario_no_tier_above_practice_without_a_destination() {
    policy
    start_agent coder practice
    expect_complaint 1 destination agentmon promote "$WORKSPACE/coder" --to leashed --reason reviewed
    expect_complaint 125 destination run_agent other live -- python3 -c pass
    expect_tier coder practice
}

scenario_demote_takes_one_tier_or_goes_where_it_is_told() {
    usual_policy
    start_agent ann live
    start_agent bob live
    expect_exit 0 agentmon demote "$WORKSPACE/ann"
    expect EPERM ann connect "$MIRROR" 80
    expect_reach ann leashed
    expect_reach bob live
    expect_exit 0 agentmon demote "$WORKSPACE/bob" --to practice
    expect_reach bob practice
    expect_record type=tier agent=bob from=live to=practice by=root
}

scenario_demote_never_raises() {
    usual_policy
    start_agent coder practice
    agentmon demote "$WORKSPACE/coder" --to leashed || true
    expect_reach coder practice
}

scenario_a_restarted_agent_starts_under_its_hold() {
    usual_policy
    start_agent coder leashed
    trip coder
    expect_count 0 status kind=hold
    stop coder
    eventually is_listed status kind=hold name=coder tier=practice
    start_agent coder leashed
    expect_reach coder practice
    eventually file_has .coder.stderr hold
    start_agent other leashed
    expect_reach other leashed
}

scenario_promoting_a_workload_lifts_its_hold() {
    usual_policy
    start_agent coder leashed
    trip coder
    stop coder
    eventually is_listed status kind=hold name=coder
    expect_exit 0 agentmon promote "$WORKSPACE/coder" --reason reviewed
    expect_count 0 status kind=hold
    start_agent coder leashed
    expect_reach coder leashed
}

scenario_running_siblings_keep_their_tier() {
    usual_policy
    start_agent coder leashed
    start_as second coder leashed
    trip coder
    expect_count 1 status name=coder-2 workload=coder tier=leashed
    expect_reach second leashed
    start_as third coder leashed
    expect_reach third practice
}

scenario_ack_closes_the_alert_and_changes_nothing_else() {
    usual_policy
    start_agent coder leashed
    trip coder
    expect_alerts 1
    field id
    expect_exit 0 agentmon alerts
    expect_in "$OUT" "$VALUE" coder
    expect_exit 0 agentmon ack "$VALUE"
    trip coder
    expect_alerts 0
    expect_reach coder practice
    expect_record type=ack
}

scenario_a_name_in_two_workspaces_must_be_qualified() {
    usual_policy
    start_agent namesake live
    WORKSPACE=$WORKSPACE-other start_as abroad namesake live
    expect_complaint 2 "$WORKSPACE-other" agentmon demote namesake
    expect_exit 0 agentmon demote "$WORKSPACE-other/namesake" --to practice
    expect_reach namesake live
    expect_reach abroad practice
}

scenario_status_counts_what_was_allowed_and_refused() {
    usual_policy
    start_agent coder live
    expect_count 1 status name=coder workload=coder "policy=policy-$WORKSPACE" state=running unrecorded=0
    field allowed && allowed=$VALUE
    field refused && refused=$VALUE
    expect ok coder repeat 3 connect "$MODEL" 80
    expect EPERM coder repeat 2 connect "$STRANGER" 80
    expect_count 1 status "allowed=$((allowed + 3))" "refused=$((refused + 2))"
    expect_exit 0 agentmon status "$WORKSPACE/coder"
    expect_in "$OUT" coder live
}
