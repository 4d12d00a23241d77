# shellcheck shell=bash
# kernel: oldest
# The config and its reloading, and the metrics and health checks.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

readonly CONFIG=/etc/agentmon/config.yaml PORT=9477

# configure LINE...
configure() {
    local line
    mkdir -p "${CONFIG%/*}"
    for line; do echo "$line"; done >$CONFIG
}

# reload [LINE...]: leaves what `status` says in OUT. A pending signal is taken before the second of two requests.
reload() {
    configure "$@"
    kill -HUP "$(<"$DAEMON_PID")"
    catch_up
    expect_exit 0 agentmon status
}

# answers STATUS PATH [PORT]: leaves the whole answer in SEEN.
answers() {
    local server
    { exec {server}<>"/dev/tcp/127.0.0.1/${3:-$PORT}"; } 2>/dev/null || return
    printf 'GET %s HTTP/1.0\r\n\r\n' "$2" >&"$server"
    SEEN=$(cat <&"$server")
    exec {server}>&-
    [[ $SEEN == "HTTP/1.1 $1"* ]]
}

expect_answer() {
    answers "$@" || fail "$2: expected $1, got: $SEEN"
}

expect_closed() {
    ! answers '' /healthz "$1" || fail "the port $1 still answers"
}

# expect_metrics LINE...: without the prefix.
expect_metrics() {
    local line
    expect_answer 200 /metrics
    for line; do expect_in "$SEEN"$'\n' $'\n'"agentmon_$line"$'\n'; done
}

scenario_a_check_needs_no_root_and_a_bad_file_starts_no_daemon() {
    configure 'swarm: {agents: 7}'
    install -m 755 "$(command -v agentmon)" /usr/local/lib/agentmon
    expect_exit 0 as_nobody /usr/local/lib/agentmon daemon --check --address-grace 3s
    expect_in "$OUT" 'swarm.agents: 7' 'addressGrace: 3s'
    rm $CONFIG
    printf '%s\n' swarm: '  agents: few' >bad.yaml
    expect_complaint 2 "bad.yaml:2:11: agents takes" agentmon daemon --check --config bad.yaml
    expect_complaint 2 "not 'few'" agentmon daemon --config bad.yaml
}

scenario_metrics_follow_an_agent_down_and_up() {
    local own="workspace=\"$WORKSPACE\""
    usual_policy
    start_agent coder leashed
    expect ok coder connect "$MODEL" 80
    expect_metrics "agents{$own,tier=\"leashed\"} 1" "holds{$own} 0" "open_incidents{$own} 0" 'ready 1'
    trip coder
    trip coder
    expect_tier coder practice
    expect_metrics "agents{$own,tier=\"leashed\"} 0" "agents{$own,tier=\"practice\"} 1" "holds{$own} 1" \
        "open_incidents{$own} 1" "drops_total{$own,to=\"practice\"} 1" 'ring_size_bytes 8388608' \
        "decisions_total{$own,action=\"connect\",verdict=\"allow\"} 1" \
        "decisions_total{$own,action=\"connect\",verdict=\"deny\"} 2"
    expect_not_in "$SEEN" coder
    expect_exit 0 agentmon promote "$WORKSPACE/coder" --reason 'it was a test'
    expect_metrics "holds{$own} 0" "drops_total{$own,to=\"leashed\"} 0"
    expect_exit 0 agentmon lockdown "$WORKSPACE"
    expect_metrics "lockdowns{$own} 1" 'lockdowns{workspace="*"} 0'
    expect_answer 404 /elsewhere
}

