# shellcheck shell=bash
# Disks that fail, and what takes the clock: pruning by age, and checkpoints.
# only when named
# slow
# shellcheck source=tests/scenarios/lib/disk.sh
source "$CHECKOUT/tests/scenarios/lib/disk.sh"

# The image is sparse, on a tmpfs of its own. Once that is full, writes to new blocks fail, and only a sync tells.
use_ext4() {
    mkdir backing
    mount -t tmpfs -o size=16m backing backing
    truncate -s 64M backing/image
    mkfs.ext4 -q -b 4096 -N 64 -O ^has_journal -E lazy_itable_init=0 backing/image
    modprobe -a loop ext4
    mount -o loop backing/image "$STATE"
    # A page at a time: 6.12's loop device reports a write of which only a part fitted as done.
    echo 4 | tee /sys/block/loop*/queue/max_sectors_kb >/dev/null
    trap 'end_daemon; umount "$STATE"; umount -l "$HERE/backing"' EXIT
}

# Mounted afresh, so that it is the disk that is checked, and not the page cache.
expect_all_on_disk() {
    end_daemon
    umount "$STATE"
    mount -o loop backing/image "$STATE"
    expect_exit 0 agentmon log verify --checkpoint "$(<"$DAEMON_LOG")"
}

scenario_lines_outlast_a_sync_that_failed() {
    use_ext4
    start_on_a_good_disk
    sync -f "$STATE"
    fstrim "$STATE" # or a free block that was once written still has room behind it
    fill backing
    expect_stop ''
    rm backing/ballast
    expect_recovery
    expect_all_on_disk
}

# With files open for writing, only the emergency remount will do. The guest has no other block device.
scenario_a_disk_that_is_read_only_for_a_while() {
    use_ext4
    start_on_a_good_disk
    sync -f "$STATE"
    echo u >/proc/sysrq-trigger
    eventually file_has /proc/mounts "$STATE ext4 ro"
    expect_stop 'Read-only file system'
    mount -o remount,rw "$STATE"
    expect_recovery
    expect_all_on_disk
}

scenario_time_that_has_passed_prunes_and_a_step_of_the_clock_does_not() {
    write_old_record
    start_daemon
    configure 'record: {maxAge: 1d}'
    trap 'date -s "-400 days" >/dev/null' EXIT
    date -s '+400 days' >/dev/null
    pause 5
    has_segment 1

    stop_daemon
    sed -Ei "s/(\"first\":11,\"age\":)[0-9]+/\\1$((86400 * 10 ** 9))/" "$RECORD/.ages"
    start_daemon
    eventually lacks_segment 1
    expect_exit 0 agentmon log verify
    expect_in "$OUT" 'begins at line 11'
    expect_in "$(agentmon log --since 1h)" 'pruned the record by age, up to line 10'
}

scenario_a_checkpoint_each_minute_but_none_when_idle() {
    start_daemon
    PATIENCE=70 eventually file_has "$DAEMON_LOG" 'checkpoint: line'
    expect_exit 0 agentmon log verify --checkpoint "$SEEN" --checkpoint "$(agentmon log --json | tail -n 1)"
    pause 65
    expect_equal 'in the journal' 1 "$(grep -c 'checkpoint: line' "$DAEMON_LOG")"
    expect_equal 'in the record' 1 "$(agentmon log | grep -c 'checkpoint: line')"
}
