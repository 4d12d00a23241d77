# shellcheck shell=bash
# kernel: newest
# Many processes of one agent on one CPU, where they preempt each other within the hooks. Each gets the right verdict.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"
# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

# Several times as many as a CPU has buffers.
readonly CROWD=40

# Without the BPF LSM, agentmon runs only while the kernel does not preempt itself. The crowd must not upset that either.
start_crowd() {
    ! has_bpf_lsm || set_preemption full
    policy "practice: {use: [base], programs: [$ATTEMPT, /usr/bin/true], read: [$HERE/disk/docs], write: [$HERE/disk/work]}" \
        "live: {limits: {connectsPerMinute: 1000000}," \
        "  destinations: ['$MODEL:80', 'udp://$MODEL:8125', 'model.test:80', 'unix:$HERE/listed']}"
    start_attempts coder live
}

# always OUTCOME ACTION...
always() {
    expect "$1" coder crowded $CROWD "${@:2}"
    agentmon status >/dev/null # which makes the daemon empty the ring
}

# The buffers that have been allocated are counted in the one variable that the programs have. Each load has its own.
count_allocations() {
    VALUE=$(bpftool --json map dump name hooks.bss | jq '[.. | .allocations? | numbers] | add')
}

expect_all_recorded() {
    expect_count 1 status name=coder tier=live unrecorded=0
    expect_alerts 0
}

scenario_files() {
    mount_disk disk
    mkdir disk/{work,docs}
    touch disk/{work,docs}/file disk/secret
    start_crowd
    always ok read disk/docs/file
    always EACCES read disk/secret
    always ok rename disk/work/file disk/work/file
    always EACCES mkdir disk/docs/new
    for action in write backdate touch_open_file set_attribute; do
        always ok $action disk/work/file
        always EACCES $action disk/docs/file
    done
    # Or the crowd has proved nothing: some hints were lost, and some buffers had to be allocated.
    if has_bpf_lsm; then
        expect_in "$(bpftool prog show name mount_claimed)" recursion_misses
        count_allocations
        ((VALUE > 0)) || fail 'no buffer was allocated'
    fi
    expect_all_recorded
}

# A call that fails on a read-only mount leaves its hint behind, and the next call's hint is lost now and then.
scenario_a_hint_that_was_left_behind_opens_nothing() {
    mount_disk disk
    mkdir -p disk/{work/shown,docs}
    touch disk/{work,docs}/file
    mount --bind -o ro disk/docs disk/work/shown
    start_crowd
    always EACCES backdate_after disk/work/shown/file disk/docs/file
    always ok backdate_after disk/work/shown/file disk/work/file
}

scenario_programs_and_guards() {
    cp /usr/bin/true .
    launch outsider "$ATTEMPT"
    start_crowd
    always ok exec /usr/bin/true
    always EACCES exec /usr/bin/uname
    always ok map_code /usr/lib/x86_64-linux-gnu/libz.so.1
    always ok kill "${PIDS[coder]}"
    always EPERM kill "${PIDS[outsider]}"
    expect_all_recorded
}

# kernel: matrix
scenario_connections_and_names() {
    ensure_resolver
    start_process service
    expect ok service serve listed datagram "$HERE/listed"
    expect ok service serve other datagram "$HERE/other"
    start_crowd
    always ok connect "$MODEL" 80
    always EPERM connect "$STRANGER" 80
    always ok send "$MODEL" 8125
    always EPERM send "$STRANGER" 8125
    always ok connect model.test 80
    always ENXIO connect stranger.test 80
    always ok connect_unix "$HERE/listed"
    always EPERM connect_unix "$HERE/other"
    expect_never_left tcp "$STRANGER" 80
    expect_never_left udp "$STRANGER" 8125
    expect_never_asked stranger
    expect_all_recorded
}
