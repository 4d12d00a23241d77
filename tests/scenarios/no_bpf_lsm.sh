# shellcheck shell=bash
# kernel: newest
# boot: lsm=landlock,lockdown,yama,apparmor preempt=voluntary
# never on: newest
# As on stock Ubuntu 24.04. `make test-matrix` runs every other topic in this mode too. The newest kernels always preempt.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"
# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

# Leaves the open alerts of the host itself in OUT.
has_host_alert() {
    OUT=$(agentmon alerts --json | grep '"trigger":"enforcement"')
}

settle_host_alert() {
    has_host_alert
    field id "$OUT"
    agentmon ack "$VALUE"
    agentmon lockdown --lift --all --reason mended
}

scenario_agents_are_confined_and_the_mode_is_named() {
    ! has_bpf_lsm || fail 'the BPF LSM is active'
    usual_policy
    start_agent coder leashed
    expect_reach coder leashed
    expect ok coder read /etc/passwd
    expect EACCES coder read /etc/shadow
    expect EACCES coder exec /usr/bin/uname
    expect_reach coder practice
    expect_alerts 1
    expect_count 1 status name=coder mode=fmod_ret
    expect_exit 0 agentmon status
    expect_in "$OUT" 'Mode: fmod_ret'
}

# Here the program is asked before the kernel's own check, and must not blame an agent for what that refuses.
scenario_a_capability_that_the_agent_lacks_is_no_signal() {
    policy 'practice: {programs: [/], write: [/]}' "leashed: {destinations: ['$MODEL:80']}"
    start_attempts unprivileged leashed --user nobody
    expect EPERM unprivileged unload_module none
    expect_unblamed unprivileged
    start_attempts root leashed
    expect EPERM root unload_module none
    expect_tier root practice
}

scenario_a_switch_to_full_preemption_freezes_every_agent() {
    usual_policy
    start_agent coder live
    set_preemption full
    eventually is_frozen coder
    eventually has_host_alert
    expect_exit 0 agentmon status
    expect_in "$OUT" "NOT ENFORCING: the kernel's preemption mode is full"
    expect_complaint 125 'does not enforce' run_agent late live -- "${PUPPET[@]}"
    expect_complaint 1 'does not enforce' agentmon lockdown --lift --all --reason 'too soon'
    is_frozen coder

    set_preemption voluntary
    settle_host_alert
    eventually is_frozen coder 0
    expect_reach coder live
    start_agent late live
    expect_reach late live
}

# kernel: matrix
scenario_runs_that_were_skipped_while_no_daemon_ran_are_found() {
    policy "practice: {$ATTEMPT_NEEDS}"
    start_attempts coder practice
    expect EACCES coder crowded 8 read /etc/shadow
    stop_daemon
    set_preemption full
    expect 'ok EACCES' coder crowded 8 read /etc/shadow
    set_preemption voluntary
    start_daemon
    eventually is_frozen coder
    expect_in "$(<"$DAEMON_LOG")" "the kernel has skipped agentmon's programs"

    # Once is enough.
    settle_host_alert
    stop_daemon
    start_daemon
    expect ok coder read /etc/passwd
    ! has_host_alert || fail "a second alert: $OUT"
}

# kernel: matrix
scenario_a_daemon_that_finds_its_programs_unsound_starts_in_order_to_freeze() {
    usual_policy
    start_agent coder live
    agentmon lockdown --all --reason breach
    stop_daemon
    set_preemption full
    start_daemon
    eventually is_frozen coder
    expect_in "$(agentmon status)" 'frozen, by root: breach'
    expect_in "$(<"$DAEMON_LOG")" 'not enforcing'
    set_preemption voluntary
    settle_host_alert
    expect_reach coder live
}

# The last, since another release stays in place.
# kernel: matrix
scenario_a_unix_connection_stops_at_a_demotion_after_an_upgrade_too() {
    policy "leashed: {destinations: ['$MODEL:80']}" "live: {destinations: ['unix:$HERE/stream']}"
    start_agent coder live
    start_process service
    link_up coder service s "$HERE/stream"
    expect_carries s coder service
    expect_in "$(bpftool map dump pinned "$PINS"/v*/maps/unix_connections)" cookie
    stop_daemon
    start_reshaped_daemon
    expect_carries s coder service
    agentmon demote "$WORKSPACE/coder"
    expect EPERM coder send s
    stop coder
    stop service
    eventually has_no_connections
}

has_no_connections() {
    [[ $(bpftool --json map dump pinned "$PINS"/v*/maps/unix_connections) == '[]' ]]
}
