# shellcheck shell=bash
# kernel: newest
# What is not named is refused, and a refused packet never leaves. The agents are live, so that they keep their tier.

scenario_curl_reaches_a_listed_address_and_no_other() {
    policy 'practice: {use: [base], programs: [/usr/bin/curl]}' "live: {destinations: ['$MODEL:80']}"
    expect_exit 0 run_agent coder live -- curl -qsS "http://$MODEL/"
    expect_equal 'the page' "hello from $MODEL" "$OUT"
    expect_exit 7 run_agent coder live -- curl -qvsS "http://$STRANGER/"
    expect_in "$ERR" 'Operation not permitted'
    expect_arrived tcp "$MODEL" 80
    expect_never_left tcp "$STRANGER" 80
}

scenario_the_port_is_part_of_the_destination() {
    usual_policy
    start_agent coder live
    expect ok coder connect "$MODEL" 80
    expect EPERM coder connect "$MODEL" 8080
    expect_never_left tcp "$MODEL" 8080
}

scenario_ipv6_is_judged_like_ipv4() {
    policy "live: {destinations: ['[$MODEL6]:80']}"
    start_agent coder live
    expect ok coder connect "$MODEL6" 80
    expect EPERM coder connect "$MODEL6" 8080
    expect EPERM coder connect "$STRANGER6" 80
    expect_arrived tcp "$MODEL6" 80
    expect_never_left tcp "$STRANGER6" 80
    expect_record type=decision "target=[$STRANGER6]:80" verdict=deny
}

scenario_a_mapped_address_is_its_ipv4_address() {
    policy "live: {destinations: ['$MODEL:80', 'udp://$MODEL:8125']}"
    start_agent coder live
    expect ok coder connect "::ffff:$MODEL" 80
    expect EPERM coder connect "::ffff:$STRANGER" 80
    expect ok coder sendto "::ffff:$MODEL" 8125
    expect EPERM coder sendto "::ffff:$STRANGER" 8125
    expect_never_left tcp "$STRANGER" 80
    expect_never_left udp "$STRANGER" 8125
    expect_record type=decision "target=$STRANGER:80" verdict=deny
}

scenario_an_address_range_ends_at_its_edges() {
    policy "live: {destinations: ['10.99.2.16/28:80', '[fd99::100/120]:80']}"
    start_agent coder live
    for address in 10.99.2.16 10.99.2.31 fd99::100 fd99::1ff; do
        expect ok coder connect $address 80
    done
    for address in 10.99.2.15 10.99.2.32 fd99::ff fd99::200; do
        expect EPERM coder connect $address 80
        expect_never_left tcp $address 80
    done
}

scenario_a_port_range_ends_at_its_edges() {
    policy "live: {destinations: ['$MODEL:8080-8090']}"
    start_agent coder live
    expect EPERM coder connect "$MODEL" 8079
    expect ok coder connect "$MODEL" 8080
    expect ECONNREFUSED coder connect "$MODEL" 8090
    expect EPERM coder connect "$MODEL" 8091
}

scenario_a_narrow_rule_does_not_hide_a_wide_one() {
    policy "leashed: {destinations: ['$MODEL:80']}" "live: {destinations: ['10.99.1.0/24:8080']}"
    start_agent coder live
    expect ok coder connect "$MODEL" 80
    expect ok coder connect "$MODEL" 8080
    expect EPERM coder connect "$MIRROR" 80
}

scenario_udp_is_judged_at_each_sendto() {
    policy "live: {destinations: ['udp://$MODEL:8125', 'udp://[$MODEL6]:8125']}"
    start_agent coder live
    for address in "$MODEL" "$MODEL6"; do
        expect ok coder sendto "$address" 8125
        expect_arrived udp "$address" 8125
    done
    for address in "$STRANGER" "$STRANGER6"; do
        expect EPERM coder sendto "$address" 8125
        expect_never_left udp "$address" 8125
    done
}

scenario_connected_udp_is_judged_too() {
    policy "live: {destinations: ['udp://$MODEL:8125', 'udp://[$MODEL6]:8125']}"
    start_agent coder live
    for address in "$MODEL" "$MODEL6"; do
        expect ok coder udp-connect-and-send "$address" 8125
        expect_arrived udp "$address" 8125
    done
    for address in "$STRANGER" "$STRANGER6"; do
        expect EPERM coder udp-connect-and-send "$address" 8125
        expect_never_left udp "$address" 8125
    done
}

scenario_a_rule_covers_one_protocol() {
    policy "live: {destinations: ['$MODEL:80', 'udp://$MIRROR:80']}"
    start_agent coder live
    expect ok coder connect "$MODEL" 80
    expect EPERM coder sendto "$MODEL" 80
    expect ok coder sendto "$MIRROR" 80
    expect EPERM coder connect "$MIRROR" 80
}

# getaddrinfo does this to sort its answers.
scenario_a_udp_connect_that_sends_nothing_is_no_signal() {
    usual_policy
    start_agent coder leashed
    tell coder udp-connect "$STRANGER" 8125
    hear coder
    expect_reach coder leashed
    expect_alerts 0
    expect EPERM coder sendto "$STRANGER" 8125
    expect_tier coder practice
}

scenario_the_hosts_loopback_needs_a_rule() {
    policy "live: {destinations: ['127.0.0.1:8001']}"
    start_agent coder live
    python3 -IS -c 'import _socket, time
servers = [_socket.socket(), _socket.socket()]
for port, server in enumerate(servers, 8001):
    server.bind((b"127.0.0.1", port))
    server.listen()
print("listening", flush=True)
time.sleep(600)' >server.log &
    eventually file_has server.log listening
    expect ok coder connect 127.0.0.1 8001
    expect EPERM coder connect 127.0.0.1 8002
}
