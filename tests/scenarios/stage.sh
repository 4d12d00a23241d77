# shellcheck shell=bash
# shellcheck disable=SC2016 # policies and the agents' shells expand their own variables
# kernel: newest
# `run --stage` and the `stage` commands. stage_faults.sh has the rest.
# shellcheck source=tests/scenarios/lib/stage.sh
source "$CHECKOUT/tests/scenarios/lib/stage.sh"

scenario_ordinary_work_waits_in_the_stage_until_a_person_commits() {
    mkdir src
    echo old >src/main.c
    echo draft >notes
    touch junk tool
    git init -q --template=
    hand_over
    local before
    before=$(snapshot)
    work_policy 'shell, git'
    staged 'mv src lib; sed -i s/draft/final/ notes; rm junk; chmod 4755 tool; ln -s /etc/passwd link; ln notes twin
        printf "\033[2J\n" >"$(printf "a\033b")"; git add -A; git commit -qm First'
    expect_in "$ERR" 'agentmon stage diff'
    expect_equal 'the real directory' "$before" "$(snapshot)"
    expect_count 0 log type=tier

    expect_exit 0 agentmon stage diff coder
    expect_in "$OUT" 'renamed   src/ -> lib/' 'deleted   junk' $'-draft\n+final' 'a\x1bb' '+\x1b[2J' \
        'tool  [mode 0644 -> 0755]  [set-id-dropped]' 'link  [link to /etc/passwd]  [leads-outside]'
    expect_not_in "$OUT" $'\033'
    expect_complaint 1 'need root' as_nobody agentmon stage commit coder
    expect_exit 0 agentmon stage commit coder --reason reviewed
    expect_equal files "$WORKER 755 1,$WORKER 644 2,$WORKER 644 1," "$(stat --printf '%U %a %h,' tool twin lib/main.c)"
    [[ ! -e src && ! -e junk && $(<notes) == final && -L link ]]
    expect_equal history First "$(git -c safe.directory="$PWD" log --format=%s)"
    expect_record type=stage event=commit agent=coder by=root reason=reviewed "directory=$PWD"
    field run
    expect_record type=agent event=start "run=$VALUE"
    expect_exit 0 agentmon stage list
    expect_equal list 'No stages.' "$OUT"
}

scenario_rules_hold_through_the_overlay_and_nothing_leads_round_it() {
    mkdir -p out/private out/sub docs "$HERE"/{alias,part}
    touch out/{file,private/key,decoy} docs/manual
    install /usr/bin/true out/listed
    install /usr/bin/true out/unlisted
    mount --bind . "$HERE/alias"
    mount --bind out/sub "$HERE/part"
    policy "practice: {use: [base], programs: [/usr/bin/python3, '$PWD/out/listed'], read: ['$PWD', /proc],
        write: ['$PWD/out', '$HERE/alias', '$HERE/part', /var/lib]}" "leashed: {destinations: ['$MODEL:80']}" \
        "never: ['$PWD/out/private/key']" "tripwires: ['$PWD/out/decoy']"
    local before
    before=$(snapshot)
    start_agent root live --stage
    find_stage

    expect ok root append out/file
    expect ok root read docs/manual
    expect EACCES root append docs/manual
    expect EACCES root remove docs/manual
    expect EACCES root read out/private/key
    expect EACCES root link out/private/key out/copy
    expect EXDEV root rename out/private out/public
    expect ok root exec out/listed
    expect EACCES root exec out/unlisted
    expect ok root create ../work/out/by-parent
    expect ok root create "$HERE/alias/by-alias"
    expect ok root create "$HERE/part/by-part"
    expect EACCES root create "/proc/$BASHPID/cwd/out/by-outsider"
    expect_complaint 1 'still runs' agentmon stage commit root
    expect_tier root live

    expect EACCES root read out/decoy
    expect EACCES root create "$STAGES/$STAGE_ID/upper/forged"
    expect_record guard=own-files signal=true
    expect_tier root practice
    stop root
    expect_exit 0 agentmon stage diff "$STAGE_ID" --names
    expect_in "$OUT" 'added     by-alias' 'added     out/by-parent' 'added     out/sub/by-part'
    expect_exit 0 agentmon stage discard root
    expect_equal 'the real directory' "$before" "$(snapshot)"
    [[ ! -e $STAGES/$STAGE_ID ]]
}

scenario_random_edits_are_committed_as_the_agent_saw_them() {
    cd "$STAGES" || exit
    trials edits 1 12
}

scenario_a_work_directory_below_tmp_is_staged_too() {
    mkdir -p "/tmp/$WORKSPACE/work"
    cd "/tmp/$WORKSPACE/work" || exit
    touch ../other
    policy
    start_agent coder practice --stage
    expect ok coder create "$PWD/staged"
    expect ENOENT coder read ../other
    stop coder
    [[ ! -e staged ]]
    expect_exit 0 agentmon stage commit coder
    [[ -e staged ]]
}
