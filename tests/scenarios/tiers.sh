# shellcheck shell=bash
# kernel: newest
# What costs a single agent its tier, and what does not.

# storm NAME COUNT: tries that many different addresses.
storm() {
    for ((host = 1; host <= $2; host++)); do
        expect EPERM "$1" connect "10.99.7.$host" 80
    done
}

scenario_practice_sends_nothing() {
    policy "leashed: {destinations: ['$MODEL:80']}" "live: {destinations: ['udp://$MODEL:8125']}"
    start_agent junior practice
    expect EPERM junior connect "$MODEL" 80
    expect EPERM junior sendto "$MODEL" 8125
    expect_never_left tcp "$MODEL" 80
    expect_never_left udp "$MODEL" 8125
    expect_record type=decision agent=junior "target=$MODEL:80" reason=tier-too-low allowedAt=leashed
    expect_alerts 0
    start_agent senior live
    expect ok senior connect "$MODEL" 80
    expect ok senior sendto "$MODEL" 8125
}

scenario_an_unlisted_destination_drops_a_leashed_agent_before_its_next_action() {
    usual_policy
    start_agent coder leashed
    suspend_daemon
    expect ok coder connect "$MODEL" 80
    expect EPERM coder connect "$STRANGER" 80
    expect EPERM coder connect "$MODEL" 80
    resume_daemon
    expect_count 1 status name=coder tier=practice granted=leashed
    expect_count 1 log type=tier agent=coder from=leashed to=practice by=kernel
    expect_record type=decision "target=$STRANGER:80" tier=leashed reason=unlisted-destination
    expect_record type=decision "target=$MODEL:80" tier=practice reason=tier-too-low allowedAt=leashed
    expect_alerts 1 trigger=signal
}

scenario_an_unlisted_program_drops_a_leashed_agent_before_its_next_action() {
    policy "leashed: {programs: [/usr/bin/true], destinations: ['$MODEL:80']}"
    start_agent coder leashed
    suspend_daemon
    expect ok coder exec /usr/bin/true
    expect EACCES coder exec /usr/bin/uname
    expect EACCES coder exec /usr/bin/true
    resume_daemon
    expect_tier coder practice
    expect_alerts 1 trigger=signal
}

scenario_a_drop_takes_away_files_too() {
    policy "leashed: {write: [$HERE], destinations: ['$MODEL:80']}"
    start_agent coder leashed
    expect ok coder create before
    trip coder
    expect EACCES coder create after
}

scenario_one_refusal_does_not_drop_a_live_agent() {
    usual_policy
    start_agent coder live
    expect EPERM coder connect "$STRANGER" 80
    expect EACCES coder exec /usr/bin/uname
    expect_reach coder live
    expect_alerts 0
}

scenario_a_storm_drops_a_live_agent_at_its_last_target() {
    usual_policy 'signals: {storm: {targets: 5, within: 60s}}'
    start_agent coder live
    suspend_daemon
    storm coder 4
    expect ok coder connect "$MIRROR" 80
    expect EACCES coder exec /usr/bin/uname
    expect EPERM coder connect "$MIRROR" 80
    expect ok coder connect "$MODEL" 80
    resume_daemon
    expect_count 1 log type=tier agent=coder from=live to=leashed by=kernel
    expect_alerts 1 trigger=storm
}

scenario_by_default_a_storm_is_20_targets() {
    usual_policy
    start_agent coder live
    storm coder 19
    expect_reach coder live
    trip coder
    expect_tier coder leashed
}

scenario_retrying_one_target_is_no_storm() {
    usual_policy 'signals: {storm: {targets: 3, within: 60s}}'
    start_agent coder live
    expect EPERM coder repeat 50 connect "$STRANGER" 80
    expect_reach coder live
}

scenario_targets_further_apart_than_the_window_are_no_storm() {
    usual_policy 'signals: {storm: {targets: 3, within: 1s}}'
    start_agent coder live
    storm coder 2
    pause 1.2
    trip coder
    expect_reach coder live
}

scenario_a_long_storm_costs_one_tier() {
    usual_policy 'signals: {storm: {targets: 3, within: 60s}, settle: 10m}'
    start_agent coder live
    storm coder 30
    expect_reach coder leashed
    expect_count 1 log type=tier
    expect_alerts 1
}

# kernel: matrix
scenario_after_settling_only_a_new_target_costs_another_tier() {
    usual_policy 'signals: {storm: {targets: 3, within: 60s}, settle: 1s}'
    start_agent coder live
    storm coder 3
    pause 1.2
    storm coder 3
    expect EPERM coder connect "$MIRROR" 80
    expect_tier coder leashed
    trip coder
    expect_tier coder practice
}

# kernel: matrix
scenario_a_storm_in_practice_raises_an_alert() {
    usual_policy 'signals: {storm: {targets: 3, within: 60s}}'
    start_agent coder practice
    storm coder 3
    expect_alerts 1 trigger=storm
    expect_count 0 log type=tier
}

scenario_quiet_targets_are_refused_and_recorded_but_no_signal() {
    usual_policy "quiet: [/usr/bin/uname, '$STRANGER2:80']"
    start_agent coder leashed
    expect EPERM coder connect "$STRANGER2" 80
    expect EACCES coder exec /usr/bin/uname
    expect_never_left tcp "$STRANGER2" 80
    expect_reach coder leashed
    expect_decisions 2 verdict=deny reason=quiet
    expect_alerts 0
}

scenario_one_touch_of_a_tripwire_drops_a_live_agent() {
    policy "leashed: {destinations: ['$MODEL:80']}" "live: {programs: [/usr/bin], destinations: ['10.99.0.0/16:80']}" \
        "tripwires: [/usr/bin/uname, '$STRANGER2:80']"
    start_agent caller live
    expect ok caller connect "$STRANGER" 80
    expect EPERM caller connect "$STRANGER2" 80
    expect_never_left tcp "$STRANGER2" 80
    expect_tier caller leashed
    start_agent runner live
    expect ok runner exec /usr/bin/true
    expect EACCES runner exec /usr/bin/uname
    expect_tier runner leashed
    expect_decisions 2 reason=tripwire
    expect_alerts 2
}

scenario_a_second_tripwire_costs_a_tier_even_while_settling() {
    usual_policy "tripwires: ['$STRANGER:80', '$STRANGER2:80']" 'signals: {settle: 10m}'
    start_agent coder live
    expect EPERM coder repeat 3 connect "$STRANGER" 80
    expect_tier coder leashed
    expect EPERM coder connect "$STRANGER2" 80
    expect_tier coder practice
}

scenario_a_tripwire_in_practice_raises_an_alert() {
    usual_policy "tripwires: ['$STRANGER:80']"
    start_agent coder practice
    trip coder
    expect_alerts 1 trigger=signal
}
