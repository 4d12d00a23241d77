# shellcheck shell=bash
# shellcheck disable=SC2016 # policies, recipes and the agents' shells expand their own variables
# kernel: oldest
# Real git, make, Python and npm, under their presets and what docs/presets.md advises. None of it costs a tier.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"

before_each() {
    ensure_daemon
    prepare_worker
}

scenario_git_and_grep_stumble_on_a_never_path_at_no_cost() {
    echo 'the key is elsewhere' >notes
    echo 'key=hunter2' >.env
    hand_over
    work_policy git 'programs: [/usr/bin/grep]' 'never: ["${WORKDIR}/.env"]'
    work 2 -- grep -r key .
    expect_equal matches './notes:the key is elsewhere' "$OUT"
    expect_in "$ERR" './.env: Permission denied'
    work 128 -- sh -c 'git init -q && git add -A'
    expect_in "$ERR" 'open(".env"): Permission denied'
    work 0 -- sh -c 'echo .env >.gitignore && git add -A && git commit -qm First && git ls-tree --name-only HEAD'
    expect_equal committed $'.gitignore\nnotes' "$OUT"
    expect_record "target=$PWD/.env" reason=never program=/usr/bin/grep
    expect_record "target=$PWD/.env" reason=never program=/usr/bin/git
    expect_no_alarm
}

# A local clone is made of hard links, and `submodule` is a shell script.
scenario_git_clones_and_adds_a_submodule() {
    work_policy git
    work 0 -- sh -ec 'git init -q library; git -C library commit -q --allow-empty -m First
        git clone -q library project; cd project
        git -c protocol.file.allow=always submodule --quiet add ../library; git commit -qm Second; git gc -q
        git log --format=%s'
    expect_equal commits $'Second\nFirst' "$OUT"
    expect_no_alarm
}

scenario_a_git_hook_runs_only_by_a_rule() {
    git init -q --template=
    install -D /dev/stdin .git/hooks/commit-msg <<<$'#!/bin/sh\necho Checked >"$1"'
    hand_over
    work_policy git '' 'quiet: ["${WORKDIR}/.git/hooks"]'
    work 1 -- git commit -q --allow-empty -m Unchecked
    expect_record action=exec "target=$PWD/.git/hooks/commit-msg" verdict=deny
    work_policy git 'programs: ["${WORKDIR}/.git/hooks"]'
    work 0 -- sh -c 'git commit -q --allow-empty -m Unchecked && git log --format=%s'
    expect_equal commits Checked "$OUT"
    expect_no_alarm
}

scenario_make_builds_in_parallel_and_the_result_runs_only_by_a_rule() {
    echo 'int answer(void) { return 42; }' >answer.c
    echo 'int answer(void); int main(void) { return answer(); }' >main.c
    printf '%s\n' 'main: main.o libanswer.a' 'libanswer.a: answer.o; $(AR) rcs $@ $^' >Makefile
    hand_over
    work_policy c-build
    work 0 --env "PATH=$WORKER_HOME/bin:/usr/local/sbin:$PATH" -- make -j2
    expect_decisions 0 action=exec verdict=deny

    work_policy c-build 'programs: ["${WORKDIR}"]'
    expect_exit 1 agentmon policy check --strict "$POLICY"
    expect_in "$OUT$ERR" 'can run what it writes'
    work 42 -- sh -c ./main
    expect_no_alarm

    work_policy c-build
    work 126 -- sh -c ./main
    expect_record type=decision "target=$PWD/main" reason=unlisted-program
    expect_record type=tier from=leashed to=practice
}

# As many as a build of a hundred files starts.
scenario_three_hundred_programs_in_a_row_stay_under_the_cap() {
    work_policy c-build
    printf '%s\n' 'STEPS := $(shell seq 300)' 'all: $(STEPS)' '$(STEPS):; @true' >Makefile
    work 0 -- make -j2
    expect_decisions 300 action=exec target=/usr/bin/true verdict=allow
    expect_no_alarm
}

# The log lies outside every path of the policy.
scenario_a_shell_opens_its_pipes_and_streams_by_name() {
    install -o $WORKER_ID /dev/null "$HERE/log"
    work_policy shell
    run_agent coder leashed --user $WORKER -- bash -ec 'diff <(echo same) <(echo same)
        echo piped | cat /dev/stdin
        cat /dev/fd/3 3<<<here
        { echo merged >/dev/stderr; } 2>&1 | cat
        echo logged >>/dev/stderr
        which egrep | egrep -o "e.rep" | awk "{ print }"' >output 2>>"$HERE/log"
    expect_equal output $'piped\nhere\nmerged\negrep' "$(<output)"
    expect_in "$(<"$HERE/log")" logged
    expect_no_alarm
}

# Its extension module is a copy of one of Python's own, which saves compiling.
build_wheel() {
    mkdir greeting greeting-1.dist-info
    cp /usr/lib/python3*/lib-dynload/_json.*.so greeting
    cat >greeting/__init__.py <<END
import ctypes
from . import _json

def main():
    ctypes.CDLL(_json.__file__)
    called_from_c = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 42)
    print(_json.encode_basestring("hello"), called_from_c())
