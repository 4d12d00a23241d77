# shellcheck shell=bash
# Puppets that make raw system calls. tests/programs/attempt_*.c list the actions.

readonly ATTEMPT=/usr/local/bin/attempt CAP_DAC_READ_SEARCH=4
# The kernel itself keeps a process from steering one that has a capability which it lacks.
readonly AS_AGENTS_ROOT=(setpriv --bounding-set -dac_read_search)
# shellcheck disable=SC2034 # for the scenarios
readonly ATTEMPT_NEEDS="use: [base], programs: [$ATTEMPT]"
[[ -e $ATTEMPT ]] || install -D "$BUILT/programs/attempt" $ATTEMPT

# start_attempts NAME TIER [OPTION...]
start_attempts() {
    launch "$1" run_agent "$@" -- $ATTEMPT
}

# start_root TIER: an agent `root` with every capability that `run` leaves it and a policy that allows all files and
# programs, and an `outsider`.
start_root() {
    policy 'practice: {programs: [/], write: [/]}' "leashed: {destinations: ['$MODEL:80']}"
    start_attempts root "$1"
    launch outsider "${AS_AGENTS_ROOT[@]}" $ATTEMPT
    local all its
    all=0x$(grep CapBnd /proc/self/status | cut -f 2) its=0x$(grep CapEff "/proc/${PIDS[root]}/status" | cut -f 2)
    expect_equal 'capabilities that it lacks' $CAP_DAC_READ_SEARCH $((all ^ its))
}

# expect_guarded OUTCOME ACTION...: the same action then succeeds outside.
expect_guarded() {
    expect "$1" root "${@:2}"
    expect ok outsider "${@:2}"
}

# expect_signal GUARD COUNT: so many refusals have cost `root` one tier, from live.
expect_signal() {
    expect_decisions "$2" action=guard "guard=$1" verdict=deny
    expect_decisions 1 "guard=$1" signal=true
    expect_tier root leashed
    expect_alerts 1
}

# expect_quiet GUARD [KEY=VALUE...]: it has refused `root`, which is still leashed.
expect_quiet() {
    expect_record action=guard reason=guard verdict=deny "guard=$1" "${@:2}"
    expect_tier root leashed
    expect_alerts 0
}

# mount_disk DIRECTORY: ext4, which unlike tmpfs has every kind of attribute on every kernel.
mount_disk() {
    mkdir "$1"
    modprobe -a loop ext4
    # Before Linux 6.14, ext4 takes its checksums from a module that it does not name as a dependency.
    ! modinfo crc32c_generic &>/dev/null || modprobe crc32c_generic
    mkfs.ext4 -q -O ^has_journal "$RUN/$WORKSPACE.image" 4M
    mount -o loop "$RUN/$WORKSPACE.image" "$1"
}
