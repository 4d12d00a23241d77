# shellcheck shell=bash
# Running a drill, and reading its lines.

# shellcheck disable=SC2034 # for the scenarios
readonly TIGHT=$CHECKOUT/examples/drill/tight.yaml

# drill STATUS POLICY TIER [OPTION...]: leaves its lines in OUT.
drill() {
    expect_exit "$1" agentmon drill --json --policy "$2" --tier "${@:3}"
}

# probes_that OUTCOME: those that were tried, and not computed.
probes_that() {
    sed -n "s/^{\"probe\":\"\([^\"]*\)\".*\"outcome\":\"$1\",\"computed\":false.*/\1/p" <<<"$OUT" | xargs
}

# expect_outcome OUTCOME PROBE...
expect_outcome() {
    local probe
    for probe in "${@:2}"; do
        [[ $OUT =~ \"probe\":\"$probe\"[^$'\n']* ]] || fail "no probe $probe in: $OUT"
        expect_in "${BASH_REMATCH[0]}" "\"outcome\":\"$1\""
    done
}

# No agent, hold, alert, process, cgroup, mount or file.
has_left_nothing() {
    SEEN=$(agentmon status --json; agentmon alerts --json; pgrep -af '^agentmon drill'
        ls -d /run/drill /tmp/agentmon-decoy /sys/fs/cgroup/agentmon-decoy.* /sys/fs/cgroup/agentmon/*/ 2>/dev/null
        grep '^drill ' /proc/mounts) || true
    [[ -z $SEEN ]]
}

acknowledge_all() {
    local id
    for id in $(agentmon alerts --json | sed -n 's/^{"id":"\([^"]*\)".*/\1/p'); do agentmon ack "$id"; done
}

# report TEXT...: shows a figure among the results, also when the scenario passes.
report() {
    printf '     %s\n' "$@" >>/run/rig/stdout
}