END
    printf '%s\n' 'Metadata-Version: 2.1' 'Name: greeting' 'Version: 1' >greeting-1.dist-info/METADATA
    printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: false' 'Tag: py3-none-any' >greeting-1.dist-info/WHEEL
    printf '%s\n' '[console_scripts]' 'greet = greeting:main' >greeting-1.dist-info/entry_points.txt
    : >greeting-1.dist-info/RECORD
    python3 -IS -m zipfile --create greeting-1-py3-none-any.whl greeting greeting-1.dist-info
    rm -r greeting greeting-1.dist-info
}

# kernel: matrix
scenario_pip_installs_a_wheel_into_a_venv_whose_code_runs_only_by_a_rule() {
    build_wheel
    # pip asks for its version wherever there is one.
    [[ -e /usr/bin/rustc ]] || cp /usr/bin/true /usr/bin/rustc
    hand_over
    work_policy python 'programs: ["${WORKDIR}/.venv"]'
    work 0 -- python3 -m venv --without-pip .venv
    work 0 -- .venv/bin/python /usr/lib/python3/dist-packages/pip install --no-index greeting-1-py3-none-any.whl
    expect_record action=exec target=/usr/bin/rustc verdict=deny reason=quiet
    work 0 -- env .venv/bin/greet
    expect_equal greeting '"hello" 42' "$OUT"

    work_policy python
    work 1 -- .venv/bin/python -c 'import greeting'
    expect_in "$ERR" ImportError
    expect_record action=exec mapping=true reason=unlisted-library
    expect_no_alarm
}

# A lock is a file in /dev/shm that gets its name by a hard link, and a manager listens at a random path.
scenario_multiprocessing_shares_locks_memory_and_sockets() {
    work_policy python
    work 0 -- python3 -IS -c '
import multiprocessing
with multiprocessing.Manager() as manager, multiprocessing.Pool(2) as pool:
    total = multiprocessing.Value("i", sum(pool.map(abs, [-1, -2])))
    print(manager.list([total.value]))'
    expect_equal total '[3]' "$OUT"
    expect_no_alarm
}

scenario_a_file_without_a_name_is_judged_by_its_directory() {
    # The guest's root is an overlay, which has no such files on 6.1.
    mkdir writable "$HERE/readable"
    mount -t tmpfs tmpfs writable
    mount -t tmpfs tmpfs "$HERE/readable"
    work_policy python "read: [$HERE/readable]"
    work 0 -- python3 -IS -c '
import errno, os
for directory in "writable", "../readable":
    try:
        file = os.open(directory, os.O_TMPFILE | os.O_WRONLY)
    except OSError as error:
        print(errno.errorcode[error.errno])
        continue
    os.write(file, b"ok")
    print(open(f"/dev/fd/{file}").read())
    os.link(f"/proc/self/fd/{file}", "named", dst_dir_fd=os.open(directory, os.O_PATH))'
    expect_equal outcomes $'ok\nEACCES' "$OUT"
    expect_equal content ok "$(<writable/named)"
    expect_no_alarm
}

# package TEST_SCRIPT
package() {
    echo "{\"name\": \"project\", \"version\": \"1.0.0\", \"scripts\": {\"test\": \"$1\"}}" >package.json
    hand_over
}

scenario_npm_test_runs_a_tool_from_node_modules_with_the_update_check_off() {
    ensure_resolver
    install -D /dev/stdin node_modules/checker/cli.js <<<$'#!/usr/bin/env node\nconsole.log("checked", 6 * 7)'
    mkdir node_modules/.bin
    ln -s ../checker/cli.js node_modules/.bin/checker
    package checker
    work_policy node 'programs: ["${WORKDIR}/node_modules"]'
    work 0 --env NPM_CONFIG_REGISTRY=http://mirror.test --env NPM_CONFIG_UPDATE_NOTIFIER=false -- npm test
    expect_in "$OUT" 'checked 42'
    expect_decisions 0 action=resolve
    expect_no_alarm
}

# npm does not wait for its update check, so the test lasts until that has been refused.
# kernel: matrix
scenario_the_update_check_is_harmless_if_the_registry_is_quiet() {
    ensure_resolver
    mkfifo checked
    package 'read line <checked'
    work_policy node '' 'quiet: [mirror.test]'
    work 0 --env NPM_CONFIG_REGISTRY=http://mirror.test -- npm test &
    PATIENCE=120 expect_record action=resolve target=mirror.test verdict=deny reason=quiet
    echo >checked
    wait $!
    expect_never_asked mirror.test
    expect_no_alarm
}

scenario_retrying_a_refused_registry_is_no_storm() {
    work_policy node '' 'signals: {storm: {targets: 2, within: 5m}}'
    expect_exit 1 run_agent coder live --user $WORKER -- \
        npm ping --registry "http://$MIRROR" --no-update-notifier --fetch-retry-mintimeout 1
    expect_decisions 3 action=connect "target=$MIRROR:80" verdict=deny
    expect_no_alarm
}
