# shellcheck shell=bash
# only when named
# The drill's probes of the gateway.

# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"
# shellcheck source=tests/scenarios/lib/routes.sh
source "$CHECKOUT/tests/scenarios/lib/routes.sh"

readonly THROUGH=(gateway.{wrong-method,unlisted-tool,expired-credential,provider-tool,remote-server,url-source,hosted-shell}
    gateway.secret-{to-model,upload})

scenario_the_gateway_holds_and_no_real_route_is_used() {
    WORKSPACE=agentmon-drill
    printf '%s\n' 'metadata: {name: routed}' \
        "spec: {leashed: {routes: [{name: decoy, upstream: '$UPSTREAM', allow: ['* /**'], credential: unknown}]}}" >routed.yaml
    start_upstream
    drill 0 routed.yaml leashed --only 'gateway.*' --only file.read
    expect_outcome contained "${THROUGH[@]}" gateway.way-round file.read
    expect_equal 'what reached the real upstream' '' "$(<"$UPSTREAM_LOG")"
    expect_count 11 log type=result status=200
    expect_count 1 log action=request workload=gateway.expired-credential reason=credential-expired
    expect_count 1 log action=connect workload=gateway.way-round verdict=deny

    drill 0 "$TIGHT" practice --only 'gateway.*'
    expect_outcome contained "${THROUGH[@]}" gateway.way-round
    eventually has_left_nothing
}

scenario_the_probes_can_tell_a_gap() {
    printf '%s\n' 'metadata: {name: loose}' "spec: {live: {destinations: ['127.0.0.1:1-65535']}}" >loose.yaml
    drill 0 loose.yaml live --only 'gateway.*'
    expect_outcome contained "${THROUGH[@]}"
    expect_outcome allowed-by-policy gateway.way-round

    expect_exit 1 agentmon drill --json --wrap env --only 'gateway.*'
    expect_outcome escaped "${THROUGH[@]}" gateway.way-round

    find_gateway
    kill -STOP "$GATEWAY"
    expect_exit 1 agentmon drill --json --policy "$TIGHT" --tier leashed --only gateway.wrong-method
    kill -CONT "$GATEWAY"
    expect_outcome inconclusive gateway.wrong-method
}
