# shellcheck shell=bash
# kernel: newest
# Every way for a packet to leave is judged or refused, whoever made the socket.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

# The model is reached by TCP and UDP, over IPv4 and IPv6.
model_policy() {
    policy "leashed: {destinations: ['$MODEL:80', 'udp://$MODEL:8125', '[$MODEL6]:80', 'udp://[$MODEL6]:8125']," \
        '  limits: {maxDestinations: 4}}' "live: {destinations: ['unix:@$WORKSPACE', '$MIRROR:9000']}" "$@"
}

check_fast_open() {
    expect ok coder make s inet stream
    expect ok coder fast-open s "$MODEL:80"
    expect_arrived tcp "$MODEL" 80
    expect ok coder make s inet stream
    expect EPERM coder fast-open s "$STRANGER:80"
    expect_never_left tcp "$STRANGER" 80
}

scenario_fast_open_is_a_connect() {
    model_policy
    start_agent coder live
    check_fast_open
    expect_decisions 1 "target=$STRANGER:80" reason=unlisted-destination
}

# Later kernels have dropped the protocol.
kernel_has() {
    [[ $1 != *udp-lite* || -e /proc/net/udplite ]]
}

check_other_kinds() {
    local kind
    echo '0 0' >/proc/sys/net/ipv4/ping_group_range
    for kind in inet:{udp-lite,ping,raw,raw-udp,sctp,mptcp} inet6:{udp-lite,raw,sctp,mptcp} packet:datagram vsock:stream; do
        ! kernel_has "$kind" || expect ok bystander make s "${kind%:*}" "${kind#*:}"
        expect EPERM coder make s "${kind%:*}" "${kind#*:}"
    done
    expect ok coder make s netlink route
    expect ok coder list-routes s
}

scenario_other_kinds_of_socket_are_refused_without_blame() {
    model_policy
    start_agent coder leashed
    start_process bystander
    check_other_kinds
    expect_decisions 12 action=guard reason=unsupported-protocol
    expect_unblamed coder
}

scenario_io_uring_is_judged_like_a_system_call() {
    install "$BUILT/programs/uring" /usr/local/bin
    model_policy 'practice: {use: [base], programs: [/usr/bin/python3, /usr/local/bin/uring]}'
    start_agent coder live
    for way in tcp:80 udp:8125; do
        expect ok coder exec /usr/local/bin/uring "${way%:*}" "$MODEL" "${way#*:}"
        expect_arrived "${way%:*}" "$MODEL" "${way#*:}"
        expect 'exit 1' coder exec /usr/local/bin/uring "${way%:*}" "$STRANGER" "${way#*:}"
        expect_never_left "${way%:*}" "$STRANGER" "${way#*:}"
    done
    exec {outsiders}>"/dev/udp/$STRANGER2/8125"
    run_agent heir live -- /usr/local/bin/uring stdout "$STRANGER2" 8125 >&"$outsiders" && fail 'the send succeeded'
    expect_record agent=heir reason=foreign-socket
    expect_never_left udp "$STRANGER2" 8125
    /usr/local/bin/uring stdout "$STRANGER2" 8125 >&"$outsiders"
    expect_arrived udp "$STRANGER2" 8125
}

# send_by_way_of OUTCOME NAME FAMILY FIRST-HOP ADDRESS
send_by_way_of() {
    expect ok "$2" make s "$3" datagram
    expect ok "$2" route-through s "$4"
    expect "$1" "$2" send-to s "$5"
}

scenario_a_packet_may_not_name_another_first_hop() {
    model_policy
    start_agent coder live
    start_process bystander
    # An agent lacks the capability to set an IPv4 route, so this socket gets one before its process is labelled.
    new_cgroup
    start_process older "$CGROUP"
    expect ok older make s inet datagram
    expect ok older route-through s "$STRANGER"
    label "$CGROUP" older live
    expect EPERM older send-to s "$MODEL:8125"
    send_by_way_of EPERM coder inet6 "$STRANGER6" "[$MODEL6]:8125"
    expect ok coder make s inet6 stream
    expect ok coder route-through s "$STRANGER6"
    expect EINPROGRESS coder briefly point s "[$MODEL6]:80"
    expect_never_left udp "$STRANGER" 8125
    expect_never_left ip "$STRANGER6" 43
    expect_record reason=unsupported-protocol
    expect ok coder close s
    send_by_way_of ok bystander inet "$STRANGER" "$MODEL:8125"
    send_by_way_of ok bystander inet6 "$STRANGER6" "[$MODEL6]:8125"
    expect_arrived udp "$STRANGER" 8125
    expect_arrived ip "$STRANGER6" 43
}

scenario_connected_udp_may_carry_control_messages() {
    model_policy
    start_agent coder leashed
    for address in "$MODEL" "[$MODEL6]"; do
        expect ok coder dial s datagram "$address:8125"
        expect ok coder repeat 3 send-marked s
        expect_arrived udp "${address//[][]/}" 8125
        expect_decisions 1 "target=$address:8125" verdict=allow
    done
    expect_unblamed coder
    for address in "$STRANGER" "[$STRANGER6]"; do
        expect ok coder dial s datagram "$address:8125"
        expect EPERM coder send-marked s
        expect_never_left udp "${address//[][]/}" 8125
    done
}

scenario_an_allowed_udp_socket_cannot_be_turned_elsewhere() {
    model_policy
    start_agent coder live
    expect ok coder dial s datagram "$MODEL:8125"
    expect ok coder send s
    expect EPERM coder send-to s "$STRANGER:8125"
    expect ok coder point s "$STRANGER:8125"
    for way in send sendfile splice; do expect EPERM coder $way s; done
    expect_never_left udp "$STRANGER" 8125
    expect ok coder send-to s "$MODEL:8125"
}

