# shellcheck shell=bash
# shellcheck disable=SC2016 # the agents' shells expand their own variables
# kernel: newest
# Running a command as an agent.
# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"
# shellcheck source=tests/scenarios/lib/terminal.sh
source "$CHECKOUT/tests/scenarios/lib/terminal.sh"
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"

before_each() {
    ensure_daemon
    policy 'practice: {use: [base], programs: [/bin/sh, /usr/bin/env, /usr/bin/id, /usr/bin/cat], write: ["${WORKDIR}/work"]}' \
        "leashed: {programs: [/usr/bin/curl], destinations: ['$MODEL:80']}"
}

scenario_it_exits_as_the_command_does() {
    expect_exit 0 run_agent coder practice -- sh -c :
    expect_exit 42 run_agent coder practice -- sh -c 'exit 42'
    expect_exit 143 run_agent coder practice -- sh -c 'kill -TERM $$'
}

scenario_it_exits_125_to_127_as_env_does() {
    expect_complaint 125 missing.yaml agentmon run --policy missing.yaml -- sh -c :
    expect_complaint 125 no-such-user run_agent coder practice --user no-such-user -- sh -c :
    expect_complaint 127 no-such-program run_agent coder practice -- no-such-program
    expect_exit 126 run_agent coder leashed -- uname
    expect_in "$ERR" uname
}

scenario_a_refused_first_program_is_no_signal() {
    expect_exit 126 run_agent coder leashed -- /usr/bin/uname
    expect_decisions 1 target=/usr/bin/uname verdict=deny
    expect_alerts 0
    expect_exit 0 run_agent coder leashed -- curl -qsS "http://$MODEL/"
}

scenario_nothing_runs_without_a_daemon() {
    stop_daemon
    expect_complaint 125 daemon run_agent coder practice -- sh -c 'echo ran'
    expect_equal output '' "$OUT"
}

scenario_it_keeps_the_directory_and_the_standard_streams() {
    mkdir work
    expect_exit 0 run_agent coder practice -- sh -c 'pwd; cat >work/input; echo aside >&2' <<<'from stdin'
    expect_equal directory "$HERE" "$OUT"
    expect_in "$ERR" aside
    expect_equal input 'from stdin' "$(<work/input)"
}

scenario_personal_variables_stay_outside() {
    export TOKEN=secret WANTED=kept TZ=UTC
    expect_exit 0 run_agent coder practice --env WANTED --env 'GIVEN=a=b c' -- env
    expect_in "$OUT" "PATH=$PATH" HOME=/root USER=root LC_ALL=C TZ=UTC WANTED=kept 'GIVEN=a=b c'
    expect_not_in "$OUT" TOKEN
}

scenario_it_runs_as_the_named_user_or_the_caller_of_sudo() {
    expect_exit 0 run_agent coder practice --user nobody -- sh -c 'id -u; id -G; echo $USER $HOME'
    expect_equal 'with --user' $'65534\n65534\nnobody /nonexistent' "$OUT"
    SUDO_USER=daemon SUDO_UID=1 SUDO_GID=1 expect_exit 0 run_agent coder practice -- id -un
    expect_equal 'under sudo' daemon "$OUT"
    expect_exit 0 run_agent coder practice -- id -un
    expect_equal 'by default' root "$OUT"
}

scenario_it_prints_refusals_and_drops() {
    expect_exit 7 run_agent coder leashed -- curl -qs "http://$STRANGER/"
    expect_in "$ERR" "$STRANGER:80" practice
    expect_equal output '' "$OUT"
}

scenario_an_agent_that_ends_leaves_nothing_behind() {
    expect_exit 0 run_agent coder practice -- cat /proc/self/cgroup
    [[ $OUT == 0::/?* ]]
    eventually test ! -e "/sys/fs/cgroup${OUT#0::}"
    eventually is_not_listed status
}

scenario_a_signal_reaches_the_command() {
    mkdir work
    mkfifo work/never
    agentmon run --policy "$POLICY" --workspace "$WORKSPACE" -- sh -c 'trap "exit 9" TERM; echo waiting; read -r _' <>work/never >output &
    eventually file_has output waiting
    kill -TERM $!
    expect_exit 9 wait $!
}

