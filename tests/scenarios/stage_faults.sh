# shellcheck shell=bash
# shellcheck disable=SC2016 # the agents' shells expand their own variables
# only when named
# slow
# Stages under conflicts, crashes, full disks and agents that are root.
# shellcheck source=tests/scenarios/lib/stage.sh
source "$CHECKOUT/tests/scenarios/lib/stage.sh"

scenario_random_edits_are_committed_on_ext4_too() {
    mount_disk disk
    cd disk || exit
    trials edits 21 60
}

scenario_a_commit_killed_at_any_step_is_resumed_or_undone() {
    cd "$STAGES" || exit
    trials crash 1 1
    trials undo 2 2
}

scenario_at_no_step_is_a_planted_link_followed_or_a_write_lost() {
    cd "$STAGES" || exit
    trials links 2 2
    trials writes 5 5
}

scenario_a_conflict_changes_nothing_until_a_person_overwrites() {
    mkdir docs
    echo first | tee shared mine >docs/manual
    hand_over
    work_policy shell
    staged 'echo agent >shared; echo agent >new; echo agent >docs/more; echo agent >harmless'
    echo person | tee shared new >mine
    mv docs "$HERE/outside"
    ln -s "$HERE/outside" docs
    chmod 711 .
    local before
    before=$(snapshot)

    expect_exit 1 agentmon stage commit coder
    expect_in "$ERR" 'shared: changed meanwhile' 'new: created meanwhile' 'docs/more: its directory was' '3 conflicts'
    expect_equal 'the real directory' "$before" "$(snapshot)"
    expect_exit 0 agentmon stage diff coder --json
    expect_equal conflicts 'docs/more new shared' \
        "$(python3 -IS -c 'import json, sys; print(*(c["path"] for c in map(json.loads, sys.stdin) if c["conflict"]))' <<<"$OUT")"

    expect_exit 0 agentmon stage commit coder --overwrite
    expect_equal contents $'agent\nagent\nagent\nperson' "$(cat shared new docs/more mine)"
    expect_equal outside manual "$(ls "$HERE/outside")"
    expect_equal "the person's mode" 711 "$(stat -c %a .)"
    expect_record type=stage event=commit overwrite=true
}

scenario_root_leaves_no_privilege_behind() {
    mount_disk disk
    cd disk || exit
    echo kept >file
    policy 'practice: {programs: [/], write: [/]}'
    local by_handle='import ctypes, os
libc, handle = ctypes.CDLL(None, use_errno=True), ctypes.create_string_buffer(b"\x80", 136)
libc.name_to_handle_at(-100, b"/dev/null", handle, ctypes.byref(ctypes.c_int()), 0)
print(libc.open_by_handle_at(os.open("/dev", 0), handle, 0) >= 0)'
    expect_exit 0 python3 -IS -c "$by_handle"
    expect_equal 'opened by handle, outside an agent' True "$OUT"
    expect_exit 0 run_agent root practice --stage -- python3 -IS -c "$by_handle"'
os.mkdir("directory")
os.close(os.open("program", os.O_CREAT))
os.chmod("program", 0o6755)
os.setxattr("program", "security.capability", b"\1\0\0\2\x80" + bytes(15))
os.mknod("socket", 0o140600)
for forgery in lambda: os.mknod("device", 0o20600, os.makedev(1, 3)), lambda: os.setxattr("directory", "trusted.overlay.redirect", b"/lost+found"):
    try: forgery()
    except PermissionError: print("refused")'
    expect_equal 'by handle, a device and a mark' $'False\nrefused\nrefused' "$OUT"
    expect_exit 0 agentmon stage commit root
    expect_in "$ERR" 'skipped socket'
    expect_equal entries 'directory file lost+found program' "$(echo *)"
    expect_equal program '0o100755 []' "$(python3 -IS -c 'import os; print(oct(os.stat("program").st_mode), os.listxattr("program"))')"
}

scenario_a_commit_that_fails_halfway_is_finished_later() {
    mount_disk disk
    cd disk || exit
    mkdir locked
    hand_over
    work_policy shell
    staged 'echo one >early; echo two >locked/late'
    chattr +i locked
    expect_exit 1 agentmon stage commit coder
    expect_in "$ERR" 'locked/late: Operation not permitted' 'not finished'
    expect_exit 0 agentmon stage list --json
    expect_in "$OUT" '"state":"interrupted"'
    expect_complaint 1 'too far' agentmon stage discard coder
    chattr -i locked
    stop_daemon
    expect_complaint 1 'half committed' agentmon uninstall --purge
    expect_exit 1 agentmon stage commit coder
    [[ ! -e locked/late ]]

    start_daemon
    expect_exit 0 agentmon stage commit coder
    expect_equal entries $'early\nlocked\nlost+found' "$(ls -A)"
    expect_equal contents two "$(<locked/late)"
    expect_record type=stage event=resume
    expect_record type=stage event=committed
}

scenario_a_full_disk_loses_nothing() {
    mount_disk disk
    cd disk || exit
    hand_over
    work_policy shell
    staged 'echo small >a; ! cat /dev/zero >large'
    expect_in "$ERR" 'No space left'
    expect_exit 1 agentmon stage commit coder
    expect_in "$ERR" 'No space left' 'the stage is kept'
    expect_equal entries lost+found "$(ls -A)"
    expect_exit 0 agentmon stage discard coder
    expect_equal stages '' "$(ls "$STAGES")"
}

scenario_a_stage_is_in_use_while_its_agent_has_a_process() {
    hand_over
    work_policy shell
    staged 'echo first >file; sleep 600 >/dev/null 2>&1 &'
    expect_complaint 1 'still runs' agentmon stage discard coder
    remove_agents
    find_stage
    staged 'echo second >file'
    expect_complaint 2 'several stages' agentmon stage commit coder
    expect_exit 0 agentmon stage commit "$STAGE_ID"
    expect_exit 1 agentmon stage commit coder
    expect_equal contents first "$(<file)"
}

scenario_what_cannot_be_staged_is_refused_and_leaves_no_stage() {
    hand_over
    work_policy shell
    mkdir inner
    mount -t tmpfs inner inner
    expect_complaint 125 'inner is another mount' run_agent coder leashed --stage -- true
    umount inner
    (cd /var && expect_complaint 125 'its own files' run_agent coder leashed --stage -- true)
    expect_complaint 125 nonsense run_agent coder nonsense --stage -- true
    expect_complaint 1 'no stage is named' agentmon stage diff ../record
    expect_equal stages '' "$(ls "$STAGES")"
    staged true
    expect_exit 0 agentmon stage diff coder
    expect_equal diff 'No changes.' "$OUT"
}

scenario_uninstalling_keeps_stages_unless_it_purges() {
    hand_over
    work_policy shell
    staged 'echo work >file'
    find_stage
    stop_daemon
    expect_exit 0 agentmon uninstall
    expect_in "$OUT" "The stage $STAGE_ID of $PWD stays"
    expect_exit 0 agentmon stage diff coder
    expect_in "$OUT" +work
    expect_exit 0 agentmon uninstall --purge
    expect_in "$OUT" "The stage $STAGE_ID of $PWD is discarded"
    expect_equal 'left behind' '' "$(find . "$STAGES" -mindepth 1)"
}