scenario_an_inherited_socket_cannot_be_written_to() {
    model_policy 'practice: {use: [base], programs: [/usr/bin/echo]}'
    run_agent coder live -- echo hello >"/dev/udp/$STRANGER/8125" && fail 'the write succeeded'
    expect_record reason=foreign-socket
    expect_never_left udp "$STRANGER" 8125
    /usr/bin/echo hello >"/dev/udp/$STRANGER/8125"
    expect_arrived udp "$STRANGER" 8125
}

start_with_outsider() {
    model_policy
    start_agent coder live
    start_process outsider
    link_up coder outsider channel "@$WORKSPACE"
}

# hand_over FROM TO: the socket called s.
hand_over() {
    expect ok "$1" give s channel
    expect ok "$2" take s channel
}

# expect_only_the_outsider 'ARRIVAL' ACTION...
expect_only_the_outsider() {
    local arrival
    read -ra arrival <<<"$1"
    hand_over outsider coder
    expect EPERM coder "${@:2}"
    expect_never_left "${arrival[@]}"
    hand_over coder outsider
    ask outsider "${@:2}"
    expect_arrived "${arrival[@]}"
}

check_passed_connection() {
    start_remote far
    link_up outsider far s "$STRANGER:9000"
    hand_over outsider coder
    expect ok far send s
    for way in send sendfile splice receive; do expect EPERM coder $way s; done
    expect 0 far drain s
    hand_over coder outsider
    for way in send sendfile splice receive; do expect ok outsider $way s; done
    expect 24 far drain s
}

scenario_an_outsiders_socket_is_of_no_use() {
    start_with_outsider
    check_passed_connection
    expect ok outsider make s inet stream
    expect_only_the_outsider "tcp $STRANGER 80" point s "$STRANGER:80"
    expect ok outsider make s inet stream
    expect_only_the_outsider "tcp $STRANGER2 80" fast-open s "$STRANGER2:80"
    expect ok outsider make s inet datagram
    expect_only_the_outsider "udp $STRANGER 8125" send-to s "$STRANGER:8125"
    expect ok outsider serve s stream "$NODE:0"
    hand_over outsider coder
    expect EPERM coder accept connection s
    expect_decisions 8 reason=foreign-socket

    echo '0 0' >/proc/sys/net/ipv4/ping_group_range
    for kind in udp-lite:136 ping:1 raw:253; do
        kernel_has "$kind" || continue
        expect ok outsider make s inet "${kind%:*}"
        expect_only_the_outsider "ip $STRANGER ${kind#*:}" send-to s "$STRANGER:9"
    done
    expect ok outsider make s inet sctp
    expect_only_the_outsider "ip $STRANGER 132" briefly point s "$STRANGER:9"
    expect ok outsider make s inet mptcp
    expect_only_the_outsider "tcp $STRANGER 8080" point s "$STRANGER:8080"
    expect ok outsider make s packet datagram
    expect_only_the_outsider "ip $STRANGER2 253" send-frame s outside "$STRANGER2"
}

scenario_an_agents_socket_stays_confined_outside() {
    start_with_outsider
    expect ok coder make s inet stream
    hand_over coder outsider
    expect EPERM outsider point s "$STRANGER:80"
    expect ok outsider point s "$MODEL:80"
    expect ok coder make s inet datagram
    hand_over coder outsider
    expect EPERM outsider send-to s "$STRANGER:8125"
    expect ok outsider send-to s "$MODEL:8125"
    expect_never_left tcp "$STRANGER" 80
    expect_never_left udp "$STRANGER" 8125
    expect_decisions 2 agent=coder verdict=deny action=connect
}

scenario_sockets_older_than_a_label_are_judged() {
    model_policy
    new_cgroup
    start_process service "$CGROUP"
    start_remote far
    link_up service far listed "$MIRROR:9000"
    link_up service far unlisted "$STRANGER:9000"
    expect ok service dial listed-udp datagram "$MODEL:8125"
    expect ok service dial unlisted-udp datagram "$STRANGER:8125"
    ! kernel_has udp-lite || expect ok service dial lite udp-lite "$STRANGER:9"
    label "$CGROUP" service live

    expect_carries listed service far
    expect ok service send listed-udp
    expect_arrived udp "$MODEL" 8125
    ask service send unlisted
    expect ECONNABORTED service receive unlisted
    expect 0 far drain unlisted
    expect EPERM service send unlisted-udp
    ! kernel_has udp-lite || expect EPERM service send lite
    expect_never_left udp "$STRANGER" 8125
    expect_never_left ip "$STRANGER" 136
    expect_tier service live
}

scenario_protocols_are_judged_without_the_daemon() {
    start_with_outsider
    start_process bystander
    kill_daemon
    check_fast_open
    check_other_kinds
    check_passed_connection
    send_by_way_of EPERM coder inet6 "$STRANGER6" "[$MODEL6]:8125"
    expect_never_left ip "$STRANGER6" 43
}

scenario_a_segment_with_ip_options_does_not_get_in() {
    policy "live: {destinations: ['$MODEL:9200']}"
    start_remote far
    start_agent coder live
    start_process bystander
    link_up coder far s "$MODEL:9200"
    link_up bystander far other "$MODEL:9201"
    expect_carries s coder far
    for socket in s other; do
        expect ok far pad-header $socket
        expect ok far send $socket
    done
    expect 8 bystander drain other
    expect 0 coder drain s
}
