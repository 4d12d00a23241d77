# shellcheck shell=bash
# only when named
# slow
# boot: agentmon.test=hybrid
# cgroup v2 beside v1, as systemd's hybrid mode mounts them. The kernel argument only gets it a boot of its own.

before_each() {
    umount /sys/fs/cgroup
    mount -t tmpfs cgroup /sys/fs/cgroup
    mkdir /sys/fs/cgroup/{unified,cpu}
    mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified
    mount -t cgroup -o cpu cgroup /sys/fs/cgroup/cpu
    start_daemon
}

scenario_agents_are_confined_and_a_limit_that_v1_owns_is_refused() {
    usual_policy "practice: {$PUPPET_NEEDS, write: [/sys/fs/cgroup]}"
    start_agent coder leashed
    expect_reach coder leashed
    trip coder
    expect_reach coder practice

    mkdir /sys/fs/cgroup/{unified,cpu}/service
    label /sys/fs/cgroup/unified/service service live
    start_process bystander /sys/fs/cgroup/cpu/service
    expect ok bystander connect "$STRANGER" 80
    start_process service /sys/fs/cgroup/unified/service
    expect_reach service live
    expect EACCES service append /sys/fs/cgroup/cpu/cgroup.procs
    expect_tier service leashed

    usual_policy 'resources: {processes: 50}'
    start_agent counted live
    usual_policy 'resources: {cpu: 1}'
    expect_complaint 125 systemd.unified_cgroup_hierarchy run_agent bounded live -- "${PUPPET[@]}"
}
