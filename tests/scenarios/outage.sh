# shellcheck shell=bash
# kernel: oldest
# The kernel needs no daemon, and no restart loosens anything.

scenario_rules_hold_and_decisions_wait_while_the_daemon_is_dead() {
    usual_policy
    start_agent coder live
    kill_daemon
    expect_complaint 1 daemon agentmon status
    expect ok coder repeat 3 connect "$MODEL" 80
    expect EPERM coder repeat 7 connect "$STRANGER" 80
    expect EACCES coder exec /usr/bin/uname
    expect EACCES coder read /etc/shadow
    expect_never_left tcp "$STRANGER" 80
    start_daemon
    expect_decisions 3 "target=$MODEL:80"
    expect_decisions 7 "target=$STRANGER:80"
    expect_reach coder live
    expect_exit 0 agentmon log verify
}

scenario_a_drop_while_the_daemon_is_dead_is_recorded_on_its_return() {
    usual_policy
    start_agent stays leashed
    start_agent leaves leashed
    kill_daemon
    trip stays
    expect_reach stays practice
    expect EPERM leaves connect "$STRANGER2" 80
    stop leaves
    start_daemon
    expect_count 2 log type=tier from=leashed to=practice by=kernel
    expect_alerts 2
    expect_reach stays practice
    start_agent leaves leashed
    expect_reach leaves practice
}

scenario_a_kill_under_load_loses_and_doubles_nothing() {
    usual_policy
    start_agent coder live
    expect EPERM coder repeat 500 connect "$STRANGER" 80
    tell coder repeat 2500 connect "$STRANGER" 80
    kill_daemon
    hear coder
    start_daemon
    expect_decisions 3000 "target=$STRANGER:80"
    expect_exit 0 agentmon log verify
}

# daemon_lines_after SEQ: they belong to no workspace.
daemon_lines_after() {
    agentmon log --json | tail -n "+$(($1 + 1))" | grep '"type":"daemon"'
}

scenario_a_restart_notes_the_outage_repairs_a_torn_line_and_forgets_no_swarm() {
    local name segments seq
    usual_policy
    new_cgroup
    label "$CGROUP" service live
    start_process service "$CGROUP"
    eventually is_listed status name=service state=running
    stop service
    eventually is_listed status name=service state=waiting
    for name in first second third; do start_agent $name live; done
    trip first
    trip second
    stop first
    expect_alerts 0
    kill_daemon
    seq=$(agentmon log --json | wc -l)
    segments=("$RECORD"/*.jsonl)
    printf '{"v":1,"se' >>"${segments[-1]}"
    expect_exit 1 agentmon log verify
    date --set '+1 day'
    start_daemon
    date --set '-1 day'
    expect_in "$(daemon_lines_after "$seq")" '"event":"outage"' '"reason":"down","since":' '"event":"repair"' '"bytes":10'
    field seconds "$(daemon_lines_after "$seq")"
    ((VALUE < 240)) || fail "the step of the clock counts as an outage: $VALUE seconds"
    expect_count 1 log type=agent agent=service event=end
    trip third
    expect_alerts 1 trigger=swarm
    expect_count 3 log type=tier to=leashed
    expect_exit 0 agentmon log verify
}

has_noted_a_stall() {
    [[ $(daemon_lines_after "$1") == *'"event":"outage"'*'"reason":"stalled","since":'* ]]
}

scenario_a_stopped_daemon_counts_as_dead() {
    local seq
    usual_policy
    start_agent coder leashed
    seq=$(agentmon log --json | wc -l)
    suspend_daemon
    trip coder
    expect_reach coder practice
    expect_complaint 1 SIGCONT timeout 20 agentmon status
    expect_complaint 1 SIGCONT timeout 20 agentmon promote "$WORKSPACE/coder" --reason reviewed
    expect_exit 0 timeout 20 agentmon log
    expect_complaint 1 'which a signal has stopped' agentmon daemon
    pause 5
    resume_daemon
    eventually has_noted_a_stall "$seq"
    expect_tier coder practice
    expect_alerts 1
}

scenario_a_clean_stop_keeps_the_rules_and_the_alerts() {
    usual_policy
    start_agent fallen leashed
    start_agent coder live
    trip fallen
    stop_daemon
    expect EPERM coder connect "$STRANGER2" 80
    start_daemon
    expect_reach fallen practice
    expect_reach coder live
    expect_count 1 log type=tier
    expect_alerts 1
    expect_exit 0 agentmon promote "$WORKSPACE/fallen" --reason reviewed
    expect_reach fallen leashed
}

# kernel: matrix
scenario_holds_and_labels_outlast_the_kernels_state() {
    usual_policy
    start_agent coder leashed
    new_cgroup
    label "$CGROUP" service live
    trip coder
    stop coder
    stop_daemon
    remove_pins
    start_daemon
    start_agent coder leashed
    expect_reach coder practice
    start_process service "$CGROUP"
    expect_reach service live
    expect EPERM service connect "$STRANGER2" 80
    expect_alerts 1
}

# The allowed address has no route, which makes a connect cheap: it is judged first, and then fails with ENETUNREACH.
scenario_an_agent_that_cannot_be_recorded_is_refused_and_its_neighbour_is_not() {
    policy "leashed: {programs: [/usr/bin/true], destinations: ['$MODEL:80']}" \
        "live: {destinations: ['10.97.0.1:80'], limits: {connectsPerMinute: 1000000}}"
    start_agent busy live
    start_agent neighbour live
    stop_daemon
    tell busy count-until EPERM 200000 connect 10.97.0.1 80
    hear busy
    admitted=$ANSWER
    [[ $admitted != never && $admitted -ge 10000 ]] || fail "connects before the first refusal: $admitted"
    expect EPERM busy connect "$MODEL" 80
    expect EACCES busy exec /usr/bin/true
    expect_never_left tcp "$MODEL" 80
    expect ok neighbour connect "$MODEL" 80
    expect ok neighbour exec /usr/bin/true
    start_daemon
    expect_decisions "$admitted" target=10.97.0.1:80 verdict=allow
    expect_record type=loss agent=busy
    expect ok busy connect "$MODEL" 80
    expect_tier busy live
    expect_alerts 0
}

scenario_nothing_is_loosened_while_it_cannot_be_recorded() {
    forget_everything
    mkdir "$STATE"
    mount -t tmpfs -o size=2m state "$STATE"
    trap 'kill_daemon; umount "$STATE"' EXIT
    start_daemon
    usual_policy
    start_agent coder leashed
    trip coder
    expect_tier coder practice
    cat /dev/zero >"$STATE/ballast" 2>/dev/null || true
    expect_complaint 1 recorded agentmon promote "$WORKSPACE/coder" --reason "$(printf '%04096d' 0)"
    expect_reach coder practice
    expect_exit 125 run_agent other leashed -- "${PUPPET[@]}"
    rm "$STATE/ballast"
    expect_exit 0 agentmon promote "$WORKSPACE/coder" --reason 'there is room again'
    expect_reach coder leashed
}
