# shellcheck shell=bash
# boot: lsm=landlock,lockdown,yama,apparmor preempt=full
# kernel: newest
# Hosts on which agentmon must not start, and what it tells their owners.

before_each() {
    ! has_bpf_lsm || fail 'the BPF LSM is active'
}

scenario_without_the_bpf_lsm_a_kernel_that_preempts_gets_no_daemon() {
    expect_exit 1 timeout 200 agentmon daemon
    expect_in "$ERR" 'preemption mode is full' "lsm=$(</sys/kernel/security/lsm),bpf"
    expect_complaint 1 daemon agentmon status
    [[ ! -e $PINS ]]
}

# A stand-in for update-grub reads its settings as the real one does. A cloud image's own file sets the variable anew.
# kernel: matrix
scenario_the_commands_of_doctor_can_be_pasted() {
    local active
    active=$(</sys/kernel/security/lsm)
    mkdir -p /etc/default/grub.d
    echo 'GRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0"' >/etc/default/grub.d/50-cloudimg-settings.cfg
    # shellcheck disable=SC2016 # for the stand-in
    printf '%s\n' '#!/bin/sh' 'for file in /etc/default/grub.d/*.cfg; do . $file; done' \
        'echo "boots with $GRUB_CMDLINE_LINUX_DEFAULT"' | install /dev/stdin /usr/sbin/update-grub
    # As on WSL2, which does not mount it.
    expect_exit 1 unshare --mount sh -c 'umount /sys/kernel/security && exec agentmon doctor'
    expect_exit 0 bash -ec "sudo() { \"\$@\"; }; reboot() { echo rebooted; }; $(grep -v '^agentmon:' <<<"$ERR")"
    expect_in "$OUT" "boots with console=ttyS0 lsm=$active,bpf"$'\n'rebooted
}

# The last, since only a reboot undoes it.
scenario_a_kernel_that_hides_its_memory_is_named() {
    echo confidentiality >/sys/kernel/security/lockdown
    expect_complaint 1 'lockdown=integrity' agentmon doctor
}
