# shellcheck shell=bash
# One daemon serves every scenario of a topic. A scenario may stop it; the next one finds it running again.

readonly DAEMON_PID=$RUN/daemon.pid DAEMON_LOG=$RUN/daemon.log
readonly STATE=/var/lib/agentmon PINS=/sys/fs/bpf/agentmon
# shellcheck disable=SC2034 # for the scenarios
readonly RECORD=$STATE/record CONTROL_SOCKET=/run/agentmon/control.sock

daemon_is_alive() {
    [[ -s $DAEMON_PID ]] && ! process_is_gone "$(<"$DAEMON_PID")"
}

daemon_is_ready() {
    daemon_is_alive || fail "the daemon ended before it was ready"
    [[ -S $CONTROL_SOCKET ]] && agentmon status >/dev/null 2>&1
}

# start_daemon [OPTION...]: in a session of its own and without the scenario's descriptors, since it outlives the scenario.
# shellcheck disable=SC2120 # few scenarios give it options
start_daemon() {
    (
        for descriptor in /proc/self/fd/??; do
            descriptor=${descriptor##*/}
            [[ $descriptor == '??' ]] || exec {descriptor}>&-
        done
        cd / || exit
        PATH=${SANITIZED:+$RUN/sanitized:}$PATH setsid agentmon daemon "$@" </dev/null >>"$DAEMON_LOG" 2>&1 &
        echo $! >"$DAEMON_PID"
    )
    PATIENCE=120 eventually daemon_is_ready
}

# Another release takes over: see tests/soak/reshape.
start_reshaped_daemon() {
    mkdir -p "$RUN/reshaped"
    install -m 755 "$BUILT/programs/agentmon-reshaped" "$RUN/reshaped/agentmon"
    PATH=$RUN/reshaped:$PATH start_daemon
}

ensure_daemon() {
    if daemon_is_alive; then resume_daemon; else start_daemon; fi
}

# stop_daemon [SIGNAL]
stop_daemon() {
    local pid
    pid=$(<"$DAEMON_PID")
    kill "-${1:-TERM}" "$pid"
    # Every thread must be gone before its lock is.
    eventually test ! -e "/proc/$pid"
    : >"$DAEMON_PID"
}

kill_daemon() {
    stop_daemon KILL
}

# The sanitizers look for leaks only when it ends.
expect_no_sanitizer_report() {
    ! daemon_is_alive || { resume_daemon && stop_daemon; }
    ! grep -E -A 40 'Sanitizer|runtime error:' "$DAEMON_LOG" || fail "a sanitizer reported on the daemon"
}

# Whatever happens while the daemon is suspended is the kernel's work alone.
suspend_daemon() {
    kill -STOP "$(<"$DAEMON_PID")"
    eventually file_has "/proc/$(<"$DAEMON_PID")/status" '(stopped)'
}

resume_daemon() {
    kill -CONT "$(<"$DAEMON_PID")"
}

# set_preemption MODE: for the rest of the scenario.
set_preemption() {
    local file=/sys/kernel/debug/sched/preempt
    [[ -e $file ]] || mount -t debugfs none /sys/kernel/debug
    [[ $(<$file) =~ \(([a-z]+)\) ]]
    # shellcheck disable=SC2064 # the mode that it had at first
    [[ $(trap -p EXIT) ]] || trap "echo ${BASH_REMATCH[1]} >$file" EXIT
    echo "$1" >$file
}

has_bpf_lsm() {
    [[ $(</sys/kernel/security/lsm) == *bpf* ]]
}

# What a reboot does to the kernel's state.
remove_pins() {
    rm -rf "$PINS"
}

forget_everything() {
    ! daemon_is_alive || kill_daemon
    : >"$DAEMON_PID"
    remove_pins
    rm -rf "$STATE"
}

# The daemon removes ended agents' cgroups too, so only the result counts.
cgroup_is_removed() {
    find "$1" -depth -type d -delete 2>/dev/null || [[ ! -d $1 ]]
}

# Ends the agents of `run` and those of new_cgroup, frozen or not.
remove_agents() {
    local cgroups=() cgroup
    for cgroup in /sys/fs/cgroup/agentmon /sys/fs/cgroup/w[0-9]*; do
        [[ ! -d $cgroup ]] || { echo 1 >"$cgroup/cgroup.kill" && cgroups+=("$cgroup"); }
    done
    for cgroup in "${cgroups[@]}"; do
        eventually file_has "$cgroup/cgroup.events" 'populated 0'
        eventually cgroup_is_removed "$cgroup"
    done
}

# The kernel would give them back to a daemon with a new store.
remove_labels() {
    local cgroup
    for cgroup in $(agentmon status --json | sed -n '\|"cgroup":"/agentmon/|d; s|.*"cgroup":"\([^"]*\)".*|\1|p'); do
        agentmon unlabel "$cgroup" --reason 'the topic is over' >/dev/null || return
    done
}

# Loading the programs is the slowest step under emulation, so they stay if no agent and no event is left in the kernel.
prepare_next_topic() {
    if daemon_is_alive && resume_daemon && (remove_agents && remove_labels && stop_daemon) &&
        [[ $(bpftool --json map dump pinned "$PINS"/v*/maps/bindings) == '[]' ]]; then
        rm -rf "$STATE"
    else
        forget_everything
    fi
    rm -rf /etc/agentmon
}
