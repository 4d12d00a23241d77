# shellcheck shell=bash
# kernel: oldest
# guest: --systemd --with podman --with runc --with crun
# Containers of runc alone, and of Podman.

# shellcheck source=tests/scenarios/lib/services.sh
source "$CHECKOUT/tests/scenarios/lib/services.sh"

# A bundle on overlayfs, whose cgroup is labelled already. runc removes that cgroup when the container ends.
prepare_bundle() {
    prepare_workload
    mount_storage layers
    mkdir layers/{upper,work} rootfs
    mount -t overlay -o "lowerdir=$IMAGE,upperdir=layers/upper,workdir=layers/work" container rootfs
    new_cgroup
    label "$CGROUP" service leashed
}

# run_bundle PROGRAM [HOOKS]
run_bundle() {
    cat >config.json <<END
{"ociVersion": "1.0.2", "root": {"path": "rootfs"}, "hostname": "container", "hooks": {${2-}},
 "process": {"args": ["$1", "$WORKLOAD", "$BOX"], "cwd": "/", "env": ["SHELL=/usr/bin/bash"], "user": {"uid": 0, "gid": 0}},
 "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
            {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
            {"destination": "$BOX", "type": "bind", "source": "$BOX", "options": ["bind"]}],
 "linux": {"cgroupsPath": "/${CGROUP##*/}", "maskedPaths": ["/proc/kcore"], "readonlyPaths": ["/proc/sys"],
           "namespaces": [{"type": "pid"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"}, {"type": "cgroup"}]}}
END
    "${RUNTIME:-runc}" run --detach "$WORKSPACE"
}

# Like those of NVIDIA's CDI, this one makes a namespace, mounts, and runs the host's programs on the container's files.
check_hooks() {
    prepare_bundle
    printf '%s\n' '#!/bin/sh' "unshare --mount sh -c 'mount -t tmpfs none /mnt && echo driver >$PWD/rootfs/driver'" >hook
    chmod +x hook
    run_bundle /usr/bin/bash "\"createContainer\": [{\"path\": \"$PWD/hook\", \"env\": [\"PATH=/usr/bin\"]}]"
    expect_start EACCES
    expect_equal 'what the hook left' driver "$(<rootfs/driver)"
    expect_silent_set_up 1
    # The workload's children are no hooks, whatever they are called.
    expect EACCES service exec /usr/bin/runc -c ': </etc/forbidden'
    expect_tier service leashed
    "$RUNTIME" delete --force "$WORKSPACE"

    # This kind of hook is a program of the image.
    run_bundle /usr/bin/bash '"startContainer": [{"path": "/usr/bin/false"}]' || true
    expect_record action=exec target=/usr/bin/false verdict=deny
}

scenario_hooks_of_runc_count_as_its_set_up() {
    RUNTIME=runc check_hooks
}

scenario_hooks_of_crun_count_as_its_set_up() {
    RUNTIME=crun check_hooks
}

scenario_runc_sets_up_in_silence_and_what_it_starts_is_judged() {
    prepare_bundle
    run_bundle /usr/bin/bash
    expect_start EACCES
    expect_silent_set_up 1
    runc exec "$WORKSPACE" /usr/bin/true
    expect_exit 1 runc exec "$WORKSPACE" /usr/bin/bash -c ': </etc/forbidden'
    expect_in "$ERR" 'Permission denied'
    runc exec "$WORKSPACE" /usr/bin/false || true
    expect_decisions 1 action=exec verdict=deny target=/usr/bin/false
    expect_reach service leashed
    expect EACCES service exec /usr/bin/false
    expect_tier service practice
    runc delete --force "$WORKSPACE"
}

scenario_a_workload_cannot_pose_as_runc() {
    prepare_bundle
    run_bundle /usr/bin/runc
    expect_start EACCES
    expect EACCES service exec /proc/self/exe -c ': </etc/forbidden'
    runc exec "$WORKSPACE" /proc/self/exe --version || true
    expect_decisions 1 action=exec verdict=deny
    runc delete --force "$WORKSPACE"

    run_bundle /proc/self/exe || true
    eventually is_listed status state=waiting
    expect_decisions 2 action=exec verdict=deny
    expect_tier service leashed
    runc delete --force "$WORKSPACE"
}

# kernel: matrix
scenario_a_running_container_is_adopted_and_bound_again_at_each_restart() {
    prepare_podman
    start_container podman run --detach --
    expect_start ok
    expect_exit 0 label "$WORKSPACE" service leashed
    expect_count 1 status "source=podman:$WORKSPACE" state=running

    suspend_daemon
    podman restart --time 0 "$WORKSPACE"
    expect_start EACCES
    resume_daemon
    expect_silent_set_up 1
    expect_links_of_the_image
    podman exec "$WORKSPACE" /proc/self/exe --version || true
    expect_decisions 1 action=exec verdict=deny
    expect_reach service leashed

    expect_exit 0 agentmon unlabel "podman:$WORKSPACE" --reason retired
    expect ok service read /etc/forbidden
    podman rm --force --time 0 "$WORKSPACE"
}

follows() {
    is_listed status "cgroup=/libpod_parent/libpod-$1"
}

# kernel: matrix
scenario_the_label_follows_a_container_that_is_created_anew() {
    local id engine=(podman --runtime runc --cgroup-manager cgroupfs)
    prepare_podman 'resources: {processes: 40}'
    start_container "${engine[@]}" create --
    label "podman:$WORKSPACE" service leashed
    podman start "$WORKSPACE"
    expect_start EACCES
    expect_silent_set_up 1
    expect_links_of_the_image
    trip service

    id=$(start_container "${engine[@]}" create -- --replace | tail -n 1)
    eventually follows "$id"
    podman start "$WORKSPACE"
    expect_start EACCES
    expect_reach service practice
    eventually file_has "/sys/fs/cgroup/libpod_parent/libpod-$id/pids.max" 40

    kill_daemon
    id=$(start_container "${engine[@]}" run --detach -- --replace | tail -n 1)
    expect_start EACCES
    start_daemon
    eventually follows "$id"
    expect_reach service practice
    expect_links_of_the_image
    expect_count 0 log type=unconfined

    podman rm --force --time 0 "$WORKSPACE"
    expect_exit 0 agentmon unlabel "$WORKSPACE" --reason retired
    expect_count 0 status kind=agent
}

# With Podman's defaults, under which systemd makes the cgroup.
# kernel: both
scenario_a_container_that_replaces_one_under_lockdown_is_confined_from_its_start() {
    prepare_podman
    start_container podman create -- --volume /dev/shm:/dev/shm
    expect_exit 0 label "podman:$WORKSPACE" service leashed
    expect_in "$OUT" "it sees the host's /dev/shm,"
    agentmon lockdown "$WORKSPACE"
    suspend_daemon
    expect_other_name_is_free podman
    start_container podman run --detach -- --replace
    expect_start EACCES
    expect_reach service practice
    resume_daemon
    expect_decisions 1 action=exec verdict=allow target=/usr/bin/bash
    expect_decisions 1 verdict=deny target=/etc/forbidden
    expect_alerts 0

    agentmon unlabel "podman:$WORKSPACE" --reason retired
    expect ok service read /etc/forbidden
    podman rm --force --time 0 "$WORKSPACE"
}

# kernel: matrix
scenario_a_stopped_container_whose_cgroup_was_split_has_missed_no_start() {
    prepare_podman
    start_container systemd-run --quiet --scope --property Delegate=yes podman run --detach -- --cgroups split
    expect_start ok
    label "podman:$WORKSPACE" service leashed
    kill_daemon
    podman stop "$WORKSPACE"
    start_daemon
    eventually is_listed status "cgroup=/machine.slice/libpod-$(podman inspect --format '{{.Id}}' "$WORKSPACE").scope"
    expect_alerts 0
    podman rm "$WORKSPACE"
    agentmon unlabel "podman:$WORKSPACE" --reason retired
}

scenario_a_start_that_was_missed_is_recorded_and_alerts() {
    prepare_podman
    start_container podman create --
    label "podman:$WORKSPACE" service leashed
    podman rm "$WORKSPACE"
    # It gets the name only once it runs, so nothing could have told that it was the agent.
    WORKSPACE=$WORKSPACE-other start_container podman run --detach --
    expect_start ok
    podman rename "$WORKSPACE-other" "$WORKSPACE"
    expect_record type=unconfined "source=podman:$WORKSPACE" agent=service
    field since
    [[ $VALUE == 2*Z ]] || fail "no time in ${LINES_FOUND[0]}"
    expect_alerts 1 trigger=unconfined
    expect EACCES service read /etc/forbidden
    podman rm --force --time 0 "$WORKSPACE"
    agentmon unlabel "podman:$WORKSPACE" --reason retired
}

scenario_what_is_no_container_is_refused() {
    prepare_podman
    expect_complaint 2 'no such container' label podman:missing service live
    expect_complaint 2 'write podman:NAME' label podman:--help service live
    expect_complaint 2 NAMESPACE/ID label containerd:web service live
    expect_count 0 status
}
