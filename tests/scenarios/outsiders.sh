# shellcheck shell=bash
# kernel: newest
# Root keeps its hands off processes outside its agent, and is free with those inside.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

# start_targets TIER: besides root and the outsider, a `sibling` inside the agent and a `stranger` in another agent.
start_targets() {
    start_root "$1"
    launch sibling beside root "${AS_AGENTS_ROOT[@]}" sh -c "exec $ATTEMPT 2>/dev/null"
    move_to "$(cgroup_of root)" sibling
    start_attempts stranger "$1"
}

# expect_only_inside OUTCOME ACTION...: PID in the action stands for each target in turn.
expect_only_inside() {
    local action=("${@:2}") target
    for target in outsider stranger; do
        expect_guarded "$1" "${action[@]/PID/${PIDS[$target]}}"
    done
    expect ok root "${action[@]/PID/${PIDS[sibling]}}"
}

scenario_tracing_is_a_signal() {
    start_targets live
    for action in trace read_memory write_memory take_descriptor; do
        expect_only_inside EPERM forked $action PID
    done
    expect_signal trace 8
    expect_tier stranger live
}

scenario_inspecting_is_refused_quietly() {
    start_targets leashed
    for file in cmdline environ mem maps root/etc/passwd cwd/policy.yaml fd/2; do
        expect_only_inside EACCES read /proc/PID/$file
    done
    expect_guarded EACCES read "/proc/${PIDS[outsider]}/task/${PIDS[outsider]}/cmdline"
    expect ok root read /proc/cmdline
    expect_only_inside EACCES readlink /proc/PID/fd/2
    expect_guarded EACCES write "/proc/${PIDS[stranger]}/mem"
    expect_guarded EACCES write "/proc/${PIDS[stranger]}/oom_score_adj" 1
    expect_quiet inspect "target=inspect process ${PIDS[outsider]}"
}

# kernel: both
scenario_ps_lists_outsiders_without_their_arguments_or_environment() {
    start_root leashed
    launch holder env TOKEN=private-word "$ATTEMPT"
    expect_in "$(ps eww "${PIDS[holder]}")" private-word
    expect ok root exec /usr/bin/ps aux
    expect ok root exec /usr/bin/ps eww "${PIDS[holder]}"
    expect_in "$(<.root.stderr)" '[agentmon]' '/usr/bin/ps aux'
    expect_not_in "$(<.root.stderr)" 'agentmon daemon'
    expect_not_in "$(<.root.stderr)" private-word
    expect_quiet inspect
}

scenario_signalling_is_refused_quietly() {
    start_targets leashed
    expect_only_inside EPERM kill PID
    expect_only_inside EPERM kill_by_pidfd PID
    for action in set_owner set_owner_extended set_owner_by_ioctl; do
        expect_guarded EPERM $action "${PIDS[outsider]}"
    done
    expect ok root set_owner "${PIDS[root]}"
    expect_quiet signal "target=signal process ${PIDS[stranger]}"
}

scenario_steering_is_refused_quietly() {
    start_targets leashed
    for action in limit renice schedule ionice; do
        expect_only_inside EPERM $action PID
    done
    expect_decisions 8 guard=steer
    expect_quiet steer
}

scenario_system_v_objects_belong_to_the_agent_that_made_them() {
    start_targets leashed
    for kind in memory semaphore queue; do
        for maker in outsider stranger; do
            tell $maker make_$kind
            hear $maker
            id=$ANSWER
            expect_guarded EACCES use_$kind "$id"
            expect_guarded EPERM remove_$kind "$id"
        done
        tell sibling make_$kind
        hear sibling
        id=$ANSWER
        expect ok root use_$kind "$id"
        expect ok root remove_$kind "$id"
    done
    expect_quiet share-memory
}

scenario_the_hosts_posix_queues_are_refused_quietly() {
    start_root leashed
    for action in make use remove; do
        expect_guarded EACCES ${action}_posix_queue /decoy
    done
    expect_quiet share-memory
}

scenario_an_ipc_namespace_has_its_own_posix_queues() {
    start_root leashed
    launch contained unshare --ipc "$ATTEMPT"
    move_to "$(cgroup_of root)" contained
    for action in make use remove; do
        expect ok contained ${action}_posix_queue /own
    done
}
