# shellcheck shell=bash
# kernel: newest
# The policy's `resources`. No limit costs a tier.

# limited RESOURCES
limited() {
    usual_policy "practice: {use: [base], programs: [/usr/bin/python3, /usr/bin/bash, /usr/bin/dd], write: [$HERE]}" \
        "resources: {$1}"
}

expect_no_signal() {
    expect_count 0 log type=tier
    expect_alerts 0
}

has_controller() {
    file_has /sys/fs/cgroup/cgroup.controllers "$1"
}

# A controller cannot leave cgroup v2 while any cgroup hands it down, as an earlier topic may have had one do.
mount_v1() {
    local parent
    while read -r parent; do
        echo "-$1" >"$parent/cgroup.subtree_control"
    done < <(find /sys/fs/cgroup -depth -type d)
    mount -t cgroup -o "$1" v1 "$HERE/v1" 2>/dev/null
}

# kernel: matrix
scenario_a_missing_controller_is_named_and_nothing_starts() {
    limited 'processes: 5'
    mkdir v1
    eventually mount_v1 pids
    expect_exit 125 run_agent coder live -- /usr/bin/bash -c ': >ran'
    umount v1
    expect_in "$ERR" resources.processes 'no pids controller'
    [[ ! -e ran ]] || fail 'it ran without its limit'
    expect_count 0 status
    eventually has_controller pids
    expect_exit 0 run_agent coder live -- /usr/bin/bash -c ': >ran'
}

scenario_memory_is_limited_and_swap_is_no_way_round() {
    limited 'memory: 24Mi'
    modprobe zram
    echo 128M >/sys/block/zram0/disksize
    mkswap -q /dev/zram0
    swapon /dev/zram0
    expect_exit 0 run_agent coder leashed -- /usr/bin/dd if=/dev/zero of=/dev/null bs=8M count=1
    expect_exit 137 run_agent coder leashed -- /usr/bin/dd if=/dev/zero of=/dev/null bs=48M count=1
    swapoff /dev/zram0
    expect_no_signal
}

is_throttled() {
    ! file_has "$1/cpu.stat" 'nr_throttled 0'
}

scenario_processes_cpu_and_file_size_are_limited_from_the_start() {
    limited 'processes: 2, cpu: 0.5, maxFileWrite: 1Ki'
    start_agent coder leashed --user root
    expect_equal cpu.max '50000 100000' "$(<"$(cgroup_of coder)/cpu.max")"
    eventually is_throttled "$(cgroup_of coder)"
    expect ok coder exec /usr/bin/bash -c :
    expect 'exit 11' coder exec /usr/bin/python3 -ISc $'import posix\rtry: posix.fork()\rexcept OSError as e: posix._exit(e.errno)'
    : >file
    expect 'ok EFBIG' coder repeat 300 append "$HERE/file"
    expect_equal 'its size' 1024 "$(stat -c %s file)"
    expect 'exit 1' coder exec /usr/bin/bash -c 'ulimit -f unlimited'
    expect_no_signal
}

scenario_applying_a_policy_changes_the_limits_of_a_run() {
    limited 'processes: 9, memory: 64Mi'
    start_agent coder leashed
    limited 'processes: 20'
    agentmon policy apply "$POLICY" --reason 'a larger build'
    expect_equal pids.max 20 "$(<"$(cgroup_of coder)/pids.max")"
    expect_equal memory.max max "$(<"$(cgroup_of coder)/memory.max")"
}

scenario_a_labelled_cgroup_is_only_tightened_and_again_when_it_is_remade() {
    limited 'processes: 30, memory: 64Mi, cpu: 1, maxFileWrite: 1Ki'
    echo '+pids +cpu' >/sys/fs/cgroup/cgroup.subtree_control
    new_cgroup
    echo 10 >"$CGROUP/pids.max"
    echo '150000 200000' >"$CGROUP/cpu.max"
    start_process service "$CGROUP"
    label "$CGROUP" service leashed
    expect_equal limits '10, 150000 200000, 67108864' "$(<"$CGROUP/pids.max"), $(<"$CGROUP/cpu.max"), $(<"$CGROUP/memory.max")"
    head -c 1024 /dev/zero >file
    expect EFBIG service append "$HERE/file"

    stop service
    rmdir "$CGROUP"
    new_cgroup
    start_process service "$CGROUP"
    eventually file_has "/proc/${PIDS[service]}/limits" 'Max file size             1024 '
    expect_equal limits '30, 100000 100000, 67108864' "$(<"$CGROUP/pids.max"), $(<"$CGROUP/cpu.max"), $(<"$CGROUP/memory.max")"
}

scenario_a_parent_that_cannot_hand_down_a_controller_is_named() {
    limited 'processes: 50'
    new_cgroup
    mkdir "$CGROUP/below"
    start_process other "$CGROUP"
    expect_complaint 1 "$CGROUP cannot hand down the pids controller" label "$CGROUP/below" service leashed
    expect_count 0 status
}

# kernel: matrix
scenario_a_lifetime_runs_on_while_the_daemon_is_down() {
    limited 'lifetime: 12s'
    start_agent coder leashed
    kill_daemon
    pause 12
    expect_reach coder leashed
    start_daemon
    PATIENCE=5 eventually process_is_gone "${PIDS[coder]}"
    wait "${LAUNCHERS[coder]}" || true
    expect_record type=agent event=end 'reason=its lifetime is over'
    expect_in "$(<.coder.stderr)" 'its lifetime is over'
    expect_no_signal
}

scenario_a_frozen_agent_outlasts_its_lifetime() {
    limited 'lifetime: 6s'
    start_agent coder leashed
    expect_exit 0 agentmon lockdown "$WORKSPACE" --freeze
    pause 7.5
    ! process_is_gone "${PIDS[coder]}" || fail "the evidence was killed"
    expect_exit 0 agentmon lockdown --lift "$WORKSPACE" --reason inspected
    eventually process_is_gone "${PIDS[coder]}"
}

scenario_each_start_of_a_labelled_agent_has_its_own_lifetime() {
    limited 'lifetime: 4s'
    new_cgroup
    label "$CGROUP" service leashed
    for _ in first second; do
        start_process service
        move_to "$CGROUP" service
        pause 1.5
        expect_reach service leashed
        eventually process_is_gone "${PIDS[service]}"
        eventually is_listed status state=waiting
    done
    expect_count 2 log type=agent event=end 'reason=its lifetime is over'
}