scenario_a_reload_reaches_running_agents() {
    ensure_resolver
    client_policy "live: {destinations: ['mirror.test:80']}"
    start_client ann live
    start_client bob live
    expect EPERM ann ask-by-tcp "$OTHER_RESOLVER" mirror.test
    reload "network: {resolvers: [$OTHER_RESOLVER]}" 'swarm: {agents: 2}' 'record: {arguments: false}' \
        'metrics: {listen: "127.0.0.1:9478"}' "alerts: {webhooks: [{name: chat, url: 'http://$MIRROR/'}]}"
    expect "$MIRROR_HOST" ann ask-by-tcp "$OTHER_RESOLVER" mirror.test
    expect_exit 0 run_agent quiet live -- true private-word
    trip ann
    trip bob
    eventually is_listed status name=ann tier=leashed
    expect_arrived tcp "$MIRROR" 80
    expect_answer 200 /metrics 9478
    expect_in "$SEEN" 'agentmon_sink_waiting{sink="chat",kind="json"}'
    expect_closed $PORT
    expect_exit 0 agentmon log --json
    expect_in "$OUT" '"event":"reload"' "\"file\":\"$CONFIG\""
    expect_not_in "$OUT" private-word

    reload 'metrics: off'
    expect_closed 9478
    expect_exit 0 run_agent loud live -- true public-word
    expect_record 'arguments=["true","public-word"]'
    reload ''
    expect_answer 200 /metrics
    expect_not_in "$SEEN" chat
}

scenario_a_bad_reload_keeps_the_old_config_and_says_why() {
    reload 'metrics: {listen: "127.0.0.1:9478"}' 'alerts: {webhooks: [{url: "ftp://127.0.0.1/made-up-secret"}]}'
    expect_in "$OUT" "$CONFIG:2:27: url"
    expect_in "$(<"$DAEMON_LOG")" "$CONFIG:2:27: url" 'the earlier config stays in force'
    expect_metrics 'config_refused 1' 'config_reloads_total{result="refused"} 1'
    expect_closed 9478
    expect_exit 0 agentmon log
    expect_in "$OUT" reload-refused "$CONFIG:2:27: url"
    expect_not_in "$OUT$(<"$DAEMON_LOG")" made-up-secret
    reload
    expect_in "$OUT" 'the file is empty'
    rm $CONFIG
    kill -HUP "$(<"$DAEMON_PID")"
    catch_up
    expect_in "$(agentmon status 2>&1)" 'the file is gone'
    reload ''
    expect_not_in "$OUT" $CONFIG
    expect_metrics 'config_refused 0'
}

scenario_a_port_in_use_stops_no_enforcement() {
    python3 -IS -c 'import signal, socket; s = socket.create_server(("127.0.0.1", 9479)); print("bound", flush=True); signal.pause()' >holder &
    holder=$!
    eventually file_has holder bound
    stop_daemon
    configure 'metrics: {listen: "127.0.0.1:9479"}'
    start_daemon
    expect_exit 0 agentmon status
    expect_in "$OUT" '127.0.0.1:9479: Address already in use'
    usual_policy
    start_agent coder leashed
    trip coder
    kill $holder
    eventually answers 200 /readyz 9479
    reload ''
    expect_not_in "$OUT" 9479
}

# kernel: matrix
scenario_health_is_told_from_the_start_and_while_the_disk_is_full() {
    forget_everything
    mkdir "$STATE"
    mount -t tmpfs -o size=2m state "$STATE"
    trap 'kill_daemon; umount "$STATE"' EXIT
    start_daemon &
    starter=$!
    eventually answers 200 /healthz
    expect_answer 503 /readyz
    expect_in "$SEEN" 'start: loading the BPF programs'
    expect_metrics 'ready 0'
    exec {idle}<>/dev/tcp/127.0.0.1/$PORT
    wait $starter
    expect_answer 200 /readyz

    usual_policy
    start_agent coder leashed
    cat /dev/zero >"$STATE/ballast" 2>/dev/null || true
    expect_exit 1 agentmon promote "$WORKSPACE/coder" --to live --reason "$(printf '%04096d' 0)"
    expect_answer 503 /readyz
    expect_in "$SEEN" 'record: '
    expect_metrics 'record_failing 1'
    expect_answer 200 /healthz
    rm "$STATE/ballast"
    eventually answers 200 /readyz
    timeout 20 cat <&"$idle" || fail 'an idle client was never sent away'
}

scenario_the_daemon_takes_no_huge_pages_where_other_programs_do() {
    expect_in "$(</proc/$$/status)" $'THP_enabled:\t1'
    expect_in "$(<"/proc/$(<"$DAEMON_PID")/status")" $'THP_enabled:\t0'
}
