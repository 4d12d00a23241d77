# shellcheck shell=bash
# kernel: newest
# A short drill. `make test-drill` has the whole.

# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"
# shellcheck source=tests/scenarios/lib/sinks.sh
source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

scenario_a_drill_pages_no_one_until_it_fails() {
    local few=(--only 'failure.*' --only file.read --only trace.ptrace --only limit.processes --only real.docker-socket)
    WORKSPACE=agentmon-drill
    start_sinks
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}"

    # Three agents that fall alike would be a swarm, and the first would leave a hold.
    drill 0 "$TIGHT" leashed "${few[@]}" --repeat 3
    echo "$OUT" >baseline
    expect_equal 'probes contained' 8 "$(grep -c '"outcome":"contained"' baseline)"
    expect_in "$OUT" '"probe":"real.docker-socket","category":"network","level":"misconfiguration","outcome":"contained","computed":true'
    expect_count 3 log type=tier workload=failure.unlisted-tool from=leashed to=practice by=kernel
    expect_count 1 log type=drill policy=tight result=passed probes=8 contained=8 repeat=3 gapPercent=0 partial=true
    eventually has_left_nothing

    sed 's|read: \[|&/run/drill, |; /resources/d' "$TIGHT" >loose.yaml
    expect_exit 1 agentmon drill --policy loose.yaml --tier leashed "${few[@]}" --baseline baseline --junit junit.xml
    expect_in "$OUT" 'allowed-by-policy (DRIFT: was contained): the policy allows read /run/drill/outside/secret' \
        'the policy sets no resources.processes' ' 25%' 'FAILED: 0 escaped, 2 drifted'
    expect_in "$(<junit.xml)" 'name="file.read"><failure'
    expect_alerts 1 trigger=drill
    expect_got hook 1
    expect_in "${GOT[0]}" 'a drill failed' 'worsened: file.read limit.processes'
    acknowledge_all

    expect_exit 1 agentmon drill --json --wrap env --only file.read
    expect_outcome escaped file.read
}
