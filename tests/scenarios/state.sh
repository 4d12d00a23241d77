# shellcheck shell=bash
# kernel: newest
# A store that is old or missing, and files and pins that go from under the daemon.
# shellcheck source=tests/scenarios/lib/state.sh
source "$CHECKOUT/tests/scenarios/lib/state.sh"

scenario_an_older_store_hides_and_widens_no_agent() {
    reading_policy old new
    start_agent early leashed
    agentmon backup backup
    start_agent later leashed
    start_agent fallen leashed
    trip fallen
    stop fallen
    reading_policy new
    agentmon policy apply "$POLICY"
    expect_no_host_alert
    restart_with cp backup/state.db "$STORE"
    expect_host_alert 'the store was out of date'

    reading_policy old
    start_agent newest live
    for name in early later; do
        expect_tier $name leashed
        expect EACCES $name read "$HERE/old"
        expect ok $name read "$HERE/new"
        expect_reach $name leashed
    done
    expect_count 1 status kind=hold name=fallen tier=practice
    expect_exit 0 agentmon policy apply "$POLICY" --reason test
    expect_in "$OUT" 'early is under it now' 'later does not switch'
    expect EACCES later read "$HERE/old"
}

scenario_an_older_store_loses_no_policy_of_a_name_that_was_used_again() {
    reading_policy old
    start_agent coder leashed
    agentmon backup backup
    stop coder
    reading_policy new
    new_cgroup
    label "$CGROUP" coder leashed
    start_process service "$CGROUP"
    restart_with cp backup/state.db "$STORE"
    expect_not_in "$(agentmon alerts --json)" unwatched
    expect_count 1 log type=agent event=end
    restart_with remove_pins
    expect ok service read "$HERE/new"
    expect EACCES service read "$HERE/old"
}

scenario_after_a_reboot_an_older_store_gives_a_label_the_latest_policy() {
    reading_policy old new
    new_cgroup
    label "$CGROUP" service leashed
    agentmon backup backup
    reading_policy new
    agentmon policy apply "$POLICY"
    kill_daemon
    remove_pins
    cp backup/state.db "$STORE"
    start_daemon
    start_process service "$CGROUP"
    expect ok service read "$HERE/new"
    expect EACCES service read "$HERE/old"
}

scenario_a_missing_store_is_rebuilt_from_the_kernel_and_the_record() {
    reading_policy new
    for name in coder fallen forgiven; do start_agent $name leashed; done
    new_cgroup
    label "$CGROUP" service live
    rmdir "$CGROUP"
    for name in fallen forgiven; do trip $name && stop $name; done
    agentmon promote "$WORKSPACE/forgiven" --reason test
    agentmon lockdown other --reason breach
    restart_with remove_store
    expect_host_alert 'the store was missing'
    expect_count 1 status kind=hold
    expect_count 1 status kind=hold name=fallen tier=practice granted=leashed
    expect_in "$(agentmon status)" 'LOCKDOWN of other by root: breach'

    mkdir "$CGROUP"
    start_process service "$CGROUP"
    expect_reach service live
    expect EACCES service read "$HERE/old"
    expect_reach coder leashed
    agentmon lockdown --all
    for name in coder service; do expect_reach $name practice; done
    # What was rebuilt is stored.
    restart_with true
    agentmon lockdown --lift --all --reason test
    expect_tier coder leashed
    expect_tier service live
}

scenario_removed_pins_free_nobody_and_come_back() {
    reading_policy new
    start_agent coder leashed
    # A daemon that finds its programs attached has not attached them itself.
    restart_with true
    suspend_daemon
    remove_pins
    pause 2
    expect EACCES coder read "$HERE/old"
    resume_daemon
    expect_host_alert "agentmon's pins were removed"
    kill_daemon
    pause 2
    expect EACCES coder read "$HERE/old"
    expect_reach coder leashed
}

is_refused_the_mirror() {
    tell coder connect "$MIRROR" 80
    hear coder
    [[ $ANSWER == EPERM ]]
}

detach_network_programs() {
    local name
    for name in net_connect4 net_egress net_ingress; do bpftool link detach pinned "$PINS"/v*/links-*/$name; done
}

scenario_a_detached_program_is_attached_again() {
    policy "live: {destinations: ['$MODEL:80']}"
    start_agent coder live
    suspend_daemon
    detach_network_programs
    expect ok coder connect "$MIRROR" 80
    resume_daemon
    expect_host_alert 'a network program was detached'
    eventually is_refused_the_mirror
    restart_with detach_network_programs
    expect EPERM coder connect "$MIRROR" 80
    expect ok coder connect "$MODEL" 80
}

scenario_a_store_that_goes_from_under_the_daemon_loses_nothing() {
    usual_policy
    agentmon backup backup
    for mishap in deleted replaced; do
        if [[ $mishap == deleted ]]; then rm "$STORE"; else cp backup/state.db "$STORE"; fi
        start_agent $mishap leashed
        trip $mishap
        stop $mishap
    done
    expect_host_alert 'the store was removed or changed'
    # Without the record, only the store can bring the holds back.
    restart_with rm -r "$RECORD"
    expect_count 2 status kind=hold tier=practice
    expect_alerts 1 count=2
}

scenario_deleting_the_runtime_directory_lets_no_second_daemon_start() {
    suspend_daemon
    rm -r /run/agentmon
    expect_complaint 1 'already running' agentmon daemon
    resume_daemon
    expect_host_alert 'the control socket was removed'
    expect_exit 0 agentmon log verify
    policy "live: {read: [/run], destinations: ['$MODEL:80']}"
    start_agent coder live
    expect EACCES coder read /run/agentmon/daemon.lock
}

