# shellcheck shell=bash
# kernel: oldest
# Taking agentmon out of a host.

# kernel: matrix
scenario_uninstalling_releases_every_agent_and_only_purge_loses_the_record() {
    usual_policy
    start_agent coder leashed
    trip coder
    new_cgroup paused
    local paused=$CGROUP
    agentmon label "$paused" --policy "$POLICY" --workspace "$WORKSPACE-other" --name paused
    echo 1 >"$paused/cgroup.freeze"
    new_cgroup
    start_process service "$CGROUP"
    label "$CGROUP" service live

    expect_complaint 1 'a daemon is running' agentmon uninstall
    expect EPERM coder connect "$MODEL" 80
    expect_exit 0 agentmon lockdown "$WORKSPACE" --freeze
    eventually file_has "$CGROUP/cgroup.events" 'frozen 1'
    stop_daemon
    expect_complaint 1 'needs root' as_nobody agentmon uninstall
    expect_exit 0 bpftool link show
    expect_in "$OUT" cgroup "$(has_bpf_lsm && echo lsm || echo modify_return)"

    expect_exit 0 agentmon uninstall
    expect ok coder connect "$STRANGER" 80
    expect ok service connect "$STRANGER" 80
    expect_exit 0 bpftool link show
    expect_equal 'attached programs' '' "$OUT"
    expect_equal 'what its owner paused' 1 "$(<"$paused/cgroup.freeze")"
    expect_exit 2 ls -d "$PINS" /sys/fs/cgroup/agentmon* /run/agentmon
    expect_equal 'left behind' '' "$OUT"
    expect_exit 0 agentmon log verify

    # Damage is reported, and is no reason to keep the state.
    echo damaged >"$STATE/state.db"
    expect_exit 1 agentmon uninstall --purge
    expect_in "$ERR" 'state.db is damaged' 'stay frozen'
    [[ ! -e $STATE ]]
    expect_exit 0 agentmon uninstall --purge
}
