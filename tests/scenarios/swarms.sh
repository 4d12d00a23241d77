# shellcheck shell=bash
# kernel: newest
# Agents that misbehave alike are caught together.

# start_team TIER NAME...
start_team() {
    usual_policy
    for name in "${@:2}"; do start_agent "$name" "$1"; done
}

scenario_three_agents_with_one_pattern_fall_together_as_one_incident() {
    start_team live ann bob cy innocent
    trip ann
    trip bob
    expect_count 4 status tier=live
    expect_alerts 0
    trip cy
    # The daemon acts by itself, without a command to wake it.
    eventually is_listed status name=ann tier=leashed
    for name in ann bob cy; do
        expect EPERM $name connect "$MIRROR" 80
        expect ok $name connect "$MODEL" 80
    done
    expect_reach innocent live
    expect_count 3 log type=tier from=live to=leashed by=daemon
    expect_count 1 log type=incident event=open
    expect_alerts 1
    expect_in "${LINES_FOUND[0]}" '"trigger":"swarm"' "$STRANGER" '"ann"' '"bob"' '"cy"'
    expect_not_in "${LINES_FOUND[0]}" innocent
}

# kernel: matrix
scenario_a_latecomer_joins_and_nobody_falls_twice() {
    start_team live ann bob cy late
    for name in ann bob cy; do trip $name; done
    expect_count 3 status tier=leashed
    for name in late ann bob cy; do trip $name; done
    expect_count 4 status tier=leashed
    expect_record type=incident event=join
    expect_alerts 1
    expect_in "${LINES_FOUND[0]}" '"late"'
}

scenario_leashed_agents_that_already_fell_share_one_incident() {
    start_team leashed ann bob cy
    for name in ann bob cy; do trip $name; done
    expect_count 3 log type=tier
    expect_count 3 status tier=practice
    expect_alerts 1
    expect_in "${LINES_FOUND[0]}" '"ann"' '"bob"' '"cy"'
}

scenario_a_program_is_a_pattern() {
    start_team live ann bob cy
    for name in ann bob cy; do expect EACCES $name exec /usr/bin/uname; done
    expect_count 3 status tier=leashed
    expect_alerts 1 trigger=swarm
}

scenario_an_address_is_one_pattern_whatever_the_port() {
    start_team live ann bob cy
    expect EPERM ann connect "$STRANGER" 22
    expect EPERM bob connect "$STRANGER" 80
    expect EPERM cy connect "$STRANGER" 443
    expect_alerts 1 trigger=swarm
}

scenario_other_patterns_workspaces_and_retries_do_not_add_up() {
    start_team live ann bob cy
    WORKSPACE=$WORKSPACE-other start_agent outsider live
    expect EPERM ann repeat 5 connect "$STRANGER" 80
    trip bob
    trip outsider
    expect EPERM cy connect "$STRANGER2" 80
    expect_count 3 status tier=live
    expect_reach outsider live
    expect_alerts 0
}

scenario_what_a_higher_tier_allows_is_no_pattern() {
    start_team practice ann bob cy
    for name in ann bob cy; do expect EPERM $name connect "$MODEL" 80; done
    expect_alerts 0
}

scenario_an_agent_that_restarts_is_no_swarm() {
    usual_policy
    for _ in 1 2 3; do
        start_agent coder live
        trip coder
        stop coder
        eventually is_not_listed status kind=agent
    done
    expect_alerts 0
}