scenario_the_record_goes_on_after_rotation_and_deletion() {
    usual_policy
    start_agent coder leashed
    segment=$(open_segment)
    mv "$segment" rotated
    expect_host_alert 'the record was moved or deleted'
    expect_exit 0 agentmon log verify
    : >"$segment"
    expect_reach coder leashed
    expect_host_alert 'the record was cut, changed or deleted'
    [[ ! -s $segment ]] || fail 'it wrote on behind the cut'
    rm -rf "$RECORD" || true
    eventually is_green
    expect ok coder connect "$MODEL" 80
    expect_record action=connect verdict=allow
}

scenario_what_cannot_be_mended_stops_new_agents_and_fails_status_and_doctor() {
    usual_policy
    start_agent coder leashed
    suspend_daemon
    remove_pins
    mount --bind -o ro /sys/fs/bpf /sys/fs/bpf
    trap 'umount /sys/fs/bpf' EXIT
    resume_daemon
    expect_exit 1 agentmon status
    expect_in "$OUT" 'NOT READY: the daemon cannot put back its programs'
    expect_exit 125 run_agent second leashed -- "${PUPPET[@]}"
    expect_in "$ERR" 'this host is not ready'
    expect_in "$(curl -s http://127.0.0.1:9477/readyz)" 'self-check: '
    expect_in "$(agentmon alerts --json)" 'do not stop the daemon'
    expect_exit 1 agentmon doctor
    expect_in "$OUT" 'The daemon is running, but'
    expect EACCES coder read "$HERE/old"
    trap - EXIT
    umount /sys/fs/bpf
    eventually is_green
    start_agent second leashed

    suspend_daemon
    remove_pins
    mount --bind -o ro /sys/fs/bpf /sys/fs/bpf
    trap 'umount /sys/fs/bpf' EXIT
    resume_daemon
    stop_daemon
    expect_in "$(<"$DAEMON_LOG")" 'AGENTS ARE NOT CONFINED'
}

# What a reboot leaves.
reboot_machine() {
    remove_agents
    remove_pins
    start_daemon
}

scenario_a_drop_while_no_daemon_runs_outlasts_a_reboot() {
    usual_policy
    start_agent fallen leashed
    start_agent sound leashed
    start_agent unseen leashed
    kill_daemon
    trip fallen
    eventually compgen -G "$STATE/drops/*"
    stop sound
    # A power cut gives `run` no time.
    pkill -KILL -f 'agentmon run'
    reboot_machine
    expect_count 1 status kind=hold
    expect_count 1 status kind=hold name=fallen tier=practice
    expect_host_alert 'agents ran unwatched'
    expect_in "$SEEN" "while 1 ran: $WORKSPACE/unseen."
}

scenario_an_ordinary_reboot_raises_no_alert() {
    usual_policy
    start_agent coder leashed
    printf '%s\n' '#!/bin/sh' 'echo stopping' >/usr/sbin/systemctl
    chmod +x /usr/sbin/systemctl
    mkdir -p /run/systemd/system
    stop_daemon
    rm -r /usr/sbin/systemctl /run/systemd/system
    pkill -KILL -f 'agentmon run'
    reboot_machine
    expect_no_host_alert
}

scenario_a_bad_config_at_the_start_gives_way_to_the_last_good_one() {
    usual_policy
    new_cgroup
    label "$CGROUP" service leashed
    mkdir -p "${CONFIG%/*}"
    echo 'metrics: {listen: 127.0.0.1:9999}' >"$CONFIG"
    restart_with true
    expect_no_host_alert
    echo 'swarm: {agents: few}' >"$CONFIG"
    restart_with true
    expect_host_alert 'the config is not valid'
    expect_in "$SEEN" "not 'few'" 'the last good one'
    expect_equal readiness ok "$(curl -s http://127.0.0.1:9999/readyz)"
    expect_count 1 status name=service
    restart_with truncate --size 0 "$CONFIG"
    expect_equal 'readiness with an empty file' ok "$(curl -s http://127.0.0.1:9999/readyz)"
    echo 'swarm: [' >"$CONFIG"
    restart_with remove_store
    expect_equal 'readiness without the store' ok "$(curl -s http://127.0.0.1:9999/readyz)"
    restart_with rm "$STATE/config.last-good"
    expect_in "$(curl -s http://127.0.0.1:9477/readyz)" 'config: '
    expect_count 1 status name=service
}

# As docs/state.md has it.
restore_backup() {
    rm -r "$STATE"
    mkdir -m 750 "$STATE"
    cp -a backup/. "$STATE"
}

scenario_a_backup_under_load_restores_holds_labels_and_the_record() {
    usual_policy
    start_agent fallen leashed
    start_agent busy live
    new_cgroup
    label "$CGROUP" service leashed
    agentmon policy apply "$POLICY"
    trip fallen
    stop fallen
    tell busy repeat-until "$HERE/done" connect "$MODEL" 80
    expect_exit 0 agentmon backup backup/
    touch "$HERE/done"
    hear busy
    stop busy
    expect_equal mode 700 "$(stat -c %a backup)"
    expect_complaint 2 'new or empty' agentmon backup backup
    expect_exit 0 agentmon log verify backup/record
    expect_no_host_alert

    agentmon unlabel "$CGROUP" --reason test
    agentmon promote "$WORKSPACE/fallen" --reason test
    restart_with restore_backup
    expect_count 1 status kind=hold name=fallen
    expect_count 1 status name=service tier=leashed
    expect_alerts 1
    expect_exit 0 agentmon log verify
    # An applied policy serves `label` by its name.
    new_cgroup second
    agentmon label "$CGROUP" --policy "policy-$WORKSPACE" --workspace "$WORKSPACE" --name second
    expect_count 1 status name=second "policy=policy-$WORKSPACE"
}

scenario_a_few_random_mishaps() {
    play_mishaps 3 15
}
