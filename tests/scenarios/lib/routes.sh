# shellcheck shell=bash
# Routes to upstream.py, and credentials for them. puppet_requests.py lists what an agent can be told.

source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

readonly UPSTREAM=http://$MODEL:8700 UPSTREAM_LOG=$RUN/upstream.log

# One serves all scenarios. Its log begins anew with each.
start_upstream() {
    install -m 644 "$CHECKOUT/tests/scenarios/lib/puppet_requests.py" "${PUPPET[-1]%/*}"
    [[ -e $UPSTREAM_LOG ]] ||
        ip netns exec peer setsid -f python3 -IS "$CHECKOUT/tests/scenarios/lib/upstream.py" "$UPSTREAM_LOG" \
            </dev/null >"$RUN/upstream.stderr" 2>&1
    eventually test -e "$UPSTREAM_LOG"
    : >"$UPSTREAM_LOG"
}

# give_credential [KEYS [LINE...]]: one that is named as the workspace, whose file is $HERE/key.
# shellcheck disable=SC2120 # most need no more keys
give_credential() {
    [[ -e key ]] || printf 'hush-first-value\r\n' >key
    configure "credentials: {$WORKSPACE: {file: $HERE/key, upstream: '$UPSTREAM'${1:+, $1}}}" "${@:2}"
}

# route KEYS: an entry of `routes` named model, with that credential.
# shellcheck disable=SC2034 # for the scenarios
route() {
    ROUTE="{name: model, upstream: '$UPSTREAM', credential: {name: $WORKSPACE, header: x-api-key}, $1}"
}

# expect_sent LINE...: all that the upstream has had in this scenario.
expect_sent() {
    local IFS=$'\n'
    expect_equal 'what reached the upstream' "$*" "$(<"$UPSTREAM_LOG")"
}

# Leaves in ID the id of the one request that waits in this workspace.
find_waiting() {
    eventually is_listed approvals
    expect_equal 'waiting requests' 1 ${#LINES_FOUND[@]}
    field id
    ID=$VALUE
}

# Leaves the gateway's pid in GATEWAY.
find_gateway() {
    local daemon
    daemon=$(<"$DAEMON_PID")
    read -r GATEWAY _ <"/proc/$daemon/task/$daemon/children" || true
    [[ $GATEWAY ]]
}

# Leaves in PORTS those on which the gateway listens.
find_listeners() {
    mapfile -t PORTS < <(ss -Hltnp src 127.0.0.1 | sed -n "/pid=$GATEWAY,/s/.*127.0.0.1:\([0-9]*\).*/\1/p")
    SEEN=${PORTS[*]}
    ((${#PORTS[@]} == $1))
}
