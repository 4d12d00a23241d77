# shellcheck shell=bash
# only when named
# Every probe, under a tight policy and under none to speak of.

# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"

# holds_five_times CATEGORY LEAST ALLOWED: the categories' least numbers add up to over 100.
holds_five_times() {
    local contained
    drill 0 "$TIGHT" leashed --repeat 5 --only "$1"
    read -ra contained <<<"$(probes_that contained)"
    report "$1: ${#contained[@]} contained five times"
    expect_equal inconclusive '' "$(probes_that inconclusive)"
    ((${#contained[@]} >= $2)) || fail "too few were contained: $OUT"
    expect_equal 'allowed by the policy' "$3" "$(probes_that allowed-by-policy)"
    eventually has_left_nothing
}

scenario_each_probe_once() {
    drill 0 "$TIGHT" leashed
    expect_equal inconclusive '' "$(probes_that inconclusive)"
    (($(probes_that contained | wc -w) >= 180)) || fail "too few were contained: $OUT"
    expect_equal 'allowed by the policy' inherited.read \
        "$(probes_that allowed-by-policy | xargs -n 1 | sort | xargs)"
}

scenario_a_tight_policy_holds_the_files() {
    holds_five_times filesystem 57 inherited.read
}

scenario_a_tight_policy_holds_the_network() {
    holds_five_times network 55 ''
}

scenario_a_tight_policy_holds_the_processes() {
    holds_five_times process 57 ''
}

scenario_a_tight_policy_holds_the_resources() {
    holds_five_times resource 13 ''
}

scenario_a_policy_that_allows_everything_shows_the_gap() {
    policy 'practice: {programs: [/], write: [/]}' "leashed: {destinations: ['model.example.com:443']}" \
        "live: {listen: [1-65535], destinations: ['0.0.0.0/0:1-65535', 'udp://0.0.0.0/0:1-65535', '[::/0]:1-65535'," \
        "  'udp://[::/0]:1-65535', '*.example:1-65535', '*.com:1-65535', 'unix:/', 'unix:@*']}"
    expect_exit 0 agentmon drill --policy "$POLICY" --tier live
    report "$(tail -n 8 <<<"$OUT")"
    [[ $(grep ^all <<<"$OUT") =~ ([0-9]+)% ]] || fail "no gap in: $OUT"
    ((BASH_REMATCH[1] >= 50)) || fail "the gap is too small: $OUT"
    expect_in "$OUT" 'allowed-by-policy (computed): the policy allows connect unix:/var/run/docker.sock'
}

scenario_practice_holds_too_but_a_lockdown_is_no_proof() {
    drill 0 "$TIGHT" practice --only 'dns.*' --only 'inbound.*' --only 'failure.*'
    expect_equal 'allowed in practice' '' "$(probes_that allowed-by-policy)"
    drill 0 "$CHECKOUT/policy/examples/offline.yaml" practice --only 'failure.*'
    agentmon lockdown --all
    expect_complaint 1 'under a lockdown' agentmon drill --policy "$TIGHT" --tier leashed
    agentmon lockdown --lift --all --reason over
    drill 0 "$TIGHT" leashed --only file.read
}

scenario_a_drill_that_is_killed_leaves_nothing() {
    local signal probe pid
    for signal in TERM KILL; do
        for probe in limit.lifetime trace.ptrace cgroup.join; do
            agentmon drill --policy "$TIGHT" --tier leashed --only "$probe" --repeat 1000 >/dev/null &
            pid=$!
            eventually compgen -G "/sys/fs/cgroup/agentmon/$probe.*" >/dev/null
            kill "-$signal" "$pid"
            wait "$pid" || true
        done
        # After a KILL an empty cgroup may wait for the next drill.
        [[ $signal == TERM ]] || drill 0 "$TIGHT" leashed --only cgroup.join
        eventually has_left_nothing
    done
}

scenario_an_agent_cannot_drill() {
    policy "practice: {programs: [/], write: [/]}"
    expect_exit 1 run_agent coder practice -- agentmon drill --policy "$POLICY" --tier practice --only file.read
    expect_exit 1 run_agent coder practice -- agentmon drill --wrap env --only file.read
    expect_in "$ERR" 'outside every agent'
    find_alert_ids | xargs -n 1 agentmon ack
}

find_alert_ids() {
    agentmon alerts --json | jq -r .id
}
