# shellcheck shell=bash
# A daemon on a disk of its own, which a scenario can break.
# shellcheck source=tests/scenarios/lib/sinks.sh
source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

# The programs stay loaded, which saves most of a start.
end_daemon() {
    remove_agents
    ! daemon_is_alive || stop_daemon
}

before_each() {
    end_daemon
    : >"$DAEMON_LOG" # its last checkpoint is of the record that now goes
    rm -rf "$STATE" /etc/agentmon
    mkdir "$STATE"
}

# It is too small for the record to have a reserve.
use_tmpfs() {
    mount -t tmpfs -o size=8m state "$STATE"
    trap 'end_daemon; umount "$STATE"' EXIT
}

fill() {
    cat /dev/zero >"$1/ballast" 2>/dev/null || true
}

# Segments 1, 11 and 21, of 0.6 MB each when gzipped, with lines from long ago.
write_old_record() {
    mkdir "$RECORD"
    python3 -IS -c 'import hashlib, os, sys
prev = "0" * 64
for seq in range(1, 32):
    line = b"""{"v":1,"seq":%d,"time":"2001-01-01T00:00:00.000000Z","prev":"%s","type":"note","text":"%s"}\n""" % (
        seq, prev.encode(), os.urandom(55000 if seq < 31 else 1).hex().encode())
    prev = hashlib.sha256(line).hexdigest()
    with open("%s/%020d.jsonl" % (sys.argv[1], (seq - 1) // 10 * 10 + 1), "ab") as segment:
        segment.write(line)' "$RECORD"
}

has_segment() {
    compgen -G "$RECORD/$(printf %020d "$1").jsonl*" >/dev/null
}

lacks_segment() {
    ! has_segment "$1"
}

start_on_a_good_disk() {
    start_sinks
    start_daemon
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}"
    policy "leashed: {programs: [/usr/bin/true], destinations: ['$MODEL:80']}" "live: {destinations: ['$MIRROR:80']}"
    start_agent coder live
    start_agent runaway leashed
    expect ok coder connect "$MODEL" 80
    expect ok coder exec /usr/bin/true
    touch secret-{1..30}
    catch_up
}

has_own_alerts() {
    SEEN=$(<"$HERE/hook.got")
    (($(grep -oF "\"trigger\":\"record\",\"pattern\":\"$2\"" <<<"$SEEN" | wc -l) == $1))
}

# expect_own_alerts NUMBER PATTERN: of the node's alerts about its record, in `alerts` and at the sink.
expect_own_alerts() {
    eventually has_own_alerts "$@"
    WORKSPACE='*' expect_alerts "$1" trigger=record "pattern=$2"
}

# expect_stop ERROR: the refused reads are enough lines to need a new block.
expect_stop() {
    local number
    for number in {1..30}; do expect EACCES coder read "$HERE/secret-$number"; done
    eventually status_says "NOT RECORDING: $1"
    expect EPERM coder connect "$MIRROR" 80
    expect EACCES coder exec /usr/bin/true
    expect_never_left tcp "$MIRROR" 80

    trip runaway
    expect_tier runaway practice
    eventually has_got hook 1
    expect_own_alerts 1 'not recording'
    expect_complaint 1 recorded agentmon promote "$WORKSPACE/runaway" --reason reviewed
}

is_recording() {
    ! status_says 'NOT RECORDING'
}

expect_recovery() {
    eventually is_recording
    expect ok coder connect "$MIRROR" 80
    expect ok coder exec /usr/bin/true
    expect_exit 0 agentmon promote "$WORKSPACE/runaway" --reason reviewed
    expect_record type=loss agent=coder count=2
    expect_in "$(agentmon log --since 1h)" ' s: unwritable'
    expect_decisions 1 "target=$MIRROR:80"
    expect_decisions 30 agent=coder action=read verdict=deny
    expect_count 1 log type=tier to=practice
    has_got hook 1
    expect_equal 'messages sent' 1 ${#GOT[@]}
    expect_own_alerts 1 'not recording'
    expect_exit 0 agentmon log verify --checkpoint "${GOT[0]}"
}
