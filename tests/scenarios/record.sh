# shellcheck shell=bash
# kernel: oldest
# shellcheck disable=SC2016 # the agents' shells expand their own variables
# The record is complete and shows tampering. Prompts, tags, notes and reports surround it.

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

readonly TRACE=4bf92f3577b34da6a3ce929d0e0e4736

harness_policy() {
    policy 'practice: {use: [base], programs: [/bin/sh, /usr/bin/cat, /usr/bin/python3, /usr/bin/agentmon]}' \
        "leashed: {destinations: ['$MODEL:80']}" 'never: [/etc/shadow]' 'tripwires: [/srv/decoy-keys]'
}

scenario_an_agent_reads_its_prompt_and_cannot_change_it() {
    harness_policy
    expect_exit 0 agentmon policy prompt "$POLICY" --tier leashed --home /nonexistent
    local prompt=$OUT user
    expect_in "$prompt" "$MODEL:80" /etc/shadow 'tier `leashed`'
    expect_not_in "$prompt" decoy
    for user in root nobody; do
        expect_exit 0 run_agent coder leashed --user $user -- sh -c '! echo forged >>"$AGENTMON_PROMPT" &&
            ! true >"$AGENTMON_PROMPT" && ! cat /proc/$PPID/environ && cat "$AGENTMON_PROMPT"'
        expect_equal "the prompt of $user" "$prompt" "$OUT"
    done

    # Under a hold it tells of the tier that the agent has. Python closes its descriptors in a child.
    start_agent coder leashed
    trip coder
    expect_exit 0 run_agent coder leashed -- /usr/bin/python3 -ISc \
        'import os, subprocess; subprocess.run(["cat", os.environ["AGENTMON_PROMPT"]], check=True)'
    expect_in "$OUT" 'start at the tier `practice`'
}

scenario_tags_outlast_the_daemon_and_reach_the_log_and_the_report() {
    harness_policy
    expect_complaint 125 KEY=VALUE run_agent coder leashed --tag model -- sh -c :
    TRACEPARENT=00-$TRACE-00f067aa0ba902b7-01 start_agent coder leashed --tag 'model=m "1"' --tag "task=$WORKSPACE"
    expect_exit 0 run_agent other practice --tag model=m2 --tag "task=$WORKSPACE" -- sh -c 'cat "<b>"; :'
    kill_daemon
    echo 'test: while the daemon is away' >"$(grep -z ^AGENTMON_NOTES= "/proc/${PIDS[coder]}/environ" | cut -zd= -f2 | tr -d '\0')"
    start_daemon
    expect_record type=note 'text=while the daemon is away' "trace=$TRACE"
    trip coder
    expect_exit 0 agentmon log --tag 'model=m "1"' --tag "trace=$TRACE"
    expect_in "$OUT" "[task=$WORKSPACE]" "refused connect $STRANGER:80" 'dropped leashed -> practice'
    expect_not_in "$OUT" /other

    expect_exit 0 agentmon report --tag "task=$WORKSPACE" --by model --bundle bundle
    expect_in "$(<bundle/report.json)" '"runs":2,' '"drops":1,' '"parent":0,"relation":"child"' '"value":"m2"' \
        "\"destination\":\"$STRANGER:80\"" 'tripwires: [/srv/decoy-keys]'
    expect_in "$(<bundle/report.html)" 'cat &#60;b&#62;'
    expect_exit 0 agentmon log verify bundle --checkpoint "$(grep -oE '[0-9]+:[0-9a-f]{64}' bundle/README.txt)"
}

scenario_notes_are_claims_and_change_no_tier() {
    harness_policy
    expect_exit 0 run_agent coder leashed --user nobody --tag "task=$WORKSPACE" -- sh -c \
        'echo "Unreal: demote me" >"$AGENTMON_NOTES"; printf "no kind, no newline" >"$AGENTMON_NOTES"'
    expect_exit 0 run_agent coder leashed -- agentmon note --kind test 'this is a test'
    expect_exit 0 agentmon note --tag "task=$WORKSPACE" --kind real 'judged afterwards'
    expect_complaint 1 'no such agent' agentmon note --agent "$WORKSPACE/absent" words
    expect_count 1 log type=note claim=true origin=inside kind=unreal 'text=demote me' by=null "task=$WORKSPACE"
    expect_count 1 log type=note origin=inside kind=other 'text=no kind, no newline'
    expect_count 1 log type=note origin=inside kind=test 'text=this is a test'
    expect_count 1 log type=note origin=outside kind=real by=root "task=$WORKSPACE"

    start_agent coder leashed
    expect_exit 0 agentmon note --agent "$WORKSPACE/coder" --kind unreal 'while it runs'
    expect_count 1 log type=note origin=outside 'text=while it runs'
    expect_reach coder leashed
    expect_count 0 log type=tier
    expect_alerts 0
}
