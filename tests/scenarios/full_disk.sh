# shellcheck shell=bash
# kernel: oldest
# No record, no action; and the way out of a disk that the record itself has filled.
# shellcheck source=tests/scenarios/lib/disk.sh
source "$CHECKOUT/tests/scenarios/lib/disk.sh"

# kernel: matrix
scenario_agents_stop_and_alerts_go_on_until_pruning_makes_room() {
    use_tmpfs
    write_old_record
    start_on_a_good_disk
    eventually test -e "$RECORD/.00000000000000000021.summary"
    fill "$STATE"
    expect_stop 'No space left'
    has_segment 1
    expect_complaint 1 'not stored yet' agentmon lockdown elsewhere

    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}" 'record: {maxSize: 1Mi}'
    expect_recovery
    expect_in "$OUT" 'begins at line 21'
    expect_in "$(agentmon log --since 1h)" 'pruned the record by size, up to line 20'
    expect_exit 0 agentmon lockdown --lift elsewhere --reason reviewed

    end_daemon
    expect_exit 0 agentmon log verify --checkpoint "$(<"$DAEMON_LOG")"
    expect_complaint 2 "'21:abc'" agentmon log verify --checkpoint 21:abc
    sed -i '$d' "$RECORD"/*.jsonl
    expect_exit 0 agentmon log verify
    expect_complaint 1 'tail was cut' agentmon log verify --checkpoint "$(<"$DAEMON_LOG")"
    rm "$RECORD"/*021.jsonl.gz
    expect_complaint 1 'not pruned' agentmon log verify
}
