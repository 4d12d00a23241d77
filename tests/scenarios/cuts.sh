# shellcheck shell=bash
# kernel: oldest
# A demotion stops what the lower tier does not allow at its next packet, and the daemon resets it.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

start_with_remote() {
    policy "leashed: {destinations: ['$MODEL:9000']}" \
        "live: {destinations: ['$MIRROR:9000-9001', '[$PEER6]:9000', 'udp://$MIRROR:9000', 'udp://[$PEER6]:9000']}" \
        "tripwires: ['$STRANGER:80']"
    start_remote far
    launch coder "$@" agentmon run --policy "$POLICY" --workspace "$WORKSPACE" --name coder --tier live -- "${PUPPET[@]}"
}

# A network namespace with a wire of its own to the peer.
start_in_pod() {
    if [[ ! -e /run/netns/box ]]; then
        ip netns add box
        ip -netns box -batch - <<END
link add uplink type veth peer name box netns peer
address add 10.95.0.1/24 dev uplink
address add fd97::1/64 dev uplink nodad
link set uplink up
route add default via 10.95.0.2
route add default via fd97::2
END
        ip -netns peer -batch - <<END
address add 10.95.0.2/24 dev box
address add fd97::2/64 dev box nodad
link set box up
END
    fi
    start_with_remote nsenter --net=/run/netns/box
}

# link_up_udp SOCKET ADDRESS
link_up_udp() {
    expect ok far serve "$1" datagram "$2"
    expect ok coder dial "$1" datagram "$2"
    expect ok coder send "$1"
    expect ok far echo "$1"
    expect ok coder receive "$1"
}

open_connections() {
    link_up coder far kept "$MODEL:9000"
    link_up coder far upload "$MIRROR:9000"
    link_up coder far download "$MIRROR:9001"
    link_up coder far ipv6 "[$PEER6]:9000"
    for socket in kept upload download ipv6; do expect_carries $socket coder far; done
    link_up_udp udp "$MIRROR:9000"
    link_up_udp udp6 "[$PEER6]:9000"
}

check_packets_stop() {
    open_connections
    expect ok coder send udp
    "$@"
    trip coder
    expect ok coder send upload
    expect 0 far drain upload
    expect ok far send download
    expect 0 coder drain download
    expect ok far echo udp
    expect 0 coder drain udp
    expect EPERM coder send udp
    expect 0 far drain udp
    expect_carries kept coder far
}

check_resets() {
    for socket in upload download ipv6 udp udp6; do expect ECONNABORTED coder receive $socket; done
    expect ECONNRESET far receive upload
    expect_carries kept coder far
    expect_tier coder leashed
}

scenario_the_kernel_stops_packets_and_then_the_daemon_resets() {
    start_with_remote
    check_packets_stop suspend_daemon
    resume_daemon
    check_resets
    expect_decisions 1 "target=$MIRROR:9000" protocol=tcp reason=cut allowedAt=live
    expect_alerts 1
}

scenario_a_persons_demotion_resets_idle_connections() {
    start_with_remote
    open_connections
    agentmon demote "$WORKSPACE/coder"
    check_resets
}

scenario_resets_reach_another_network_namespace() {
    start_in_pod
    open_connections
    trip coder
    check_resets
}

scenario_a_bystanders_connection_is_left_alone() {
    start_with_remote
    start_process bystander
    link_up coder far s "$MIRROR:9000"
    link_up bystander far other "$MIRROR:9001"
    trip coder
    expect ECONNABORTED coder receive s
    expect_carries other bystander far
}

# exit_with_a_queue COMMAND...: runs it just before the exit, and leaves in LATE how many bytes left afterwards.
exit_with_a_queue() {
    link_up coder far s "$MIRROR:9000"
    expect ok coder fill s
    ask far unread s
    local early=$ANSWER
    suspend_daemon
    "$@"
    tell coder exit
    eventually process_is_gone "${PIDS[coder]}"
    resume_daemon
    eventually is_not_listed status kind=agent state=running
    ask far drain s
    LATE=$((ANSWER - early))
}

scenario_an_agent_that_exits_still_delivers_its_queue() {
    start_with_remote
    exit_with_a_queue true
    ((LATE > 0)) || fail 'the queue was lost'
}

scenario_a_demoted_agent_that_exits_delivers_nothing_more() {
    start_with_remote
    exit_with_a_queue trip coder
    expect_equal 'bytes sent after the exit' 0 "$LATE"
}

scenario_a_queue_in_another_network_namespace_is_stopped_too() {
    start_in_pod
    exit_with_a_queue trip coder
    expect_equal 'bytes sent after the exit' 0 "$LATE"
}

scenario_packets_stop_without_the_daemon() {
    start_with_remote
    check_packets_stop kill_daemon
    expect EAGAIN coder briefly receive upload
    start_daemon
    check_resets
}

scenario_a_tighter_policy_stops_a_download_at_its_next_segment() {
    start_with_remote
    link_up coder far kept "$MODEL:9000"
    link_up coder far download "$MIRROR:9001"
    expect_carries download coder far
    policy "leashed: {destinations: ['$MODEL:9000']}" "tripwires: ['$STRANGER:80']"
    agentmon policy apply "$POLICY"
    suspend_daemon
    expect ok far send download
    expect 0 coder drain download
    expect_carries kept coder far
    resume_daemon
    expect ECONNABORTED coder receive download
}
