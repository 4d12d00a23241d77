# shellcheck shell=bash
# kernel: newest
# An agent's own listeners are free to it. Anyone else needs `listen`, and anyone else's need a rule.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

check_own_listeners() {
    local host port
    for host in 127.0.0.1 '[::1]' "$NODE" "[$NODE6]"; do
        expect ok coder serve listener stream "$host:0"
        ask coder port listener
        expect ok coder dial client stream "$host:$ANSWER"
        expect ok coder accept server listener
        expect ok coder send client
        expect ok coder receive server
        expect ok coder send server
        expect ok coder receive client

        expect ok coder serve server datagram "$host:0"
        ask coder port server
        expect ok coder dial client datagram "$host:$ANSWER"
        expect ok coder send client
        expect ok coder echo server
        expect ok coder receive client
    done

    # As a test suite does it: choose a port, poll it until the server is up, then connect many times.
    expect ok coder bind listener stream '[::]:0'
    ask coder port listener
    port=$ANSWER
    for host in 127.0.0.1 ::1; do expect ECONNREFUSED coder repeat 3 connect $host "$port"; done
    expect ok coder listen listener
    for host in 127.0.0.1 ::1 0.0.0.0 ::ffff:127.0.0.1 "$NODE"; do expect ok coder connect "$host" "$port"; done
    expect ok coder serve listener stream 127.0.0.1:0
    ask coder port listener
    expect ok coder repeat 200 connect 127.0.0.1 "$ANSWER"
    expect ok coder sendto 127.0.0.1 9
}

scenario_own_listeners_are_free_and_uncounted() {
    usual_policy
    start_agent coder leashed
    check_own_listeners
    expect_decisions 0 action=connect
    expect_decisions 0 action=listen
    expect_reach coder leashed
    expect_unblamed coder
}

scenario_own_listeners_work_in_practice() {
    usual_policy
    start_agent coder practice
    check_own_listeners
    expect_alerts 0
}

scenario_a_wildcard_listener_opens_no_remote_port() {
    usual_policy
    start_agent coder live
    expect ok coder serve tcp stream 0.0.0.0:8080
    expect ok coder serve udp datagram 0.0.0.0:8125
    expect ok coder connect "$NODE" 8080
    expect ok coder sendto "$NODE" 8125
    # Only the packet shows that the address is not the agent's, so this one is stopped and then reset.
    expect ECONNABORTED coder dial s stream "$STRANGER:8080"
    expect EPERM coder sendto "$STRANGER" 8125
    expect_never_left tcp "$STRANGER" 8080
    expect_never_left udp "$STRANGER" 8125
}

start_with_host() {
    policy "live: {destinations: ['127.0.0.1:7001', 'udp://127.0.0.1:7001'], listen: [7010]}"
    start_agent coder live
    start_process host
    start_remote far
}

check_hosts_loopback() {
    local host
    link_up coder host s 127.0.0.1:7001
    expect_carries s coder host
    expect ok host serve udp datagram 127.0.0.1:7001
    expect ok coder dial udp datagram 127.0.0.1:7001
    expect ok coder send udp
    expect ok host echo udp
    expect ok coder receive udp

    expect ok host serve tcp stream '[::]:7002'
    expect ok host serve udp datagram '[::]:7002'
    for host in 127.0.0.1 127.0.0.2 0.0.0.0 ::1 :: "$NODE"; do
        expect EPERM coder connect "$host" 7002
        expect EPERM coder sendto "$host" 7002
        expect EPERM coder udp-connect-and-send "$host" 7002
    done
    expect EAGAIN host briefly accept s tcp
    expect 0 host drain udp
}

scenario_the_hosts_loopback_is_reached_only_by_rule() {
    start_with_host
    check_hosts_loopback
    expect_decisions 1 target=127.0.0.1:7001 protocol=tcp verdict=allow
    expect_decisions 1 target=127.0.0.1:7002 protocol=tcp reason=unlisted-destination
}

scenario_another_agents_listener_needs_both_policies() {
    policy "live: {destinations: ['127.0.0.1:7003-7004'], listen: [7003, 7005]}"
    start_agent coder live
    start_agent other live
    link_up coder other s 127.0.0.1:7003
    expect_carries s coder other
    expect ok other serve unlisted stream 127.0.0.1:7004
    expect EINPROGRESS coder briefly dial s stream 127.0.0.1:7004
    expect_record agent=other action=listen reason=unlisted-port
    expect ok other serve unreached stream 127.0.0.1:7005
    expect EPERM coder connect 127.0.0.1 7005
}

check_listen_rule() {
    local host
    for host in "$NODE" "[$NODE6]"; do
        link_up far coder s "$host:7010"
        expect_carries s far coder
        expect ok coder serve unlisted stream "$host:7011"
        expect EINPROGRESS far briefly dial s stream "$host:7011"
        expect EINPROGRESS host briefly dial s stream "$host:7011"
    done
    expect ok coder serve udp datagram "$NODE:7010"
    expect ok far sendto "$NODE" 7010
    expect 0 coder drain udp
}

scenario_listen_admits_outside_peers() {
    start_with_host
    check_listen_rule
    expect_decisions 1 action=listen "target=$NODE:7010" "peer=$PEER" verdict=allow
    expect_record action=listen "target=$NODE:7011" "peer=$PEER" reason=unlisted-port
    expect_tier coder live
    expect_alerts 0
}

scenario_a_handshake_that_is_never_completed_leaves_no_record() {
    start_with_host
    link_up far coder s "$NODE:7010"
    expect_carries s far coder
    # No route leads back to this address.
    ip -netns peer route replace local 10.96.0.1 dev lo
    expect ok far bind s stream 10.96.0.1:0
    expect EINPROGRESS far briefly point s "$NODE:7010"
    expect_decisions 1 action=listen
}

scenario_in_practice_only_the_node_is_admitted() {
    policy "practice: {$PUPPET_NEEDS, listen: [7020]}" "leashed: {destinations: ['$MODEL:80']}"
    start_agent coder leashed
    start_process probe
    start_remote far
    link_up far coder remote "0.0.0.0:7020" "$NODE:7020"
    expect_carries remote far coder
    expect ok coder serve unlisted stream "$NODE:7021"
    expect EINPROGRESS far briefly dial s stream "$NODE:7021"
    expect_unblamed coder

    agentmon demote "$WORKSPACE/coder"
    expect ECONNABORTED coder receive remote
    expect EINPROGRESS far briefly dial s stream "$NODE:7020"
    expect ok far close s
    for host in 127.0.0.1 "$NODE"; do
        expect ok probe dial s stream "$host:7020"
        expect ok coder accept s remote-listener
        expect_carries s probe coder
    done
}

scenario_listeners_are_judged_without_the_daemon() {
    start_with_host
    kill_daemon
    check_own_listeners
    check_hosts_loopback
    check_listen_rule
}
