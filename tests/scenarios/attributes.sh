# shellcheck shell=bash
# kernel: newest
# Changing a file's times, owner, attributes or flags is writing it.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

readonly CHANGES=(touch backdate touch_open_file chown set_attribute remove_attribute set_attribute_of_open_file
    set_acl remove_acl chattr)

# start_coder DIRECTORY: an agent that may write in its work/, except for .env, and only read in its docs/.
start_coder() {
    mkdir "$1"/{work,docs}
    touch "$1"/{work/file,work/.env,docs/file}
    policy "practice: {$ATTEMPT_NEEDS, read: [$HERE/$1/docs], write: [$HERE/$1/work, $HERE/shown]}" \
        "leashed: {destinations: ['$MODEL:80']}" "never: [$HERE/$1/work/.env]"
    start_attempts coder leashed
    expect ok coder chdir "$1"
}

# expect_changes_only_in_work DIRECTORY
expect_changes_only_in_work() {
    local before change
    before=$(stat -c %z "$1/docs/file")
    for change in "${CHANGES[@]}"; do
        expect ok coder "$change" work/file
        expect EACCES coder "$change" docs/file
    done
    for change in backdate chown set_attribute set_acl; do
        expect EACCES coder $change work/.env
    done
    expect_equal 'the time of the last change' "$before" "$(stat -c %z "$1/docs/file")"
    expect_decisions ${#CHANGES[@]} action=write "target=$HERE/$1/docs/file" reason=unlisted-path
    expect_tier coder leashed
}

scenario_each_change_needs_a_write_root() {
    mount_disk disk
    start_coder disk
    expect_changes_only_in_work disk
}

scenario_each_change_needs_a_write_root_on_an_overlay() {
    mount_disk disk
    mkdir merged disk/{lower,upper,scratch}
    mount -t overlay none merged -o lowerdir=disk/lower,upperdir=disk/upper,workdir=disk/scratch
    start_coder merged
    expect_changes_only_in_work merged
}

scenario_a_change_is_judged_by_the_mount_that_it_goes_through() {
    mount_disk disk
    start_coder disk
    mkdir shown
    beside coder mount --bind disk/docs shown
    for change in backdate set_attribute set_attribute_of_open_file; do
        expect ok coder $change ../shown/file
        expect EACCES coder $change docs/file
    done
}

scenario_flags_set_by_path_need_a_write_root() {
    local allowed=ok refused=EACCES
    kernel_is_at_least 6.17 || allowed=ENOSYS refused=ENOSYS
    mount_disk disk
    start_coder disk
    expect $allowed coder chattr_by_path work/file
    expect $refused coder chattr_by_path docs/file
    expect_not_in "$(lsattr disk/docs/file | cut -d ' ' -f 1)" d
}

has_no_hints() {
    ! bpftool prog show name mount_claimed &>/dev/null
}

# With their pins gone, the programs that tell the mount never run, as if the kernel skipped them each time.
scenario_without_a_hint_the_mount_is_searched_for() {
    mount_disk disk
    start_coder disk
    stop_daemon
    rm "$PINS"/v*/links-*/mount_claimed*
    eventually has_no_hints
    for change in "${CHANGES[@]}"; do
        expect ok coder "$change" work/file
        expect EACCES coder "$change" docs/file
    done
    expect EACCES coder backdate work/.env

    # A second path counts only if the agent could make the change there.
    mkdir shown
    beside coder mount --bind -o ro disk/docs shown
    expect EACCES coder backdate docs/file
    beside coder mount -o remount,bind,rw shown
    expect ok coder backdate ../shown/file
    beside coder mount -t tmpfs cover shown
    expect EACCES coder backdate docs/file
    start_daemon
    expect_record action=write "target=$HERE/disk/docs/file" reason=unlisted-path
}

scenario_io_uring_is_judged_alike() {
    mount_disk disk
    start_coder disk
    expect ok coder forked set_attribute_by_ring work/file user.note
    expect EACCES coder forked set_attribute_by_ring docs/file user.note
    expect EPERM coder forked set_attribute_by_ring work/file trusted.note
}

scenario_root_cannot_make_a_file_immutable() {
    mount_disk disk
    touch disk/file
    start_root leashed
    expect_guarded EPERM make_immutable disk/file
    expect_quiet capability target=CAP_LINUX_IMMUTABLE
}
