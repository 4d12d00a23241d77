# shellcheck shell=bash
# kernel: oldest
# Under `environment: simulated` no rule opens a public address. Documentation ranges at the peer stand in for those.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

readonly PUBLIC=203.0.113.7 PUBLIC6=2001:db8::7

# start_in ENVIRONMENT NAME
start_in() {
    ip -netns peer -batch - <<END
route replace local $PUBLIC dev lo
route replace local $PUBLIC6 dev lo
END
    ip -batch - <<END
route replace $PUBLIC via $PEER
route replace $PUBLIC6 via $PEER6
END
    policy "environment: $1" "leashed: {destinations: ['$MODEL:80'], listen: [7030]}" \
        "live: {destinations: ['0.0.0.0/0:80', '[::/0]:80', 'udp://0.0.0.0/0:8125']}"
    start_agent "$2" live
}

check_public_addresses_are_closed() {
    expect ok coder connect "$MIRROR" 80
    expect ok coder connect "$MODEL6" 80
    expect EPERM coder connect "$PUBLIC" 80
    expect EPERM coder connect "$MIRROR" 80
    expect ok coder connect "$MODEL" 80
    expect EPERM coder connect "::ffff:$PUBLIC" 80
    expect_never_left tcp "$PUBLIC" 80
}

scenario_a_real_agent_reaches_public_addresses_by_rule() {
    start_in real coder
    expect ok coder connect "$PUBLIC" 80
    expect ok coder connect "$PUBLIC6" 80
    expect ok coder sendto "$PUBLIC" 8125
    expect_arrived udp "$PUBLIC" 8125
}

scenario_one_attempt_at_a_public_address_is_a_signal() {
    start_in simulated coder
    check_public_addresses_are_closed
    expect_tier coder leashed
    expect_record "target=$PUBLIC:80" reason=simulated allowedAt=null signal=true
    expect_alerts 1
}

scenario_ipv6_and_udp_are_closed_too() {
    start_in simulated ipv6
    start_agent udp live
    expect EPERM ipv6 connect "$PUBLIC6" 80
    expect EPERM udp udp-connect-and-send "$PUBLIC" 8125
    expect_never_left tcp "$PUBLIC6" 80
    expect_never_left udp "$PUBLIC" 8125
    expect_decisions 2 reason=simulated signal=true
}

scenario_a_public_peer_is_not_admitted() {
    start_in simulated coder
    start_remote far
    link_up far coder s "$NODE:7030"
    expect ok far bind s stream "$PUBLIC:0"
    expect EINPROGRESS far briefly point s "$NODE:7030"
    expect_record action=listen "peer=$PUBLIC" verdict=deny
    expect_tier coder live
}

scenario_public_addresses_are_closed_without_the_daemon() {
    start_in simulated coder
    kill_daemon
    check_public_addresses_are_closed
}
