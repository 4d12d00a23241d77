# shellcheck shell=bash
# kernel: newest
# Ways to run code other than naming a program: the loader, descriptors, libraries and memory.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

readonly LIBRARY=/usr/lib/x86_64-linux-gnu/libz.so.1

# start_coder TIER PROGRAMS [LINE...]: an agent that may also write in work/.
start_coder() {
    mkdir -p work
    policy "practice: {use: [base], programs: [$ATTEMPT, $2], write: [$HERE/work]}" "leashed: {destinations: ['$MODEL:80']}" "${@:3}"
    start_attempts coder "$1"
}

scenario_the_loader_is_not_listed_by_implication() {
    start_coder live /usr/bin/true
    expect ok coder exec /usr/bin/true
    expect EACCES coder exec /usr/bin/ld.so /usr/bin/true
}

scenario_a_listed_loader_runs_only_listed_programs() {
    start_coder live /usr/bin
    cp /usr/bin/true work/copy
    cp /usr/bin/true work/copy.so
    expect ok coder exec /usr/bin/ld.so /usr/bin/true
    for program in /usr/sbin/nologin work/copy work/copy.so; do
        expect 'exit 127' coder exec /usr/bin/ld.so $program
    done
    expect_record action=exec target=/usr/sbin/nologin reason=unlisted-program
    expect_record action=exec "target=$HERE/work/copy.so" reason=unlisted-library
}

scenario_a_descriptor_is_judged_by_its_file() {
    start_coder live /usr/bin/true
    expect ok coder exec_descriptor /usr/bin/true
    expect EACCES coder exec_descriptor /usr/bin/uname
}

scenario_a_program_in_memory_never_starts() {
    start_coder leashed /
    launch outsider "$ATTEMPT"
    expect ok outsider exec_from_memory /usr/bin/true
    expect EACCES coder exec_from_memory /usr/bin/true
    expect_record action=exec target=.../memfd:copy reason=outside-root
    expect_tier coder practice
}

scenario_a_deleted_program_is_judged_by_where_it_was() {
    mkdir -p work/bin
    cp /usr/bin/true work
    cp /usr/bin/true work/bin
    start_coder live "$HERE/work/bin"
    expect ok coder exec_deleted work/bin/true
    expect EACCES coder exec_deleted work/true
    expect_record action=exec "target=$HERE/work/true" reason=unlisted-program
}

scenario_a_library_in_a_write_root_must_be_in_a_program_root() {
    mkdir -p work/venv
    cp $LIBRARY work/library.so
    cp $LIBRARY work/venv/library.so
    start_coder leashed "$HERE/work/venv"
    expect ok coder load_library $LIBRARY
    expect ok coder load_library work/venv/library.so
    expect 'not loaded' coder load_library work/library.so
    expect EACCES coder map_code work/library.so
    expect ok coder map_data work/library.so
    expect_decisions 2 action=exec mapping=true "target=$HERE/work/library.so" reason=unlisted-library
    expect_tier coder leashed
    expect_alerts 0
}

scenario_a_personality_does_not_make_code_of_data() {
    mkdir work
    cp $LIBRARY work/library.so
    start_coder leashed /usr/bin/true
    expect ok coder forked map_data_as_code $LIBRARY
    expect EACCES coder forked map_data_as_code work/library.so
    expect ok coder map_data work/library.so
}

scenario_a_just_in_time_compiler_gets_its_memory() {
    start_coder leashed /usr/bin/true
    expect ok coder map_anonymous_code
    expect ok coder map_shared_code
    expect_decisions 0 verdict=deny
}

scenario_passing_the_exec_cap_is_a_signal() {
    policy "practice: {use: [base], programs: [$ATTEMPT, /usr/bin/true]}" \
        "leashed: {destinations: ['$MODEL:80'], limits: {execsPerMinute: 3}}"
    start_attempts coder leashed
    expect ok coder exec /usr/bin/true
    expect ok coder exec /usr/bin/true
    expect EACCES coder exec /usr/bin/true
    expect_record action=exec target=/usr/bin/true reason=exec-cap signal=true
    expect_tier coder practice
}
