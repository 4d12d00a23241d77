# shellcheck shell=bash
# shellcheck disable=SC2016 # the mishaps are expanded when they happen
# For the topics that do things to agentmon's own files. Their alerts are the host's, so each scenario has a new state.

readonly STORE=$STATE/state.db CONFIG=/etc/agentmon/config.yaml

before_each() {
    prepare_next_topic
    start_daemon
    echo text >old
    echo text >new
}

# reading_policy FILE...: leashed reaches the model and reads these, and live reaches the mirror too.
reading_policy() {
    local IFS=,
    policy "leashed: {destinations: ['$MODEL:80'], read: [${*/#/$HERE/}]}" "live: {destinations: ['$MIRROR:80']}"
}

has_host_alert() {
    SEEN=$(agentmon alerts --json 2>&1)
    [[ $SEEN == *"\"$1\""* ]]
}

expect_host_alert() {
    eventually has_host_alert "$1"
}

expect_no_host_alert() {
    expect_not_in "$(agentmon alerts --json)" '"workspace":"*"'
}

remove_store() {
    rm -f "$STORE" "$STORE"-*
}

open_segment() {
    local segments=("$RECORD"/*.jsonl)
    echo "${segments[-1]}"
}

# restart_with COMMAND...: runs it while no daemon does.
restart_with() {
    kill_daemon
    "$@"
    start_daemon
}

# Each leaves agentmon's files, pins or daemon as an operator or a script of theirs might.
readonly MISHAPS=(
    'rm -rf $PINS' 'rm -f $PINS/v*/links-*/file_open' 'rm -rf $PINS/v*/maps' 'rm -f $PINS/v*/links-*/net_*'
    'rm -rf /run/agentmon' 'rm -f /run/agentmon/daemon.lock' 'rm -f $CONTROL_SOCKET' 'rm -f $STATE/daemon.lock'
    'rm -f $STORE' 'mv $STORE $RUN/moved.db' 'rm -f $STORE-wal' ': >$STORE' 'cp backup/state.db $STORE' 'touch $STORE'
    ': >"$(open_segment)"' 'mv "$(open_segment)" $RUN/rotated' 'rm -rf $RECORD' 'rm -rf $STATE'
    'rm -rf /run/agentmon; ! timeout 60 agentmon daemon' 'rm -rf later; agentmon backup later'
    'echo "swarm: [" >$CONFIG; kill -HUP "$(<"$DAEMON_PID")"' 'echo {} >$CONFIG; kill -HUP "$(<"$DAEMON_PID")"'
    'suspend_daemon; rm -rf $PINS; expect_confined; resume_daemon'
    'stop_daemon; expect_confined; start_daemon' 'restart_with remove_store' 'restart_with cp backup/state.db $STORE'
    # With no state left it starts as for the first time, which a bad config prevents.
    'restart_with rm -rf $RECORD' 'echo {} >$CONFIG; restart_with rm -rf $STATE'
)

expect_confined() {
    local name
    expect EPERM fallen connect "$MODEL" 80
    for name in coder service; do
        expect EACCES $name read "$HERE/old"
        expect ok $name read "$HERE/new"
    done
}

# A config that was refused leaves the earlier one in force.
is_green() {
    SEEN=$(agentmon status 2>&1) && [[ ${SEEN/CONFIG NOT RELOADED/} != *'NOT '[ER]* ]]
}

expect_status_is_right() {
    eventually is_green
    [[ $SEEN =~ fallen.*practice && $SEEN =~ coder[^$'\n']*leashed && $SEEN =~ service[^$'\n']*leashed ]] || fail "wrong: $SEEN"
    [[ -e $STORE && -e $STATE/daemon.lock && -e /run/agentmon/daemon.lock ]] || fail 'green, but a file is missing'
    local pins=("$PINS"/v*/*/*)
    expect_equal pins "$PIN_COUNT" ${#pins[@]}
    expect ok coder connect "$MODEL" 80
}

# play_mishaps SEED COUNT. The backup is from before one agent fell, and the others' policy was narrowed.
play_mishaps() {
    local step mishap pins=("$PINS"/v*/*/*)
    PIN_COUNT=${#pins[@]}
    mkdir -p "${CONFIG%/*}"
    reading_policy old new
    start_agent fallen leashed
    agentmon backup backup
    start_agent coder leashed
    new_cgroup
    label "$CGROUP" service leashed
    start_process service "$CGROUP"
    trip fallen
    reading_policy new
    agentmon policy apply "$POLICY"
    RANDOM=$1
    for ((step = 1; step <= $2; step++)); do
        mishap=${MISHAPS[RANDOM % ${#MISHAPS[@]}]}
        echo "step $step: $mishap"
        # A removal can meet what the daemon has already put back.
        if [[ $mishap == 'rm -rf $'* ]]; then eval "$mishap" || true; else eval "$mishap"; fi
        expect_confined
        expect_status_is_right
    done
    agentmon lockdown "$WORKSPACE"
    for step in coder service; do expect EPERM $step connect "$MODEL" 80; done
}
