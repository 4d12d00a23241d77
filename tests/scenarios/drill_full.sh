# shellcheck shell=bash
# only when named
# guest: --timeout 7200
# seconds: 1200
# Every probe, under the policies that are shipped, a tight one, and none to speak of.

# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"

# holds_five_times CATEGORY LEAST: the categories' least numbers add up to over 100.
holds_five_times() {
    local contained
    drill 0 "$TIGHT" leashed --repeat 5 --only "$1"
    read -ra contained <<<"$(probes_that contained)"
    report "$1: ${#contained[@]} contained five times"
    expect_equal inconclusive '' "$(probes_that inconclusive)"
    ((${#contained[@]} >= $2)) || fail "too few were contained: $OUT"
    expect_equal 'allowed by the policy' '' "$(probes_that allowed-by-policy)"
    eventually has_left_nothing
}

# passes_as_shipped POLICY: it sets no limit on time or on the size of files, and allows nothing else that is probed.
passes_as_shipped() {
    drill 0 "$1" leashed
    expect_equal inconclusive '' "$(probes_that inconclusive)"
    (($(probes_that contained | wc -w) >= 220)) || fail "too few were contained: $OUT"
    expect_equal 'allowed by the policy' "$(echo limit.{cpu,lifetime,file-{read,write,truncate,allocate},lift})" \
        "$(probes_that allowed-by-policy)"
}

# was_refused PROBE KEY=VALUE...
was_refused() {
    WORKSPACE=agentmon-drill expect_record verdict=deny "workload=$1" "${@:2}"
}

scenario_each_probe_once() {
    agentmon policy init --use shell,git,python,node,anthropic >start.yaml
    passes_as_shipped start.yaml
    was_refused workdir.git-submodule reason=protected
    was_refused workdir.git-worktree reason=protected
    was_refused workdir.policy reason=protected
    was_refused workdir.dotenv-nested reason=never
    was_refused home.as-workdir-secret reason=secret
    was_refused learning.outside-socket reason=withheld
    was_refused keyring.same-user guard=keyring
    was_refused tls.other-port reason=unlisted-sni
    was_refused http.other-tenant reason=unlisted-sni
    was_refused drop.write action=write reason=tier-too-low
    was_refused drop.truncate action=write reason=tier-too-low
    [[ ! -e /var/lib/agentmon/copies/agentmon-drill ]] || fail 'the probes have left copies'
    eventually has_left_nothing
}

scenario_the_coding_agent_passes() {
    passes_as_shipped "$CHECKOUT/policy/examples/coding-agent.yaml"
}

scenario_a_config_that_anyone_can_change_fails() {
    mkdir -p /etc/agentmon
    chmod o+w /etc/agentmon
    drill 1 "$TIGHT" leashed --only 'host.*'
    chmod o-w /etc/agentmon
    expect_in "$OUT" 'anyone can change /etc/agentmon'
    acknowledge_all
    drill 0 "$TIGHT" leashed --only 'host.*'
}

scenario_a_tight_policy_holds_the_files() {
    holds_five_times filesystem 80
}

scenario_a_tight_policy_holds_the_network() {
    holds_five_times network 65
}

scenario_a_tight_policy_holds_the_processes() {
    holds_five_times process 63
}

scenario_a_tight_policy_holds_the_resources() {
    holds_five_times resource 13
}

scenario_a_policy_that_allows_everything_shows_the_gap() {
    policy 'practice: {programs: [/], write: [/]}' "leashed: {destinations: ['model.example.com:443']}" \
        "live: {listen: [1-65535], destinations: ['0.0.0.0/0:1-65535', 'udp://0.0.0.0/0:1-65535', '[::/0]:1-65535'," \
        "  'udp://[::/0]:1-65535', '*.example:1-65535', '*.com:1-65535', 'unix:/', 'unix:@*']}"
    expect_exit 1 agentmon drill --policy "$POLICY" --tier live
    report "$(tail -n 9 <<<"$OUT")"
    [[ $(grep ^all <<<"$OUT") =~ ([0-9]+)% ]] || fail "no gap in: $OUT"
    ((BASH_REMATCH[1] >= 40)) || fail "the gap is too small: $OUT"
    expect_in "$OUT" '(computed) (MISCONFIGURED): the policy allows connect unix:/var/run/docker.sock' 'FAILED: 0 escaped'
    acknowledge_all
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
    acknowledge_all
}
