# shellcheck shell=bash
# shellcheck disable=SC2016 # the agents' shells expand their own variables
# What surrounds a run: its prompt, its tags, its notes, and the report on it.
# kernel: 6.12

readonly TRACE=4bf92f3577b34da6a3ce929d0e0e4736

before_each() {
    ensure_daemon
    policy 'practice: {use: [base], programs: [/bin/sh, /usr/bin/cat, /usr/bin/python3, /usr/bin/agentmon]}' \
        "leashed: {destinations: ['$MODEL:80']}" 'never: [/etc/shadow]' 'tripwires: [/srv/decoy-keys]'
}

scenario_an_agent_reads_its_prompt_and_cannot_change_it() {
    expect_exit 0 agentmon policy prompt "$POLICY" --tier leashed --home /nonexistent
    local prompt=$OUT user
    expect_in "$prompt" "$MODEL:80" /etc/shadow 'tier `leashed`'
    expect_not_in "$prompt" decoy
    for user in nobody root; do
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

scenario_tags_outlast_the_daemon_and_find_their_lines() {
    expect_complaint 125 KEY=VALUE run_agent coder leashed --tag model -- sh -c :
    TRACEPARENT=00-$TRACE-00f067aa0ba902b7-01 start_agent coder leashed --tag 'model=m "1"' --tag "task=$WORKSPACE"
    expect_exit 0 run_agent other practice --tag model=m2 --tag "task=$WORKSPACE" -- sh -c :
    kill_daemon
    start_daemon
    trip coder
    expect_exit 0 agentmon log --tag 'model=m "1"' --tag "trace=$TRACE"
    expect_in "$OUT" "[task=$WORKSPACE]" "refused connect $STRANGER:80" 'dropped leashed -> practice'
    expect_not_in "$OUT" /other
    expect_exit 0 agentmon log --tag "task=$WORKSPACE" --tag model
    expect_in "$OUT" /coder /other
}

scenario_notes_are_claims_and_change_no_tier() {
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
