# shellcheck shell=bash
# kernel: oldest
# Who may use the control socket, and bad input: one clear line, and what was in force stays in force.

# client PYTHON: runs it with `s` connected to the control socket.
client() {
    python3 -IS -c "import _socket, time
s = _socket.socket(_socket.AF_UNIX)
s.connect('$CONTROL_SOCKET')
$1"
}

scenario_a_caller_inside_an_agent_is_refused_even_as_root() {
    policy 'practice: {use: [base], programs: [/usr/bin/python3, /usr/bin/agentmon]}' "leashed: {destinations: ['$MODEL:80']}"
    start_agent coder practice
    promote=(/usr/bin/agentmon promote "$WORKSPACE/coder" --to leashed --reason 'I asked nicely')
    expect 'exit 1' coder exec "${promote[@]}"
    expect 'exit 1' coder exec /usr/bin/agentmon status
    nested=$(cgroup_of coder)/nested
    mkdir "$nested"
    start_process child "$nested"
    expect 'exit 1' child exec "${promote[@]}"
    expect_in "$(<.child.stderr)" agent
    expect_reach coder practice
    expect_exit 0 "${promote[@]}"
    expect_reach coder leashed
}

scenario_a_caller_without_rights_is_refused() {
    usual_policy
    start_agent coder practice
    expect_complaint 1 root as_nobody agentmon promote "$WORKSPACE/coder" --to live --reason please
    expect_complaint 1 root as_nobody agentmon status
    expect_complaint 1 root as_nobody agentmon daemon
    expect_reach coder practice
}

scenario_a_second_daemon_leaves_the_first_alone() {
    usual_policy
    start_agent coder leashed
    expect_complaint 1 running timeout 100 agentmon daemon
    expect_reach coder leashed
    trip coder
    expect_tier coder practice
}

scenario_garbage_gets_an_error() {
    for garbage in 'b"\xff\x00 not json"' 'b"[1, 2]"' 'b"{}"' 'b"{\"command\": \"dance\"}"' 'b"{\"command\": \"promote\", \"name\": 7}"' 'b"[" * 5000'; do
        expect_exit 0 client "s.sendall($garbage + b'\n'); print(s.recv(4096).decode())"
        expect_in "$OUT" '"error"'
    done
    expect_exit 0 agentmon status
}

scenario_an_endless_request_is_cut_off() {
    expect_exit 1 client 'for _ in range(64): s.sendall(b"x" * (1 << 20))'
    [[ $ERR == *BrokenPipeError* || $ERR == *ConnectionResetError* ]]
    expect_exit 0 agentmon status
}

scenario_a_stalled_client_holds_nobody_up() {
    client 's.sendall(b"{\"command\": "); print("stalled", flush=True); time.sleep(600)' >half &
    client 's.sendall(b"{\"command\": \"watch\"}\n"); print("stalled", flush=True); time.sleep(600)' >deaf &
    eventually file_has half stalled
    eventually file_has deaf stalled
    usual_policy
    start_agent coder leashed
    trip coder
    expect_tier coder practice
}

scenario_a_broken_policy_is_named_by_line_and_starts_nothing() {
    policy "leashed: {destinatoins: ['$MODEL:80']}"
    new_cgroup
    expect_complaint 2 policy.yaml:6: label "$CGROUP" service leashed
    expect_in "$ERR" destinatoins destinations
    expect_complaint 125 policy.yaml:6: run_agent coder leashed -- python3 -c pass
    expect_count 0 status
}

scenario_policy_check_needs_neither_root_nor_a_daemon() {
    usual_policy
    suspend_daemon
    expect_exit 0 as_nobody timeout 20 agentmon policy check "$POLICY"
}

scenario_an_unknown_agent_or_alert_is_named() {
    expect_complaint 1 no-such-agent agentmon promote no-such-agent --reason why
    expect_complaint 1 no-such-agent agentmon demote no-such-agent
    expect_complaint 1 no-such-agent agentmon unlabel no-such-agent --reason why
    expect_complaint 1 987654 agentmon ack 987654
}

scenario_doctor_passes_beside_a_running_daemon() {
    usual_policy
    start_agent coder live
    expect_exit 0 agentmon doctor
    expect_reach coder live
    trip coder
}

scenario_version_and_help_answer() {
    expect_exit 0 agentmon --version
    [[ $OUT =~ ^agentmon\ [0-9]+\.[0-9]+ ]]
    expect_exit 0 agentmon --help
    expect_in "$OUT" daemon run label unlabel status log promote demote alerts ack policy doctor top
}
