# shellcheck shell=bash
# kernel: oldest
# guest: --systemd --with podman --with runc --with crun
# What the kernel does for pods, without a kubelet: the gate, the pause program, and the files of a secret volume.

# shellcheck source=tests/scenarios/lib/services.sh
source "$CHECKOUT/tests/scenarios/lib/services.sh"

readonly GATE=$CHECKOUT/build/agentmon-gate

# Every copy is the gate, which is static, and ends at once in an agent.
prepare_helpers() {
    # shellcheck disable=SC2119
    prepare_workload
    cp -a "$IMAGE" rootfs
    mkdir -p "rootfs$BOX"
    local copy
    for copy in agentmon-gate pause other srv/pause; do cp "$GATE" "rootfs/$copy"; done
    new_cgroup
    label "$CGROUP" service leashed
}

# run_container true|false ARGUMENTS-AS-JSON [MOUNT]: the first says whether its root is read-only.
run_container() {
    cat >config.json <<END
{"ociVersion": "1.0.2", "root": {"path": "rootfs", "readonly": $1},
 "process": {"args": [$2], "cwd": "/", "env": ["SHELL=/usr/bin/bash"], "user": {"uid": 0, "gid": 0}},
 "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
            {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"}${3:+, $3}],
 "linux": {"cgroupsPath": "/${CGROUP##*/}", "namespaces": [{"type": "pid"}, {"type": "mount"}]}}
END
    runc run "$WORKSPACE" </dev/null
}

scenario_the_gate_waits_and_says_why_until_it_is_an_agent() {
    usual_policy
    new_cgroup
    "$GATE" 2>why &
    local gate=$!
    echo $gate >"$CGROUP/cgroup.procs"
    eventually file_has why 'this pod is no agent yet'
    label "$CGROUP" service leashed
    wait $gate
}

scenario_only_a_runtime_starts_the_gate_and_the_pause_program_without_a_rule() {
    prepare_helpers
    expect_exit 0 run_container true '"/agentmon-gate"'
    expect_exit 0 run_container true '"/pause"'
    expect_decisions 2 action=exec verdict=allow

    expect_exit 1 run_container false '"/pause"'
    expect_exit 1 run_container true '"/other"'
    expect_exit 1 run_container true '"/srv/pause"'
    expect_exit 1 run_container true '"/pause"' \
        "{\"destination\": \"/pause\", \"type\": \"bind\", \"source\": \"$GATE\", \"options\": [\"bind\", \"ro\"]}"
    expect_decisions 4 action=exec verdict=deny
    expect_tier service leashed

    expect_exit 126 run_container true '"/usr/bin/bash", "-c", "/pause"'
    expect_tier service practice
}

scenario_a_file_of_a_secret_volume_keeps_its_rules_when_the_volume_is_updated() {
    local stamp
    mkdir volume
    ln -s ..data/{token,key} volume
    policy "practice: {$PUPPET_NEEDS, read: [$HERE/volume/token]}"
    start_agent coder practice
    for stamp in ..2026_03_01_09_30_00.123456789 ..2026_03_01_10_30_00.42; do
        mkdir "volume/$stamp"
        touch "volume/$stamp"/{token,key}
        ln -sfn $stamp volume/..data
        expect ok coder read "$HERE/volume/token"
        expect EACCES coder read "$HERE/volume/key"
    done
}
