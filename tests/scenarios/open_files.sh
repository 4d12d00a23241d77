# shellcheck shell=bash
# A drop reaches the files that are open already. tests/programs/attempt_descriptors.c has the actions.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

readonly WRITES=(fd_write fd_pwrite fd_writev fd_truncate fd_punch fd_splice fd_sendfile fd_copy_range fd_write_by_ring
    fd_map fd_map_then_protect)

# Practice may write in scratch/, and leashed in work/ too.
write_policy() {
    LEASHED="leashed: {write: [$HERE/work], destinations: ['$MODEL:80']}"
    mkdir -p scratch work
    policy "practice: {$ATTEMPT_NEEDS, write: [$HERE/scratch, /dev/ptmx, /dev/pts]}" "$LEASHED" "$@"
}

# expect_writes OUTCOME DESCRIPTOR
expect_writes() {
    local action
    for action in "${WRITES[@]}"; do expect "$1" coder "$action" "$2"; done
}

# The guest's root is an overlay, as a container's is, and work/disk is not.
scenario_after_a_lockdown_no_call_changes_a_file_that_was_open() {
    local fd
    write_policy
    mkdir work/disk
    mount -t tmpfs disk work/disk
    start_attempts coder leashed
    expect ok coder hold 3 "$HERE/work/file"
    expect ok coder hold 4 "$HERE/work/disk/file"
    expect ok coder hold 5 "$HERE/scratch/file"
    for fd in 3 4; do expect_writes ok $fd; done

    agentmon lockdown "$WORKSPACE"
    echo original | tee work/file >work/disk/file
    for fd in 3 4; do
        expect_writes EACCES $fd
        expect ok coder fd_read $fd
        expect ok coder fd_map_privately $fd
    done
    expect_writes ok 5
    expect_equal contents $'original\noriginal' "$(cat work/file work/disk/file)"
    expect_record type=decision action=write verdict=deny reason=tier-too-low "target=$HERE/work/file"

    agentmon lockdown --lift "$WORKSPACE" --reason over
    expect ok coder fd_write 3
    expect_tier coder leashed
    expect_alerts 0
}

scenario_a_demotion_reaches_it_without_the_daemon_and_is_recorded_once() {
    write_policy "tripwires: [$HERE/wire]"
    touch wire
    mkfifo work/pipe
    start_attempts coder leashed
    expect ok coder hold 3 "$HERE/work/file"
    expect ok coder hold 4 "$HERE/work/pipe"
    expect ok coder hold_memory 5
    expect ok coder fd_write 3

    suspend_daemon
    expect EACCES coder hold 6 "$HERE/wire"
    for _ in {1..20}; do expect EACCES coder fd_write 3; done
    expect ok coder fd_write 4
    expect ok coder fd_write 5
    resume_daemon
    expect_decisions 1 verdict=deny "target=$HERE/work/file"
    expect_decisions 0 signal=true "target=$HERE/work/file"
}

scenario_so_does_the_end_of_a_promotion_or_of_learning() {
    write_policy
    start_attempts coder practice
    start_attempts learner practice
    agentmon promote "$WORKSPACE/coder" --to leashed --for 5s --reason 'one task'
    expect ok coder hold 3 "$HERE/work/file"
    expect ok coder fd_write 3
    agentmon learn "$WORKSPACE/learner" --for 5s --reason 'a new tool'
    expect ok learner hold 3 "$HERE/unlisted"
    expect ok learner fd_write 3

    suspend_daemon
    eventually is_refused coder fd_write 3
    eventually is_refused learner fd_write 3
    resume_daemon
}

is_refused() {
    tell "$@"
    hear "$1"
    [[ $ANSWER == EACCES ]]
}

scenario_so_does_a_tighter_policy_and_even_a_new_tripwire_is_no_signal() {
    write_policy
    start_attempts coder leashed
    expect ok coder hold 3 "$HERE/work/wire"
    expect ok coder hold 4 "$HERE/work/file"
    expect ok coder hold 5 /dev/ptmx
    expect ok coder hold 6 "$HERE/scratch/file"
    policy "practice: {$ATTEMPT_NEEDS}" "$LEASHED" "tripwires: [$HERE/work/wire]"
    agentmon policy apply "$POLICY" --reason "less to write"
    expect EACCES coder fd_write 3
    expect EACCES coder fd_truncate 3
    expect ok coder fd_write 4
    expect ok coder fd_write 5

    # Its own file does not become an inherited stream by taking the number of one.
    expect ok coder reopen /dev/stderr
    expect ok coder hold_copy 2 6
    expect EACCES coder fd_write 2
    expect EACCES coder fd_truncate 2
    expect EACCES coder reopen /dev/stderr
    expect_tier coder leashed
    expect_alerts 0
    expect ok coder truncate_by_name "$HERE/work/file"
    expect EACCES coder truncate_by_name "$HERE/scratch/file"
}

scenario_inherited_streams_and_kept_descriptors_stay_writable() {
    write_policy
    start_attempts coder leashed --keep-fd 7 7<>work/kept
    expect ok coder keep 7
    agentmon lockdown "$WORKSPACE"
    expect ok coder fd_write 2
    expect ok coder fd_truncate 2
    expect_writes ok 7
    expect_decisions 0 verdict=deny
}

scenario_what_was_open_before_a_label_is_writable_until_a_drop() {
    local name
    write_policy
    new_cgroup
    launch adopted $ATTEMPT
    launch moved $ATTEMPT
    for name in adopted moved; do expect ok $name hold 3 "$HERE/$name.log"; done
    # shellcheck disable=SC2016 # for the inner shell
    launch child bash -c 'echo $$ >"$0/cgroup.procs"; "$1" 2>child.log; exit' "$CGROUP" $ATTEMPT
    move_to "$CGROUP" adopted
    label "$CGROUP" service leashed
    move_to "$CGROUP" moved
    for name in adopted moved; do expect ok $name fd_write 3; done
    expect ok child fd_write 2

    agentmon lockdown "$WORKSPACE"
    for name in adopted moved; do
        expect EACCES $name fd_write 3
        expect ok $name fd_write 2
    done
    expect EACCES child fd_write 2

    # shellcheck disable=SC2016 # for the inner shell
    bash -c 'echo $$ >"$0/cgroup.procs"; echo entered' "$CGROUP" >output
    expect_equal "its standard output" entered "$(<output)"
}

scenario_one_agent_is_given_only_its_share_of_files() {
    write_policy
    new_cgroup
    label "$CGROUP" service leashed
    # shellcheck disable=SC2016 # for the inner shell
    launch many bash -c 'ulimit -n 4096; for n in {1..2100}; do exec {fd}>"file$n"; done; exec "$0"' $ATTEMPT
    expect ok many keep 2200
    move_to "$CGROUP" many
    expect ok many fd_write 2000
    expect EACCES many fd_write 2100
}
