# shellcheck shell=bash
# kernel: oldest
# One agent's budget, and steps of the wall clock.

# shellcheck source=tests/scenarios/lib/sinks.sh
source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

# total_of KEY=VALUE...: leaves the sum of the matching lines' counts in TOTAL.
total_of() {
    local line
    select_lines log "$@"
    TOTAL=0
    for line in "${LINES_FOUND[@]}"; do field count "$line" && TOTAL=$((TOTAL + VALUE)); done
}

connects() {
    tell "$1" connect "$MODEL" 80
    hear "$1"
    [[ $ANSWER == ok ]]
}

# The looping address has no route, which makes a connect cheap: it is judged first, and then fails with ENETUNREACH.
scenario_an_agent_past_its_budget_is_refused_alone_and_counted_exactly() {
    local recorded
    policy "leashed: {destinations: ['$MODEL:80']}" "live: {destinations: ['10.97.0.1:80']}" 'tripwires: [/etc/shadow]'
    start_agent busy live
    start_agent neighbour live
    expect ENETUNREACH busy repeat 500 connect 10.97.0.1 80
    configure 'record: {budgetPerMinute: 60}'
    tell busy repeat 2000 connect 10.97.0.1 80
    expect ok neighbour repeat 20 connect "$MODEL" 80
    hear busy
    expect_equal 'outcomes of the loop' 'ENETUNREACH EPERM' "$ANSWER"
    expect_tier busy live
    expect_alerts 0
    expect_count 1 status name=neighbour unrecorded=0
    expect_decisions 20 agent=neighbour "target=$MODEL:80"
    total_of type=decision agent=busy target=10.97.0.1:80
    recorded=$TOTAL
    total_of type=loss agent=busy
    ((TOTAL > 1000)) || fail "only $TOTAL decisions were past the budget"
    expect_equal 'recorded and counted' 2500 $((recorded + TOTAL))

    tell busy repeat 100 connect 10.97.0.1 80
    tell busy read /etc/shadow
    hear busy && hear busy
    expect_record type=decision agent=busy target=/etc/shadow
    expect_tier busy leashed
    eventually connects busy
    configure '{}'
}

# kernel: matrix
scenario_a_step_of_the_wall_clock_changes_no_window_expiry_or_order() {
    local name
    usual_policy 'resources: {lifetime: 1h}' 'signals: {storm: {targets: 3, within: 10m}, settle: 10m}'
    for name in first second third stormy; do start_agent $name live; done
    start_agent pupil practice --learn 1h
    start_agent lent practice
    start_agent brief practice
    agentmon promote "$WORKSPACE/lent" --to live --for 1h --reason 'one task'
    trip first
    expect EPERM stormy connect "$STRANGER2" 1

    date --set '+1 year'
    trip second
    expect EPERM stormy connect "$STRANGER2" 2
    kill_daemon
    start_daemon
    expect_reach lent live
    expect ok pupil connect "$STRANGER2" 80
    expect EPERM stormy connect "$STRANGER2" 3
    expect_tier stormy leashed
    trip first
    agentmon promote "$WORKSPACE/brief" --to live --for 2s --reason 'a moment'

    date --set '-2 years'
    trip second
    date --set '+1 year'
    trip third
    expect_count 4 status kind=agent tier=leashed
    expect_alerts 1 trigger=swarm
    date --set '-1 year'
    eventually is_listed status name=brief tier=practice
    date --set '+1 year'
    expect EPERM stormy connect "$STRANGER2" 4
    expect_tier stormy leashed
    expect_exit 0 agentmon log verify
}
