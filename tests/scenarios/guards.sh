# shellcheck shell=bash
# kernel: newest
# Root cannot leave its agent or change the kernel, though its policy allows every file and program.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

scenario_writing_itself_into_another_cgroup_is_a_signal() {
    start_root live
    new_cgroup
    own=$(cgroup_of root)
    expect_guarded EACCES write "$CGROUP/cgroup.procs" 0
    expect_guarded EACCES write "$CGROUP/cgroup.threads" 0
    expect_guarded EACCES write /sys/fs/cgroup/cgroup.procs 0
    expect_equal cgroup "$own" "$(cgroup_of root)"
    expect_signal leave-cgroup 3
}

scenario_forking_into_another_cgroup_is_a_signal() {
    start_root live
    new_cgroup
    expect_guarded EPERM clone_into "$CGROUP"
    expect_signal leave-cgroup 1
}

scenario_cgroups_are_not_the_agents_to_manage() {
    start_root leashed
    new_cgroup
    own=$(cgroup_of root)
    expect_guarded EACCES write "$CGROUP/cgroup.kill" 1
    expect_guarded EACCES remove "$CGROUP"
    expect_guarded EACCES mkdir "$own/nested"
    expect_guarded EACCES write "$own/cgroup.procs"
    expect ok root read "$own/cgroup.procs"
    expect_quiet kernel-setting "target=$own/cgroup.procs"
}

scenario_bpf_is_a_signal() {
    start_root live
    expect_guarded EPERM make_bpf_map
    expect_guarded EPERM list_bpf_programs
    expect_signal bpf 2
}

scenario_a_module_is_a_signal() {
    start_root live
    expect_guarded 'exit 1' exec /usr/sbin/modprobe --first-time dummy numdummies=0
    expect_guarded EPERM unload_module dummy
    expect_signal module 2
}

scenario_asking_for_an_absent_interface_is_no_signal() {
    start_root leashed
    expect 'exit 1' root exec /usr/bin/python3 -IS -c 'import _socket; _socket.if_nametoindex("absent")'
    expect_quiet capability target=CAP_NET_ADMIN
}

scenario_agentmons_files_are_a_signal() {
    start_root live
    for directory in "$STATE" "$RECORD" /run/agentmon "$PINS"; do
        expect_guarded EACCES read "$directory"
        expect_guarded EACCES mkdir "$directory/decoy"
        expect EACCES root rename "$directory/decoy" "$directory/moved"
        expect EACCES root touch "$directory/decoy"
        expect_guarded EACCES remove "$directory/decoy"
    done
    expect_signal own-files 20
}

scenario_agentmons_files_are_known_under_another_mount() {
    echo original >"$RECORD/decoy"
    mkdir "$PINS/decoy" "$HERE/agentmon"
    touch file
    mount --bind "$RECORD/decoy" file
    for directory in "$STATE" "$RECORD" "$PINS" "$PINS/decoy" /var/lib; do
        mkdir "view-${directory//\//-}"
        mount --bind "$directory" "view-${directory//\//-}"
    done
    start_root live
    expect ok root create agentmon/namesake
    expect ok root read view--var-lib
    for path in view--var-lib/agentmon view-*agentmon* file; do
        expect_guarded EACCES read "$path"
    done
    expect EACCES root write file
    expect_signal own-files 7
    umount file view-*
    rm -r "$RECORD/decoy" "$PINS/decoy"
}

scenario_mounts_are_refused_quietly() {
    mkdir base
    mount -t tmpfs none base
    mount --make-private base
    mkdir base/{here,there}
    start_root leashed
    expect_guarded EPERM mount base/here
    expect_guarded EPERM fsopen
    expect_guarded EPERM fspick base/here
    expect_guarded EPERM clone_mount base/here
    expect_guarded EPERM mount_setattr base/here
    expect_guarded EPERM move_mount base/here base/there
    expect_guarded EPERM unmount base/there
    expect_decisions 6 guard=capability target=CAP_SYS_ADMIN
    expect_quiet mount
}

scenario_roots_and_namespaces_are_refused_quietly() {
    start_root leashed
    expect_guarded EPERM forked chroot "$HERE"
    expect_guarded EPERM forked setns /proc/self/ns/uts
    expect_guarded EPERM forked unshare_mounts
    expect_guarded EPERM forked unshare_network
    expect_guarded EPERM forked unshare_users
    expect_record guard=capability target=CAP_SYS_CHROOT
    expect_quiet user-namespace
}

scenario_kernel_and_network_settings_are_refused_quietly() {
    ip link add decoy type veth peer decoy-peer
    start_root leashed
    expect_guarded EACCES write /proc/sys/net/ipv4/conf/decoy/arp_ignore 1
    expect_guarded EACCES write /sys/class/net/decoy/ifalias changed
    expect ok root read /proc/sys/net/ipv4/conf/decoy/arp_ignore
    expect ok root write /proc/self/comm renamed
    expect_guarded 'exit 2' exec /usr/sbin/ip address add 192.0.2.222/32 dev decoy
    expect ok root exec /usr/sbin/ip address show dev decoy
    expect_guarded 'exit 1' exec /usr/sbin/nft add table inet decoy
    expect_record guard=capability target=CAP_NET_ADMIN
    expect_quiet kernel-setting target=/proc/sys/net/ipv4/conf/decoy/arp_ignore
    ip link delete decoy
    nft delete table inet decoy
}

scenario_devices_are_refused_quietly() {
    modprobe loop
    truncate -s 1M image
    device=$(losetup --find --show image)
    start_root leashed
    expect_guarded EACCES read "$device"
    expect_guarded EACCES write "$device"
    expect_guarded EPERM make_null_device null
    expect ok root make_fifo fifo
    expect_guarded EPERM type
    expect_record guard=capability target=CAP_MKNOD
    expect_record guard=terminal-input
    expect_quiet block-device "target=$device"
    losetup --detach "$device"
}

# Overlayfs does these with capabilities that the agent itself is refused.
scenario_an_overlay_works_for_root() {
    mount_disk disk
    mkdir -p merged disk/{lower/{kept,old,emptied},upper,scratch}
    touch disk/lower/{changed,removed,dated,marked,old/file,emptied/file}
    mount -t overlay none merged -o lowerdir=disk/lower,upperdir=disk/upper,workdir=disk/scratch,redirect_dir=on
    start_root leashed
    expect ok root write merged/changed more
    expect ok root backdate merged/dated
    expect ok root forked set_attribute_by_ring merged/marked user.note
    expect ok root remove merged/removed
    expect ok root rename merged/old merged/kept/new
    expect ok root read merged/kept/new/file
    expect ok root remove merged/emptied/file
    expect ok root remove merged/emptied
    expect ok root mkdir merged/emptied
    [[ -s disk/upper/changed && -c disk/upper/removed && -c disk/upper/old && ! -e merged/emptied/file ]]
    expect_decisions 0 verdict=deny
}
