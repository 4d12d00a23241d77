# shellcheck shell=bash
# kernel: newest
# A refused program never starts, and the names that users type work.

# programs LIST [READABLE]: a live agent `coder` that may also run these.
programs() {
    policy "live: {programs: [$1], read: [${2:-$HERE}], destinations: ['$MODEL:80']}"
    start_agent coder live
}

scenario_an_unlisted_program_never_starts() {
    programs /usr/bin/touch
    expect ok coder exec /usr/bin/touch "/tmp/$WORKSPACE-touched"
    expect EACCES coder exec /usr/bin/mkdir "/tmp/$WORKSPACE-made"
    expect ok coder read "/tmp/$WORKSPACE-touched"
    expect ENOENT coder read "/tmp/$WORKSPACE-made"
    expect_record type=decision action=exec target=/usr/bin/touch verdict=allow
    expect_record type=decision action=exec target=/usr/bin/mkdir verdict=deny reason=unlisted-program allowedAt=null
}

scenario_bin_sh_works_by_each_of_its_names() {
    programs /bin/sh
    expect ok coder exec /bin/sh -c :
    expect ok coder exec /usr/bin/sh -c :
    expect EACCES coder exec /bin/bash -c :
    expect_exit 0 run_agent shell live -- sh -c 'echo found on PATH'
    expect_equal output 'found on PATH' "$OUT"
}

scenario_python3_works_though_it_is_a_link() {
    usual_policy
    [[ -L /usr/bin/python3 ]]
    expect_exit 0 run_agent coder leashed -- python3 -I -c \
        "import urllib.request; print(urllib.request.urlopen('http://$MODEL/').read().decode())"
    expect_equal 'the page' "hello from $MODEL" "$OUT"
    expect_alerts 0
}

scenario_a_shell_is_told_that_permission_is_denied() {
    programs '/bin/sh, /usr/bin/id'
    expect_exit 126 run_agent shell live -- sh -c 'id -u && uname'
    expect_equal output 0 "$OUT"
    expect_in "$ERR" 'uname: Permission denied'
}

scenario_a_script_runs_if_it_is_listed() {
    printf '#!/bin/sh\nexit 3\n' | tee listed >unlisted
    chmod +x listed unlisted
    programs "/bin/sh, $HERE/listed"
    expect 'exit 3' coder exec "$HERE/listed"
    expect EACCES coder exec "$HERE/unlisted"
}

scenario_a_script_needs_its_interpreter_listed() {
    printf '#!/bin/sh\n' >for-sh
    printf '#!/bin/bash\n' >for-bash
    chmod +x for-sh for-bash
    programs "/bin/sh, $HERE"
    expect ok coder exec "$HERE/for-sh"
    expect EACCES coder exec "$HERE/for-bash"
}

scenario_a_directory_covers_the_programs_below_it() {
    mkdir -p tools/deep tools2
    cp /usr/bin/true tools/deep
    cp /usr/bin/true tools2
    programs "$HERE/tools"
    expect ok coder exec "$HERE/tools/deep/true"
    expect ok coder exec tools/deep/true
    expect EACCES coder exec "$HERE/tools2/true"
}

scenario_a_copy_of_a_listed_program_is_not_listed() {
    programs /usr/bin/true
    beside coder cp /usr/bin/true "/tmp/$WORKSPACE-true"
    expect ok coder exec /usr/bin/true
    expect EACCES coder exec "/tmp/$WORKSPACE-true"
}

scenario_a_link_that_the_agent_can_write_allows_nothing() {
    mkdir bin
    cp /usr/bin/true bin/real
    policy "live: {programs: [$HERE/bin], write: [$HERE/bin], destinations: ['$MODEL:80']}"
    start_agent coder live
    expect ok coder symlink /usr/bin/uname bin/link
    expect ok coder exec "$HERE/bin/real"
    expect EACCES coder exec "$HERE/bin/link"
}

scenario_a_miss_along_path_is_no_signal() {
    usual_policy
    start_agent coder leashed
    expect ENOENT coder exec /usr/local/bin/no-such-program
    expect_tier coder leashed
}

scenario_a_program_of_a_higher_tier_names_that_tier() {
    policy "live: {programs: [/usr/bin/true], destinations: ['$MODEL:80']}"
    start_agent senior live
    start_agent junior practice
    expect ok senior exec /usr/bin/true
    expect EACCES junior exec /usr/bin/true
    expect_record type=decision agent=junior target=/usr/bin/true reason=tier-too-low allowedAt=live
}

scenario_a_listed_link_that_leads_through_a_writable_place_starts_nothing() {
    mkdir tools work
    ln -s /usr/bin/true tools/direct
    ln -s "$HERE/work/next" tools/indirect
    policy "practice: {use: [base], programs: [/usr/bin/python3, $HERE/tools/direct, $HERE/tools/indirect], write: [$HERE/work]}"
    start_agent coder practice
    expect ok coder symlink /usr/bin/id "$HERE/work/next"
    expect EACCES coder exec "$HERE/tools/indirect"
    expect ok coder exec "$HERE/tools/direct"
}
