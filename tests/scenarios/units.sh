# shellcheck shell=bash
# kernel: oldest
# guest: --systemd --with podman --with runc --with crun
# Labelling the units of systemd as PID 1.

# shellcheck source=tests/scenarios/lib/services.sh
source "$CHECKOUT/tests/scenarios/lib/services.sh"

# write_unit NAME [SETTING...]
write_unit() {
    mkdir -p /run/systemd/system
    printf '%s\n' '[Service]' "ExecStart=/usr/bin/bash $WORKLOAD $BOX" Environment=SHELL=/usr/bin/bash \
        StandardOutput=null KillSignal=SIGKILL "${@:2}" >"/run/systemd/system/$1"
    systemctl daemon-reload
}

scenario_a_running_unit_is_adopted_and_bound_again_at_each_restart() {
    prepare_workload
    write_unit coder.service
    systemctl start coder.service
    expect_start ok
    expect_exit 0 label coder.service service leashed
    expect_count 1 status source=coder.service cgroup=/system.slice/coder.service state=running
    expect_reach service leashed
    suspend_daemon
    trip service
    systemctl restart coder.service
    expect_start EACCES
    expect_reach service practice
    resume_daemon
    expect_exit 0 agentmon unlabel coder.service --reason retired
    expect ok service read /etc/forbidden
    systemctl stop coder.service
}

scenario_a_sandboxed_unit_is_labelled_before_it_ever_ran_and_its_set_up_is_silent() {
    prepare_workload
    write_unit tidy-agent@.service User=nobody ProtectSystem=strict "ReadWritePaths=$BOX" PrivateDevices=yes \
        ProtectHome=yes ProtectKernelTunables=yes ProtectControlGroups=yes NoNewPrivileges=yes PrivateIPC=yes \
        RuntimeDirectory=tidy SystemCallFilter=@system-service CapabilityBoundingSet= Nice=-1 LimitNOFILE=4096
    label tidy-agent@one.service service leashed
    expect_count 1 status state=waiting
    systemctl start tidy-agent@one.service
    expect_start EACCES
    expect_silent_set_up 1
    expect_reach service leashed
    expect_tier service leashed
    systemctl stop tidy-agent@one.service
}

scenario_a_refused_first_program_is_no_signal_and_cannot_pose_as_systemd() {
    prepare_workload
    cp /usr/bin/true "$BOX/systemd-executor"
    ln -s /usr/lib/systemd/systemd "$BOX/link"
    write_unit poser.service "ExecStartPre=-$BOX/systemd-executor" "ExecStartPre=-$BOX/link --version"
    label poser.service service leashed
    systemctl start poser.service
    expect_start EACCES
    expect_decisions 1 action=exec verdict=deny "target=$BOX/systemd-executor"
    expect_decisions 1 action=exec verdict=deny target=/usr/lib/systemd/systemd
    expect_reach service leashed
    expect EACCES service exec /usr/bin/false
    expect_tier service practice
    systemctl stop poser.service
}

scenario_limits_come_back_after_systemd_resets_them() {
    local cgroup=/sys/fs/cgroup/system.slice/small.service
    prepare_workload 'resources: {memory: 64Mi, processes: 50}'
    write_unit small.service TasksMax=20
    label small.service service leashed
    systemctl start small.service
    expect_start EACCES
    eventually file_has $cgroup/memory.max 67108864
    systemctl set-property --runtime small.service MemoryMax=1G
    eventually file_has $cgroup/memory.max 67108864
    expect_equal "the unit's own, tighter limit" 20 "$(<$cgroup/pids.max)"
    systemctl stop small.service
}

scenario_what_is_no_unit_or_holds_the_daemon_is_refused() {
    usual_policy
    expect_complaint 2 'missing.service (not-found)' label missing.service service live
    expect_complaint 2 'holds the daemon' label rig.service service live
    expect_complaint 2 "'*.service'" label '*.service' service live
    expect_count 0 status
}

scenario_the_shipped_unit_runs_the_daemon_and_starts_it_again() {
    local first
    prepare_workload
    stop_daemon
    mkdir -p /usr/local/bin
    ln -sf /usr/bin/agentmon /usr/local/bin/agentmon
    cp "$CHECKOUT/deploy/agentmon.service" /run/systemd/system
    write_unit watched.service '[Unit]' After=agentmon.service
    systemctl start agentmon.service
    label watched.service service leashed
    systemctl start watched.service
    expect_start EACCES

    first=$(systemctl show --value --property MainPID agentmon.service)
    kill -KILL "$first"
    trip service
    PATIENCE=120 eventually agentmon status
    expect_tier service practice
    systemctl stop agentmon.service
    expect_equal 'how it ended' success "$(systemctl show --value --property Result agentmon.service)"
    expect_reach service practice
    systemctl stop watched.service
}

scenario_a_unit_with_a_private_tmp_keeps_the_presets_rule_for_it() {
    prepare_workload
    touch /dev/shm/"$WORKSPACE"
    write_unit private.service PrivateTmp=yes
    expect_exit 0 label private.service service leashed
    expect_in "$OUT" "it sees the host's /dev/shm, /dev/pts,"
    suspend_daemon
    systemctl start private.service
    expect_start EACCES
    expect ok service read /tmp
    expect EACCES service read "/dev/shm/$WORKSPACE"
    resume_daemon
    systemctl stop private.service

    write_unit memory.service TemporaryFileSystem=/dev/shm
    expect_exit 0 label memory.service memory leashed
    expect_in "$OUT" "it sees the host's /tmp, /var/tmp, /dev/pts,"
}
