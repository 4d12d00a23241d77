# shellcheck shell=bash
# No agent starves another's evidence, by filling the record's disk or by filling the record.
# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"
# shellcheck source=tests/scenarios/lib/disk.sh
source "$CHECKOUT/tests/scenarios/lib/disk.sh"

before_each() {
    :
}

# start_hog: as root, in a workspace of its own.
start_hog() {
    WORKSPACE=$WORKSPACE-hogs start_attempts hog leashed
}

# The state and a work directory on one ext4 disk, of which the record sets 7 MiB aside.
share_a_disk() {
    end_daemon
    rm -rf "$STATE"
    mkdir "$STATE" disk
    modprobe -a loop ext4
    modprobe -q crc32c_generic || true # which ext4 needs before Linux 6.14
    mkfs.ext4 -q -O ^has_journal -b 4096 -N 64 "$RUN/$WORKSPACE.image" 256M
    mount -o loop "$RUN/$WORKSPACE.image" disk
    mkdir disk/state disk/work
    mount --bind disk/state "$STATE"
    trap 'end_daemon; umount "$STATE"; umount -l "$HERE/disk"; rm -f "$RUN/$WORKSPACE.image"' EXIT
}

floods_past_its_share() {
    expect EACCES hog flood 500 "$1"
    file_has "$DAEMON_LOG" 'hogs/hog has used its share'
}

hog_starts_programs() {
    tell hog exec /usr/bin/true
    hear hog
    [[ $ANSWER == ok ]]
}

has_counted_losses() {
    [[ $(gzip -dcf "$RECORD"/*.jsonl* | grep -F '"type":"loss"') == *'"agent":"hog"'* ]]
}

scenario_an_agent_that_fills_the_disk_and_then_the_reserve_stops_only_itself() {
    local deep
    deep=$HERE$(printf '/%0250d' {1..14})
    share_a_disk
    mkdir -p "$deep"
    start_sinks
    start_daemon
    # Small segments, so that the record would go on in a new one if it could.
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}" 'record: {maxSize: 2Mi}'
    usual_policy "practice: {use: [base], programs: [/usr/bin/python3, /usr/bin/true, $ATTEMPT], write: [$HERE/disk/work]}"
    start_agent coder leashed
    start_hog
    expect_not_in "$(agentmon status)" 'DISK FULL'

    expect ENOSPC hog fill_disk "$HERE/disk/work"
    eventually status_says 'DISK FULL'
    expect ok hog exec /usr/bin/true
    eventually floods_past_its_share "$deep"
    expect EACCES hog flood 2000 "$deep"
    expect EACCES hog exec /usr/bin/true

    expect ok coder connect "$MODEL" 80
    start_agent newcomer leashed
    trip newcomer
    expect_tier newcomer practice
    expect_exit 0 agentmon promote "$WORKSPACE/newcomer" --reason reviewed
    expect ok newcomer connect "$MODEL" 80
    expect_decisions 2 "target=$MODEL:80" verdict=allow
    eventually has_got hook 1
    expect_own_alerts 1 "the record's disk is full"
    expect_not_in "$(<"$DAEMON_LOG")" 'cannot store'
    expect_not_in "$(<"$DAEMON_LOG")" 'cannot write'

    expect ok hog stop_filling
    rm disk/work/*
    eventually hog_starts_programs
    expect_not_in "$(agentmon status)" 'DISK FULL'
    eventually has_counted_losses
    eventually test -e "$RECORD/00000000000000000001.jsonl.gz"
    expect_exit 0 agentmon log verify
}

is_within() {
    SEEN=$(cat "$RECORD"/*.jsonl* 2>/dev/null | wc -c)
    ((SEEN <= $1))
}

scenario_a_flood_prunes_an_acknowledged_incident_and_not_an_open_one() {
    local before
    ensure_daemon
    configure 'record: {maxSize: 1Mi}'
    usual_policy "practice: {use: [base], programs: [/usr/bin/python3, $ATTEMPT]}"
    start_agent settled leashed
    expect EPERM settled connect "$STRANGER2" 80
    find_alert
    agentmon ack "$ID"
    start_agent coder leashed
    expect ok coder connect "$MODEL" 80
    trip coder
    find_alert
    before=$(agentmon log --json --agent "$WORKSPACE/coder")
    expect_in "$before" '"type":"agent"' '"verdict":"allow"' '"signal":true' '"type":"tier"' '"type":"incident"'

    start_hog
    expect EACCES hog exec /usr/bin/true
    expect EACCES hog flood 12000 "$HERE"
    catch_up
    eventually lacks_segment 1
    eventually is_within $((1 << 20))
    expect_equal "the open incident's lines" "$before" "$(agentmon log --json --agent "$WORKSPACE/coder")"
    expect_equal "the acknowledged one's" '' "$(agentmon log --agent "$WORKSPACE/settled")"
    expect_in "$(grep -F '"agent":"hog"' "$RECORD/00000000000000000000.jsonl" | grep -F '"signal":true')" /usr/bin/true
    expect_not_in "$(agentmon alerts)" 'were pruned'
    expect_exit 0 agentmon report --incident "$ID" --bundle bundle
    expect_exit 0 agentmon log verify bundle
    expect_in "$OUT" 'kept for open incidents'
}