# kernel: both
scenario_the_temporary_directories_are_the_agents_own() {
    local directory
    policy "practice: {$PUPPET_NEEDS}" 'resources: {memory: 64Mi}'
    for directory in /tmp /var/tmp /dev/shm; do (umask 077 && echo secret >"$directory/$WORKSPACE"); done
    start_agent coder practice
    start_agent other practice
    for directory in /tmp /var/tmp /dev/shm; do
        expect ENOENT coder read "$directory/$WORKSPACE"
        expect ok coder create "$directory/$WORKSPACE-left"
        expect ok coder read "$directory/$WORKSPACE-left"
        expect ENOENT other read "$directory/$WORKSPACE-left"
        [[ ! -e $directory/$WORKSPACE-left ]]
        file_has "/proc/${PIDS[coder]}/mounts" "agentmon $directory tmpfs rw,nosuid,nodev,relatime,size=32768k"
    done
    stop coder
    start_agent coder practice
    expect ENOENT coder read "/tmp/$WORKSPACE-left"
}

# kernel: both
scenario_a_set_user_id_file_stays_inside_and_no_handle_leads_out() {
    policy 'practice: {use: [base, shell]}'
    expect_exit 0 run_agent coder practice -- sh -c 'cp /usr/bin/id /tmp/$0 && chmod 4755 /tmp/$0 && stat -c %a /tmp/$0 &&
        grep CapBnd /proc/self/status' "$WORKSPACE"
    expect_in "$OUT" 4755
    [[ ! -e /tmp/$WORKSPACE ]]
    expect_equal CAP_DAC_READ_SEARCH 0 $((0x${OUT##*$'\t'} & 4))
}

scenario_the_work_directory_and_named_paths_below_tmp_are_the_hosts() {
    local top=/tmp/$WORKSPACE
    mkdir -p "$top"/{work,out,hidden}
    touch "$top"/{input,other,patterned,hidden/key}
    ln -s hidden "$top/link"
    policy "practice: {$PUPPET_NEEDS, read: [$top/input, '$top/patt*', $top/absent, $top/link, $top/link/key],
        write: [$top/out]}" "leashed: {destinations: ['unix:$top/socket']}"
    start_process service
    expect ok service serve listener stream "$top/socket"
    cd "$top/work" || exit
    start_agent coder leashed
    expect ok coder create made
    expect ok coder rename made "$top/work/moved"
    expect ok coder read "$top/input"
    expect ok coder create "$top/out/result"
    expect ok coder dial s stream "$top/socket"
    for path in ../other ../patterned ../link/key ../hidden/key; do expect ENOENT coder read $path; done
    expect ok coder create ../absent
    [[ -e moved && -e $top/out/result && ! -e $top/absent ]]
    file_has "$HERE/.coder.stderr" "$top/link, which leads through a link"

    cd /tmp || exit
    expect_complaint 125 'cannot be the work directory' run_agent late practice -- "${PUPPET[@]}"
}

# kernel: both
scenario_only_named_descriptors_are_passed_on() {
    echo seven >seven
    echo eight >eight
    expect_exit 0 run_agent coder practice --keep-fd 8 -- sh -c 'cat <&8; (cat <&7) 2>&1; cat "$AGENTMON_PROMPT"' 7<seven 8<eight
    expect_in "$OUT" eight '7: Bad file descriptor' practice
    expect_not_in "$OUT" seven
    expect_complaint 125 'not open' run_agent coder practice --keep-fd 3 -- sh -c : 3<&-
    expect_complaint 125 number run_agent coder practice --keep-fd x -- sh -c :
}

# kernel: both
scenario_the_callers_keys_are_out_of_reach() {
    cat >keys.py <<'END'
import ctypes, os, sys
call = ctypes.CDLL(None).syscall
ADD_KEY, KEYCTL, JOIN, SET_PERMISSIONS, LINK, SEARCH, READ, SESSION, USER = 248, 250, 1, 5, 8, 10, 11, -3, -4

def add(name, ring):
    return call(ADD_KEY, b"user", name, b"secret", 6, ring)

def can_read(key):
    return call(KEYCTL, READ, key, ctypes.create_string_buffer(64), 64) == 6

if sys.argv[1] == "as":
    call(KEYCTL, JOIN, None)
    call(KEYCTL, LINK, USER, SESSION)
    keys = add(b"of-session", SESSION), add(b"of-user", USER)
    call(KEYCTL, SET_PERMISSIONS, keys[1], 0x3F3F0000)
    os.execvp(sys.argv[2], sys.argv[2:] + [str(key) for key in keys])
print("own" if can_read(add(b"own", SESSION)) else "-", end=" ")
call(KEYCTL, LINK, USER, SESSION)
keys = [int(key) for key in sys.argv[1:]] + [call(KEYCTL, SEARCH, USER, b"user", b"of-user", 0)]
print(*("read" if can_read(key) else "-" for key in keys), "listed" if "of-user" in open("/proc/keys").read() else "-")
END
    local keys=(python3 -IS keys.py)
    policy "practice: {$PUPPET_NEEDS, read: [$HERE, /proc]}" "leashed: {destinations: ['$MODEL:80']}"
    expect_exit 0 "${keys[@]}" as agentmon run --policy "$POLICY" --workspace "$WORKSPACE" --tier leashed -- "${keys[@]}"
    expect_equal inside 'own - - - -' "$OUT"
    expect_exit 0 "${keys[@]}" as "${keys[@]}"
    expect_equal outside 'own read read read listed' "$OUT"
    expect_record guard=keyring verdict=deny
    expect_no_alarm
}

# kernel: both
scenario_caches_and_mixed_files_are_each_workloads_own() {
    local file files=("$WORKER_HOME"/{.npm/_npx,.cache/pip/wheels})
    prepare_worker
    mkdir "$WORKER_HOME/.npm"
    echo users >"$WORKER_HOME/.npm/users"
    echo '{"theme": "dark"}' >"$WORKER_HOME/.claude.json"
    hand_over
    policy 'practice: {use: [base, python, node], write: ["${HOME}/.claude.json*"]}'
    start_agent coder practice --user $WORKER
    expect ENOENT coder read "$WORKER_HOME/.npm/users"
    for file in "${files[@]}"; do expect ok coder create "$file"; done
    expect ok coder append "$WORKER_HOME/.claude.json"
    stop coder

    start_agent coder practice --user $WORKER
    start_agent other practice --user $WORKER
    for file in "${files[@]}"; do
        expect ok coder read "$file"
        expect ENOENT other read "$file"
        [[ ! -e $file ]]
    done
    expect_equal 'its copy' $'{"theme": "dark"}\nmore' "$(beside coder cat "$WORKER_HOME/.claude.json")"
    expect_equal "another's" '{"theme": "dark"}' "$(beside other cat "$WORKER_HOME/.claude.json")"
    expect_equal "the user's" '{"theme": "dark"}' "$(<"$WORKER_HOME/.claude.json")"

    # The user's own tools replace the originals, which takes the copies away.
    expect ok coder create "$WORKER_HOME/.claude.json.new"
    expect EBUSY coder rename "$WORKER_HOME"/.claude.json{.new,}
    mv "$WORKER_HOME"/.claude.json{.new,}
    rm -r "$WORKER_HOME/.npm"
    expect EACCES coder append "$WORKER_HOME/.claude.json"
    expect EACCES coder mkdir "$WORKER_HOME/.npm"
    expect ok coder append "$WORKER_HOME/.cache/pip/wheels"
    expect_no_alarm
}

scenario_a_mixed_file_that_the_user_lacks_is_not_left_behind() {
    prepare_worker
    policy "practice: {$PUPPET_NEEDS, write: ['\${HOME}']}"
    start_agent coder practice --user $WORKER
    start_agent other practice --user $WORKER
    expect ok coder append "$WORKER_HOME/.claude.json"
    stop coder
    expect ok other append "$WORKER_HOME/.claude.json"
    stop other
    [[ ! -e $WORKER_HOME/.claude.json ]]
    file_has "$STATE/copies/$WORKSPACE/coder/copies-of-user-$WORKER_ID/.claude.json" more
}

scenario_a_cache_that_is_a_link_is_neither_followed_nor_written() {
    prepare_worker
    mkdir "$HERE/work/elsewhere"
    touch elsewhere/users
    ln -s "$PWD/elsewhere" "$WORKER_HOME/.npm"
    hand_over
    policy 'practice: {use: [base, python, node]}'
    start_agent coder practice --user $WORKER
    [[ -e /proc/${PIDS[coder]}/root$PWD/elsewhere/users ]]
    expect EACCES coder create "$WORKER_HOME/.npm/_npx"
    expect ok coder create "$WORKER_HOME/.cache/pip/wheels"
    file_has "$HERE/.coder.stderr" '.npm leads through a link'
}

scenario_a_caller_who_is_not_root_gets_the_same() {
    prepare_worker
    install -m 600 -o $WORKER /dev/null "/tmp/$WORKSPACE"
    policy 'practice: {use: [base, shell, node]}'
    chmod o+rx "${CONTROL_SOCKET%/*}"
    chown $WORKER "$CONTROL_SOCKET"
    HOME=$WORKER_HOME expect_exit 0 setpriv --reuid $WORKER --regid $WORKER --clear-groups \
        agentmon run --policy "$POLICY" --workspace "$WORKSPACE" -- sh -c 'touch /tmp/own ~/.npm/own; echo /tmp/*; id -un'
    chown root "$CONTROL_SOCKET"
    expect_equal output "/tmp/own"$'\n'$WORKER "$OUT"
    [[ ! -e $WORKER_HOME/.npm/own ]]
    compgen -G "$WORKER_HOME/.cache/agentmon/copies/$WORKSPACE/*/*-$WORKER_ID/.npm/own"
}

# A shell with job control, in which `agent COMMAND...` runs an agent.
open_shell() {
    policy 'practice: {use: [base, shell], write: ["${WORKDIR}"]}'
    terminal new-session -d -x 100 -y 50 "PS1='outer> ' bash --norc --noediting"
    trap 'terminal kill-server' EXIT
    enter "alias agent='agentmon run --policy $POLICY --workspace $WORKSPACE --'"
}

# enter LINE [REGEX]: types it, and waits for the screen.
enter() {
    press -l "$1"$'\r'
    eventually screen_shows "${2-}"
}

# kernel: both
scenario_a_terminal_is_relayed_only_while_run_lasts() {
    open_shell
    mkfifo go
    cat >keeper <<'END'
echo others: /dev/pts/[0-9]*
exec 3<&0 4</dev/tty
(read -r _ <go; read -r one <&3; read -r two <&4; read -r three </dev/tty; echo "heard:$one$two$three." >heard) 2>/dev/null &
read -r line && echo "got $line"
END
    terminal new-window -d cat
    enter 'stty -g >before; agent sh keeper; echo ended $?; stty -g >after' 'others: /dev/pts/0$'
    enter during 'got during.*ended 0'
    enter 'sleep 100' 'outer> sleep'
    enter typed-afterwards
    echo >go
    eventually file_has heard heard:
    expect_equal heard heard:. "$(<heard)"
    expect_equal settings "$(<before)" "$(<after)"
}

scenario_job_control_resizing_and_interrupts_pass_the_relay() {
    open_shell
    enter "agent sh -c 'trap \"stty size\" WINCH; echo \$((6 * 7)); while :; do read -r line && echo got \$line; done'" 42
    terminal resize-window -x 90 -y 45
    eventually screen_shows '45 90'
    press C-z
    eventually screen_shows 'Stopped.*outer>'
    enter 'bg; wait %1; echo waited $?' 'waited 149'
    enter fg
    enter again 'got again'
    press C-c
    eventually screen_shows 'got again.*outer>'
    enter 'echo exit $?' 'exit 130'

    enter "agent env PS1='in''ner> ' bash --norc --noediting" 'inner>'
    enter cat
    enter first $'first\nfirst'
    press C-z
    eventually screen_shows 'Stopped +cat.*inner>'
    enter 'fg; echo cat ended $?; exit 3' $'exit 3.*\ncat'
    press C-d
    eventually screen_shows 'cat ended 0.*outer>'
    enter 'echo exit $?' 'exit 3'
}

scenario_terminals_and_pipes_mix() {
    open_shell
    echo 'for fd in 0 1 2; do [ -t $fd ] && kinds=${kinds}T || kinds=${kinds}p; done; echo $kinds; read -r x; echo "<$x>"' >kinds
    enter 'echo piped | agent sh kinds' 'pTT.<piped>.outer>'
    enter 'agent sh kinds | cat' TpT
    enter typed '<typed>.*outer>'
    # Keys that the command has not asked for are its neighbour's, and so is an interrupt.
    enter "agent sh -c 'echo \$((6 * 7)) >&2; sleep 100' | (read -r x </dev/tty; echo \"[\$x]\")" 42
    enter neighbours '\[neighbours\]'
    press C-c
    eventually screen_shows 'neighbours\].*outer>'
    enter "agent sh -c 'tty; echo \$((6 * 8)) >/dev/tty; read -r x </dev/tty; echo \$x' </dev/null >output 2>&1" 48
    enter asked 'asked.*outer>'
    expect_equal output $'not a tty\nasked' "$(<output)"
}
