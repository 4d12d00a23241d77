# shellcheck shell=bash
# kernel: newest
# An outsider's Unix socket is a destination. An agent's own are free.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

start_with_services() {
    policy "leashed: {destinations: ['$MODEL:80']}" \
        "live: {destinations: ['unix:$HERE/stream', 'unix:$HERE/datagram', 'unix:@$WORKSPACE-stream', 'unix:@$WORKSPACE-datagram']}"
    start_agent coder live
    start_process service
}

check_paths_and_names() {
    local prefix
    for prefix in "$HERE/" "@$WORKSPACE-"; do
        link_up coder service s "${prefix}stream"
        expect_carries s coder service
        expect ok service serve other stream "${prefix}stream2"
        expect EPERM coder dial s stream "${prefix}stream2"
        expect EAGAIN service briefly accept s other

        expect ok service serve listed datagram "${prefix}datagram"
        expect ok service serve other datagram "${prefix}datagram2"
        expect ok coder make s unix datagram
        expect ok coder send-to s "${prefix}datagram"
        expect ok service receive listed
        expect EPERM coder send-to s "${prefix}datagram2"
        expect EPERM coder point s "${prefix}datagram2"
        expect 0 service drain other
    done
}

scenario_only_listed_paths_and_abstract_names_are_reached() {
    start_with_services
    check_paths_and_names
    expect_decisions 1 "target=unix:$HERE/stream" verdict=allow
    expect_decisions 1 "target=unix:$HERE/stream2" reason=unlisted-destination
    expect_decisions 2 "target=unix:@$WORKSPACE-datagram2" reason=unlisted-destination
}

scenario_a_link_leads_to_the_socket_that_is_judged() {
    start_with_services
    expect ok service serve listed stream "$HERE/stream"
    expect ok service serve other stream "$HERE/other"
    expect ok service symlink stream to-listed
    expect ok service symlink other datagram
    expect ok coder dial s stream "$HERE/to-listed"
    expect EPERM coder dial s stream "$HERE/datagram"
}

scenario_a_connected_datagram_socket_stops_at_a_demotion() {
    start_with_services
    expect ok service serve s datagram "$HERE/datagram"
    expect ok coder dial s datagram "$HERE/datagram"
    expect ok coder send s
    agentmon demote "$WORKSPACE/coder"
    expect EPERM coder send s
    expect 8 service drain s
}

scenario_a_unix_connection_stops_at_a_demotion() {
    start_with_services
    link_up coder service s "$HERE/stream"
    expect_carries s coder service
    agentmon demote "$WORKSPACE/coder"
    expect EPERM coder send s
    expect ok service send s
    expect EPERM coder receive s
    expect 0 service drain s
    expect_record "target=unix:$HERE/stream" reason=cut allowedAt=live
    expect_unblamed coder
}

scenario_own_unix_sockets_are_free_and_another_agents_are_not() {
    mkdir sockets
    usual_policy "practice: {$PUPPET_NEEDS, write: [$HERE/sockets]}"
    start_agent coder leashed
    start_agent other live
    for address in "$HERE/sockets/own" "@$WORKSPACE"; do
        expect ok coder serve listener stream "$address"
        expect ok coder dial s stream "$address"
        expect EPERM other dial s stream "$address"
        expect ok coder serve inbox datagram "$address-inbox"
        expect ok coder dial s datagram "$address-inbox"
        expect ok coder send s
        expect ok coder receive inbox
    done
    expect ok coder exec /usr/bin/python3 -IS -c \
        'import multiprocessing as m; manager = m.Manager(); assert manager.list([7])[0] == 7; manager.shutdown()'
    expect_decisions 0 agent=coder action=connect
    expect_unblamed coder
}

scenario_nscd_is_no_signal_whether_absent_or_present() {
    usual_policy
    start_agent coder leashed
    start_process nscd
    expect ENOENT coder dial s stream /var/run/nscd/socket
    expect_decisions 0 action=connect
    mkdir /run/nscd
    expect ok nscd serve s stream /var/run/nscd/socket
    ask coder dial s stream /var/run/nscd/socket
    rm -r /run/nscd
    expect_equal 'reaching nscd' EPERM "$ANSWER"
    expect_decisions 1 target=unix:/run/nscd/socket reason=quiet
    expect_unblamed coder
    expect ok nscd serve s stream "$HERE/unlisted"
    expect EPERM coder dial s stream "$HERE/unlisted"
    expect_tier coder practice
}

# Before Linux 6.16 such a pattern names a file, in a directory that is not there.
scenario_a_core_dump_to_a_socket_costs_no_tier() {
    usual_policy
    start_agent coder leashed
    start_process collector
    expect ok collector serve cores stream "$HERE/cores"
    trap 'echo core >/proc/sys/kernel/core_pattern' EXIT
    echo "@$HERE/cores" >/proc/sys/kernel/core_pattern
    tell coder exec /usr/bin/python3 -IS -c 'import posix; posix.abort()'
    if kernel_is_at_least 6.16; then
        expect ok collector accept core cores
        stop collector
    fi
    hear coder
    expect_equal 'the crash' 'exit -6' "$ANSWER"
    expect_unblamed coder

    start_process service
    expect ok service serve s stream "$HERE/unlisted"
    expect EPERM coder dial s stream "$HERE/unlisted"
}

scenario_unix_sockets_are_judged_without_the_daemon() {
    start_with_services
    kill_daemon
    check_paths_and_names
}
