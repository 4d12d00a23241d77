# shellcheck shell=bash
# Where alerts arrive: see sinks.py. Every secret of these scenarios begins with `hush`.

readonly HOOKS=http://127.0.0.1:8900

# start_sinks [mail]
# shellcheck disable=SC2120 # few scenarios need mail
start_sinks() {
    python3 -I "$CHECKOUT/tests/scenarios/lib/sinks.py" "$HERE" "$@" 2>>"$HERE/.sinks.stderr" &
    PATIENCE=90 eventually test -e "$HERE/ready.got"
}

has_reloaded() {
    SEEN=$(tail -n "+$(($1 + 1))" "$DAEMON_LOG")
    [[ $SEEN == *reloaded* ]]
}

# configure LINE...
configure() {
    local logged
    logged=$(wc -l <"$DAEMON_LOG")
    mkdir -p /etc/agentmon
    printf '%s\n' "$@" >/etc/agentmon/config.yaml
    kill -HUP "$(<"$DAEMON_PID")"
    eventually has_reloaded "$logged"
}

# has_got SINK NUMBER: at least so many messages about this workspace. Leaves them in GOT.
has_got() {
    mapfile -t GOT < <(grep -F " in $WORKSPACE on " "$HERE/$1.got" 2>/dev/null || true)
    SEEN=${GOT[*]}
    ((${#GOT[@]} >= $2))
}

# expect_got SINK NUMBER: exactly so many, after longer than any notification gathers once its agents have joined.
expect_got() {
    PATIENCE=45 eventually has_got "$@"
    pause 3
    has_got "$@"
    expect_equal "messages at $1: $SEEN" "$2" ${#GOT[@]}
}

status_says() {
    SEEN=$(agentmon status)
    [[ $SEEN == *"$1"* ]]
}

# Leaves the id of the workspace's one alert in ID.
find_alert() {
    expect_alerts 1
    field id
    ID=$VALUE
}

# play_outage SECONDS: the sink is down for so long, and the daemon is killed meanwhile.
play_outage() {
    local back_at=$((SECONDS + $1))
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}"
    usual_policy
    start_agent coder leashed
    trip coder
    find_alert
    eventually status_says 'Connection refused'
    kill_daemon
    start_daemon
    eventually status_says '1 waiting'
    ((SECONDS >= back_at)) || pause $((back_at - SECONDS))
    start_sinks
    expect_got hook 1
    expect_in "${GOT[0]}" "\"id\":\"$ID\"" '{"agent":"coder","from":"leashed","to":"practice"}'
    expect_not_in "$(agentmon status)" 'NOT ALERTING'
}
