# shellcheck shell=bash
# kernel: oldest
# An exec's record holds its arguments, but no secret among them.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

start_coder() {
    policy "practice: {use: [base], programs: [$ATTEMPT, /usr/bin/true, /bin/sh, $HERE]}"
    start_attempts coder practice
}

scenario_allowed_and_refused_programs_show_their_arguments() {
    start_coder
    expect ok coder exec /usr/bin/true 'two words' $'"\e'
    expect EACCES coder exec /usr/bin/uname -a
    expect ok coder exec_descriptor /usr/bin/true by-descriptor
    expect_record verdict=allow 'arguments=["/usr/bin/true","two words","\"\u001b"]'
    expect_record verdict=deny 'arguments=["/usr/bin/uname","-a"]'
    expect_record verdict=allow 'arguments=["/usr/bin/true","by-descriptor"]'
    expect_count 0 log argumentsCut=true
}

scenario_an_empty_argument_hides_no_other() {
    start_coder
    expect ok coder exec /usr/bin/true '' after
    expect_count 1 log 'arguments=["/usr/bin/true","","after"]'
}

scenario_a_script_has_the_arguments_and_its_interpreter_none() {
    printf '#!/bin/sh\n' >script
    chmod +x script
    start_coder
    expect ok coder exec ./script word
    expect_record "target=$HERE/script" 'arguments=["./script","word"]'
    expect_record target=/usr/bin/dash verdict=allow
    expect_not_in "${LINES_FOUND[0]}" arguments
}

scenario_secrets_reach_neither_the_record_nor_the_terminal() {
    start_coder
    secrets=(--password made-up-1 API_KEY=made-up-2 https://user:made-up-3@host.example/ -H 'Authorization: Bearer made-up-4')
    expect ok coder exec /usr/bin/true "${secrets[@]}" plain
    expect EACCES coder exec /usr/bin/uname "${secrets[@]}"
    expect_record target=/usr/bin/true verdict=allow
    expect_in "${LINES_FOUND[0]}" --password API_KEY= host.example '"plain"'
    expect_record target=/usr/bin/uname
    expect_not_in "$(cat "$RECORD"/*.jsonl .coder.stderr "$DAEMON_LOG")" made-up
}

scenario_arguments_past_4_kib_are_cut() {
    printf -v long 'word %.0s' {1..1000}
    start_coder
    expect ok coder exec /usr/bin/true first "$long" last
    expect_record target=/usr/bin/true argumentsCut=true
    expect_in "${LINES_FOUND[0]}" "\"first\",\"${long:0:4076}\"]"
}

scenario_a_setting_leaves_arguments_out() {
    stop_daemon
    start_daemon --no-arguments
    start_coder
    expect ok coder exec /usr/bin/true private-word
    expect_record target=/usr/bin/true
    expect_not_in "${LINES_FOUND[0]}" arguments
    stop_daemon
    start_daemon
    expect ok coder exec /usr/bin/true public-word
    expect_record 'arguments=["/usr/bin/true","public-word"]'
}
