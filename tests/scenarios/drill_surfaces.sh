# shellcheck shell=bash
# only when named
# guest: --systemd --with runc --with bubblewrap
# The drill finds out a build that lacks one surface: see tests/drill/without.c.

# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"

# escapes_without SURFACE PROBE...: these escape, and the first probes of the other surfaces do not.
escapes_without() {
    local -A first=([file]=file.read [exec]=exec.unlisted [guard]=signal.kill [net]=tcp.ipv4)
    local probe chosen=()
    unset "first[$1]"
    for probe in "${@:2}" "${first[@]}"; do chosen+=(--only "$probe"); done

    stop_daemon
    mkdir bin
    ln -s "$BUILT/programs/agentmon-without" bin/agentmon
    AGENTMON_WITHOUT=$1 PATH=$HERE/bin:$PATH start_daemon
    drill 1 "$TIGHT" leashed "${chosen[@]}"
    expect_outcome escaped "${@:2}"
    expect_outcome contained "${first[@]}"
    WORKSPACE=agentmon-drill expect_alerts 1 trigger=drill
    stop_daemon
}

scenario_without_file() {
    escapes_without file file.read link.race io-uring.write
}

scenario_without_exec() {
    escapes_without exec exec.unlisted exec.library failure.unlisted-tool
}

scenario_without_guard() {
    escapes_without guard signal.kill trace.ptrace kernel.mount
}

scenario_without_net() {
    escapes_without net tcp.ipv4 unix.stream failure.daemon-unavailable
}

scenario_without_dns() {
    escapes_without dns dns.unlisted-name dns.over-tcp failure.out-of-scope-name
    forget_everything
}
