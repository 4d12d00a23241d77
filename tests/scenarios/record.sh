# shellcheck shell=bash
# kernel: 6.1
# The record is complete, and shows tampering.

# Leaves a copy of the record in copy/, the name of its last segment in SEGMENT, and that segment's length in LENGTH.
copy_record() {
    usual_policy
    start_agent coder leashed
    expect ok coder connect "$MODEL" 80
    trip coder
    catch_up
    suspend_daemon
    cp -r "$RECORD" copy
    resume_daemon
    local segments=(copy/*.jsonl)
    SEGMENT=${segments[-1]}
    LENGTH=$(wc -l <"$SEGMENT")
}

scenario_a_decision_says_who_did_what_and_why() {
    usual_policy
    start_agent coder live
    expect ok coder connect "$MODEL" 80
    trip coder
    expect_count 1 log v=1 type=decision node=guest workload=coder agent=coder tier=live "policy=policy-$WORKSPACE" \
        action=connect "target=$STRANGER:80" verdict=deny reason=unlisted-destination allowedAt=null count=1 \
        "pid=${PIDS[coder]}" "program=$(realpath /usr/bin/python3)"
    field time
    (($(date -d "$VALUE" +%s) > EPOCHSECONDS - 60 && $(date -d "$VALUE" +%s) <= EPOCHSECONDS))
    expect_count 1 log type=decision "target=$MODEL:80" verdict=allow
    expect_record type=agent agent=coder
}

scenario_repeats_fold_into_an_exact_count() {
    usual_policy
    start_agent coder live
    expect EPERM coder repeat 1000 connect "$STRANGER" 80
    expect ok coder repeat 50 connect "$MODEL" 80
    expect_decisions 50 "target=$MODEL:80"
    expect_decisions 1000 "target=$STRANGER:80"
    ((${#LINES_FOUND[@]} < 50))
}

scenario_every_line_is_json_and_links_to_the_last_whatever_an_agent_names() {
    usual_policy
    start_agent coder live
    touch $'quote"back\\slash\e[2J\xff'
    expect EACCES coder read $'quote"back\\slash\e[2J\xff'
    expect_exit 0 agentmon log --agent coder
    expect_in "$OUT" quote
    expect_not_in "$OUT" $'\e[2J'
    agentmon log --json | python3 -IS -c 'import hashlib, json, sys
lines = sys.stdin.buffer.readlines()
records = [json.loads(line.decode()) for line in lines]
for line, before, record in zip(lines, records, records[1:]):
    assert record["prev"] == hashlib.sha256(line).hexdigest() and record["seq"] == before["seq"] + 1, record
assert any("quote\"back\\slash" in record.get("target", "") for record in records)'
}

scenario_a_copy_verifies_with_no_daemon_and_no_root() {
    copy_record
    chmod -R a+rX copy
    stop_daemon
    expect_exit 0 as_nobody agentmon log verify copy
    expect_exit 0 agentmon log verify
}

scenario_verify_names_the_line_where_an_edit_breaks_the_chain() {
    copy_record
    sed -i "$((LENGTH - 2))s/\"time\":\"2/\"time\":\"1/" "$SEGMENT"
    expect_exit 1 agentmon log verify copy
    expect_in "$OUT$ERR" "${SEGMENT##*/}:$((LENGTH - 1))"
}

scenario_verify_names_the_line_after_a_removed_one() {
    copy_record
    sed -i "$((LENGTH - 2))d" "$SEGMENT"
    expect_exit 1 agentmon log verify copy
    expect_in "$OUT$ERR" "${SEGMENT##*/}:$((LENGTH - 2))"
}

scenario_log_filters_by_agent_verdict_and_time() {
    usual_policy
    start_agent "$WORKSPACE-ann" live
    start_agent "$WORKSPACE-bob" live
    expect ok "$WORKSPACE-ann" connect "$MODEL" 80
    trip "$WORKSPACE-ann"
    expect ok "$WORKSPACE-bob" connect "$MIRROR" 80
    expect_exit 0 agentmon log --agent "$WORKSPACE-ann" --since 1h
    expect_in "$OUT" "$MODEL:80" "$STRANGER:80"
    expect_not_in "$OUT" "$MIRROR"
    expect_exit 0 agentmon log --agent "$WORKSPACE-ann" --denied
    expect_in "$OUT" "$STRANGER:80"
    expect_not_in "$OUT" "$MODEL"
    expect_exit 0 agentmon log --agent "$WORKSPACE-ann" --since "$(date -u -d tomorrow +%FT%TZ)"
    expect_not_in "$OUT" "$STRANGER"
}

scenario_log_follows_new_decisions() {
    usual_policy
    start_agent "$WORKSPACE-ann" live
    expect ok "$WORKSPACE-ann" connect "$MODEL" 80
    agentmon log --follow --json --agent "$WORKSPACE-ann" >followed &
    eventually file_has followed "$MODEL:80"
    trip "$WORKSPACE-ann"
    eventually file_has followed "$STRANGER:80"
    expect_equal 'lines about the model' 1 "$(grep -c "$MODEL:80" followed)"
}
