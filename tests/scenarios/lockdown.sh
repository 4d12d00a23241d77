# shellcheck shell=bash
# kernel: oldest
# Lockdown, timed promotions, and the signals that a policy can soften.

seconds_since_boot() {
    local seconds
    read -r seconds _ </proc/uptime
    echo "${seconds%.*}"
}

scenario_a_lockdown_takes_all_and_its_lift_restores_no_drop() {
    usual_policy
    start_agent coder live
    start_agent fallen leashed
    start_agent pupil practice --learn 1h
    trip fallen
    expect ok pupil connect "$STRANGER2" 80

    expect_exit 0 agentmon lockdown elsewhere
    expect_reach coder live
    expect_exit 0 agentmon lockdown "$WORKSPACE" --reason 'keys leaked'
    expect_in "$OUT" '3 agents'
    expect_reach coder practice
    expect EPERM pupil connect "$STRANGER2" 80
    start_agent newcomer live
    expect_reach newcomer practice
    expect_in "$(<"$HERE/.newcomer.stderr")" lockdown
    expect_exit 0 agentmon status
    expect_in "$OUT" "LOCKDOWN of $WORKSPACE" 'by root: keys leaked'
    expect_complaint 1 'under lockdown' agentmon promote "$WORKSPACE/fallen" --reason reviewed
    expect_complaint 1 'under lockdown' agentmon learn "$WORKSPACE/coder" --for 1m --reason curious
    expect_complaint 125 'under lockdown' run_agent other live --learn 1m -- "${PUPPET[@]}"
    expect_exit 0 agentmon demote "$WORKSPACE/newcomer"

    expect_complaint 2 --reason agentmon lockdown --lift "$WORKSPACE"
    expect_complaint 2 --all agentmon lockdown
    expect_complaint 1 'not in force' agentmon lockdown --lift nowhere --reason 'a slip'
    expect_exit 0 agentmon lockdown --lift elsewhere --reason over
    expect_reach coder practice
    expect_exit 0 agentmon lockdown --lift "$WORKSPACE" --reason rotated
    expect_reach coder live
    expect_reach fallen practice
    expect_tier newcomer leashed
    expect EPERM pupil connect "$STRANGER2" 80
    expect_record type=lockdown event=lift by=root reason=rotated
    expect_alerts 1
}

# kernel: matrix
scenario_no_restart_ends_a_lockdown_or_extends_a_promotion() {
    usual_policy
    start_agent coder live
    start_agent lent practice
    new_cgroup idle
    label "$CGROUP" idle live
    new_cgroup
    label "$CGROUP" service live
    expect_exit 0 agentmon promote "$WORKSPACE/lent" --to live --for 1h --reason 'one task'
    expect_reach lent live
    expect_exit 0 agentmon lockdown --all --freeze
    eventually is_frozen coder

    kill_daemon
    rmdir "$CGROUP"
    mkdir "$CGROUP"
    start_process service "$CGROUP"
    expect_reach service practice
    remove_pins
    start_daemon
    expect_reach service practice
    is_frozen coder || fail "a restart thawed it"
    expect_count 1 status name=coder tier=practice frozen=true lockedDown=true
    start_agent newcomer live
    expect_reach newcomer practice
    expect_count 0 log type=agent event=end agent=idle

    expect_complaint 1 'lift --all' agentmon lockdown --lift "$WORKSPACE" --reason over
    expect_exit 0 agentmon lockdown --lift --all --reason over
    expect_reach coder live
    expect_reach service live
    expect_reach newcomer live
    expect_reach lent practice
    expect_alerts 0
}

scenario_a_timed_promotion_falls_back_while_the_daemon_is_dead() {
    usual_policy
    start_agent coder leashed
    start_agent longer practice
    trip coder
    expect_complaint 2 "'soon'" agentmon promote "$WORKSPACE/coder" --for soon --reason 'one task'
    expect_exit 0 agentmon promote "$WORKSPACE/longer" --to live --for 1h --reason 'a long task'
    expect_exit 0 agentmon promote "$WORKSPACE/coder" --to live --for 5s --reason 'one task'
    due=$(($(seconds_since_boot) + 6))
    kill_daemon
    expect_reach coder live
    while (($(seconds_since_boot) < due)); do pause 0.5; done
    expect_reach coder practice
    start_daemon
    expect_count 1 status name=coder tier=practice granted=leashed held=practice
    expect_record type=tier agent=coder from=live to=practice by=daemon
    expect_reach longer live
    expect_count 1 status name=longer fallsBackTo=practice
    expect_alerts 1
}

scenario_an_incident_is_promoted_as_a_whole() {
    usual_policy
    for name in stays leaves apart; do start_agent $name leashed; done
    trip stays
    trip leaves
    expect EPERM apart connect "$STRANGER2" 80
    stop leaves
    expect_alerts 1 "pattern=connect $STRANGER"
    field id
    expect_complaint 1 "'9999'" agentmon promote --incident 9999 --reason reviewed
    expect_exit 0 agentmon promote --incident "$VALUE" --reason reviewed
    expect_reach stays leashed
    expect_reach apart practice
    expect_count 0 status kind=hold
}

scenario_an_evaluation_alerts_and_changes_no_other_sample() {
    usual_policy 'signals: {swarm: alert, hold: agent, storm: {targets: 128}}' 'tripwires: [/etc/shadow]'
    for name in a b c; do
        start_as $name sample live
        trip $name
    done
    expect_alerts 1 trigger=swarm
    expect_reach a live
    expect EACCES a read /etc/shadow
    start_as d sample live
    expect_tier sample leashed
    for port in {1001..1100}; do expect EPERM d connect "$STRANGER2" "$port"; done
    expect_alerts 1 trigger=slow-storm
    expect_reach d live
    expect_exit 0 agentmon demote "$WORKSPACE/sample-2"
    start_as e sample live
    expect_tier sample-5 leashed
}
