# shellcheck shell=bash
# kernel: oldest
# Adopting a cgroup that something else made.

scenario_running_processes_are_adopted_and_released_in_place() {
    usual_policy
    new_cgroup
    start_process service "$CGROUP"
    expect ok service connect "$STRANGER" 80
    expect_exit 0 label "$CGROUP" service live
    expect_reach service live
    trip service
    expect_count 1 status name=service state=running
    expect_complaint 2 --reason agentmon unlabel "$CGROUP"
    trip service
    expect_exit 0 agentmon unlabel "$CGROUP" --reason retired
    expect ok service connect "$STRANGER" 80
    expect_count 0 status
    expect_record type=agent reason=retired
}

scenario_unlabel_takes_a_name_too() {
    usual_policy
    new_cgroup
    start_process service "$CGROUP"
    label "$CGROUP" service live
    trip service
    expect_exit 0 agentmon unlabel "$WORKSPACE/service" --reason retired
    expect ok service connect "$STRANGER" 80
}

scenario_the_default_tier_is_practice() {
    usual_policy
    new_cgroup
    start_process service "$CGROUP"
    expect_exit 0 agentmon label "$CGROUP" --policy "$POLICY" --workspace "$WORKSPACE"
    expect_reach service practice
    expect_count 1 status "name=policy-$WORKSPACE" granted=practice
}

scenario_a_cgroup_made_again_is_an_agent_from_its_first_action() {
    usual_policy
    new_cgroup
    label "$CGROUP" service live
    rmdir "$CGROUP"
    eventually is_listed status name=service state=waiting
    start_process service
    suspend_daemon
    new_cgroup
    move_to "$CGROUP" service
    trip service
    expect_reach service live
    resume_daemon
    expect_count 1 status name=service state=running
}

scenario_a_cgroup_made_again_keeps_its_drop() {
    usual_policy
    new_cgroup
    label "$CGROUP" service leashed
    start_process service "$CGROUP"
    suspend_daemon
    trip service
    stop service
    rmdir "$CGROUP"
    new_cgroup
    start_process service "$CGROUP"
    expect_reach service practice
    resume_daemon
    expect_tier service practice
}

scenario_labelling_again_does_not_lift_a_hold() {
    usual_policy
    new_cgroup
    label "$CGROUP" service leashed
    start_process service "$CGROUP"
    trip service
    agentmon unlabel "$CGROUP" --reason 'starting over'
    label "$CGROUP" service leashed
    expect_reach service practice
}

scenario_agents_do_not_nest() {
    usual_policy
    new_cgroup
    mkdir -p "$CGROUP"/{agent/below,agent2}
    label "$CGROUP/agent" service live
    expect_complaint 2 service label "$CGROUP" above live
    expect_complaint 2 service label "$CGROUP/agent/below" below live
    expect_complaint 2 service label "$CGROUP/agent" again live
    expect_exit 0 label "$CGROUP/agent2" beside live
    expect_count 2 status
}

scenario_only_an_existing_cgroup_below_the_root_can_be_labelled() {
    usual_policy
    expect_complaint 2 /sys/fs/cgroup/missing label /sys/fs/cgroup/missing service live
    expect_complaint 2 "$HERE" label "$HERE" service live
    expect_complaint 2 holds label /sys/fs/cgroup service live
    expect_count 0 status
}

# It was running when its workload was put on hold, so it is still live.
start_sibling_under_a_hold() {
    usual_policy
    new_cgroup first
    label "$CGROUP" service live
    new_cgroup second
    start_process sibling "$CGROUP"
    label "$CGROUP" service live
    agentmon demote "$WORKSPACE/service" --to practice
    expect_reach sibling live
}

scenario_a_sibling_that_starts_again_is_held_without_the_daemon() {
    start_sibling_under_a_hold
    suspend_daemon
    stop sibling
    rmdir "$CGROUP"
    new_cgroup second
    start_process sibling "$CGROUP"
    expect_reach sibling practice
    resume_daemon
    expect_tier service-2 practice
    expect_alerts 0
}

# kernel: matrix
scenario_a_sibling_is_held_after_a_reboot() {
    start_sibling_under_a_hold
    kill_daemon
    remove_pins
    start_daemon
    expect_reach sibling practice
}

# kernel: both
scenario_no_preset_opens_the_hosts_temporary_directories_or_terminals() {
    mkdir "/tmp/$WORKSPACE"
    touch {/tmp,/dev/shm}/"$WORKSPACE-private"
    policy "practice: {$PUPPET_NEEDS, write: [/tmp/$WORKSPACE]}"
    new_cgroup
    start_process service "$CGROUP"
    expect_exit 0 label "$CGROUP" service practice
    expect_in "$OUT" "it sees the host's /tmp, /var/tmp, /dev/shm, /dev/pts" 'agentmon run'
    expect EACCES service read "/tmp/$WORKSPACE-private"
    expect EACCES service read "/dev/shm/$WORKSPACE-private"
    expect EACCES service list /dev/pts
    expect ok service create "/tmp/$WORKSPACE/named"

    # It comes back with a /tmp of its own.
    stop service
    launch service unshare --mount sh -c 'mount -t tmpfs own /tmp && exec "$@"' - "${PUPPET[@]}"
    move_to "$CGROUP" service
    eventually can_create service /tmp/own
    expect EACCES service read "/dev/shm/$WORKSPACE-private"
}

# can_create NAME PATH
can_create() {
    tell "$1" create "$2"
    hear "$1"
    [[ $ANSWER == ok ]]
}
