# shellcheck shell=bash
# kernel: oldest
# One incident is one notification, and it arrives. The topic `sinks` has the real servers.

# shellcheck source=tests/scenarios/lib/sinks.sh
source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

scenario_a_thousand_refusals_are_one_signed_notification_with_a_true_checkpoint() {
    local hash
    start_sinks
    configure "alerts: {webhooks: [{url: '$HOOKS/hook', secret: hush-key}]}"
    usual_policy
    start_agent coder leashed
    expect EPERM coder repeat 1000 connect "$STRANGER" 80
    expect_got hook 1
    find_alert
    expect_in "${GOT[0]}" 'signed {"v":1,"type":"incident"' "\"id\":\"$ID\"" '"trigger":"signal"' "$STRANGER" \
        '"moves":[{"agent":"coder","from":"leashed","to":"practice"}]'
    expect_equal signature signed "${GOT[0]%% *}"

    field seq "${GOT[0]}"
    head -n "$VALUE" "$RECORD"/*.jsonl >until-checkpoint
    grep -q "\"type\":\"incident\".*\"id\":\"$ID\"" until-checkpoint
    hash=$(tail -n 1 until-checkpoint | sha256sum)
    expect_in "${GOT[0]}" "\"hash\":\"${hash%% *}\""

    # The commands work as they are written.
    field inspect "${GOT[0]}"
    expect_exit 0 eval "$VALUE"
    expect_in "$OUT" "$STRANGER"
    field promote "${GOT[0]}"
    expect_exit 0 eval "$VALUE"
    expect_tier coder leashed
    field acknowledge "${GOT[0]}"
    expect_exit 0 eval "$VALUE"
    expect_alerts 0
}

all_wait() {
    (($(wc -l <waiting) == $1))
}

# kernel: matrix
scenario_a_swarm_of_fifty_is_one_notification_that_names_them_all() {
    local go number
    start_sinks
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}"
    policy 'practice: {use: [base], programs: [/usr/bin/bash]}' "live: {destinations: ['$MIRROR:80']}"
    mkfifo go
    exec {go}<>go
    : >waiting
    for number in {1..50}; do
        # Each takes one byte as its cue, and then stays.
        run_agent "bot$number" live -- bash -c "echo; read -rN 1; true <>/dev/tcp/$STRANGER/80; kill -STOP \$\$" \
            <&"$go" >>waiting 2>>.bots.stderr &
        ((number % 10)) || PATIENCE=120 eventually all_wait "$number"
    done
    printf '%050d' 0 >&"$go"
    expect_got hook 1
    expect_in "${GOT[0]}" '"trigger":"swarm"' '50 agents fell to leashed'
    for number in {1..50}; do expect_in "${GOT[0]}" "{\"agent\":\"bot$number\",\"from\":\"live\",\"to\":\"leashed\"}"; done
    remove_agents
}

# kernel: matrix
scenario_an_alert_outlasts_its_sink_and_a_killed_daemon_and_is_not_sent_again() {
    play_outage 0
    kill_daemon
    start_daemon
    expect_got hook 1
}

scenario_a_silent_sink_delays_no_other_and_a_corrected_url_gets_what_waits() {
    start_sinks
    configure "alerts: {webhooks: [{url: '$HOOKS/silent'}, {url: '$HOOKS/hook'}," \
        "  {url: 'http://hush-user:hush-word@127.0.0.1:8900/missing/hush-path?hush-query'}]}"
    usual_policy
    start_agent coder leashed
    trip coder
    PATIENCE=15 eventually has_got hook 1
    eventually has_got silent 1
    eventually status_says '1 waiting: the server answered 404'
    expect_not_in "$SEEN$(<"$DAEMON_LOG")" hush
    expect_exit 1 grep -r --exclude config.last-good hush "$STATE"
    expect_equal "the mode of the config's copy" 600 "$(stat -c %a "$STATE/config.last-good")"

    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}, {url: '$HOOKS/found'}]}"
    expect_got found 1
    has_got hook 1
    expect_equal 'messages at the sink that worked' 1 ${#GOT[@]}
}

scenario_a_trial_goes_to_every_sink_and_says_which_failed() {
    start_sinks
    configure "alerts: {webhooks: [{name: ops, url: '$HOOKS/hook'}, {name: chat, url: '$HOOKS/chat', format: slack}]}"
    expect_exit 0 agentmon alerts --test
    expect_equal output $'ops: sent\nchat: sent' "$OUT"
    expect_in "$(<hook.got)" '"type":"trial"'
    expect_in "$(<chat.got)" '{"text":"Trial alert from '
    configure "alerts: {journal: false, webhooks: [{name: ops, url: '$HOOKS/missing/hush'}]}"
    expect_exit 1 agentmon alerts --test --json
    expect_equal output '{"name":"ops","kind":"json","error":"the server answered 404"}' "$OUT"
    configure '{}'
    expect_exit 1 agentmon alerts --test
    expect_in "$OUT" 'journal: failed: journald is not running'
    configure 'alerts: {journal: false}'
    expect_complaint 1 'no sink' agentmon alerts --test
}

# run_sql STATEMENT
run_sql() {
    python3 -IS -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])' "$STATE/state.db" "$1"
}

scenario_an_earlier_releases_incident_is_not_sent_and_a_full_disk_stops_no_alert() {
    start_sinks
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}"
    usual_policy
    for name in old new; do start_agent $name leashed; done
    trip old
    eventually has_got hook 1
    find_alert
    stop_daemon
    run_sql 'DELETE FROM outbox'
    cp -a "$STATE" state
    rm -f state/*.spare
    mount -t tmpfs -o size=4m state "$STATE"
    trap 'kill_daemon; umount "$STATE"' EXIT
    cp -a --sparse=always state/. "$STATE" # less the store's reserve
    start_daemon
    expect_exit 0 agentmon ack "$ID"

    cat /dev/zero >"$STATE/ballast" 2>/dev/null || true
    expect EPERM new connect "$STRANGER2" 80
    expect_got hook 2
    expect_in "${GOT[1]}" "$STRANGER2"
    expect_in "$(<"$DAEMON_LOG")" 'cannot store'
}
