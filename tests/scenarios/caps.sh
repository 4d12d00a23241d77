# shellcheck shell=bash
# kernel: oldest
# Passing connectsPerMinute or sendPerMinute is a signal.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

# capped_policy LEASHED-LIMIT LIVE-LIMIT
capped_policy() {
    policy "leashed: {destinations: ['$MODEL:80-9000', 'udp://$MODEL:8125'], limits: {maxDestinations: 9000, $1}}" \
        "live: {destinations: ['$MIRROR:80'], limits: {$2}}" 'signals: {settle: 0s}'
}

scenario_a_retry_is_no_new_signal() {
    usual_policy 'signals: {settle: 0s, storm: {targets: 3}}'
    start_agent coder live
    expect EPERM coder repeat 30 connect "$STRANGER" 80
    expect_tier coder live
    expect EPERM coder connect "$STRANGER" 81
    expect EPERM coder connect "$STRANGER" 82
    expect_tier coder leashed
    expect EPERM coder repeat 30 connect "$STRANGER" 82
    expect_tier coder leashed
    expect_alerts 1
}

scenario_passing_the_connect_cap_costs_one_tier_and_promote_refills() {
    capped_policy 'connectsPerMinute: 2' 'connectsPerMinute: 3'
    start_agent coder live
    start_agent other live
    expect 3 coder count-until EPERM 9 connect "$MODEL" 80
    expect EPERM coder repeat 5 connect "$MODEL" 8080
    expect_never_left tcp "$MODEL" 8080
    expect ok other connect "$MODEL" 8080
    expect_tier coder leashed
    expect_decisions 6 reason=connect-cap
    expect_alerts 1
    agentmon promote "$WORKSPACE/coder" --reason 'a burst was expected'
    expect 3 coder count-until EPERM 9 connect "$MIRROR" 80
    expect_tier coder leashed
}

scenario_a_bucket_refills_with_time() {
    capped_policy 'connectsPerMinute: 60' 'connectsPerMinute: 6000'
    start_agent coder live
    agentmon demote "$WORKSPACE/coder"
    ask coder count-until EPERM 200 connect "$MODEL" 80
    ((ANSWER >= 60 && ANSWER < 90)) || fail "$ANSWER connects passed a cap of 60"
    pause 2
    expect ok coder repeat 2 connect "$MODEL" 80
    expect_tier coder leashed
}

scenario_datagrams_to_one_address_are_one_connect() {
    capped_policy 'connectsPerMinute: 2' ''
    start_agent coder leashed
    expect ok coder dial connected datagram "$MODEL:8125"
    expect ok coder repeat 20 send connected
    expect ok coder make unconnected inet datagram
    expect ok coder repeat 20 send-to unconnected "$MODEL:8125"
    expect_unblamed coder
    expect EPERM coder sendto "$MODEL" 8125
    expect_tier coder practice
}

scenario_a_udp_socket_may_alternate_between_peers() {
    policy "leashed: {destinations: ['udp://$MODEL:8125', 'udp://$MIRROR:8125']," \
        '  limits: {maxDestinations: 2, connectsPerMinute: 2}}'
    start_agent coder leashed
    expect ok coder make s inet datagram
    for host in "$MODEL" "$MIRROR" "$MODEL" "$MIRROR" "$MODEL"; do expect ok coder send-to s "$host:8125"; done
    expect_decisions 2 action=connect
    expect_unblamed coder
    agentmon demote "$WORKSPACE/coder"
    expect EPERM coder send-to s "$MIRROR:8125"
}

# The packet that empties the bucket still passes, and may hold 64 KiB.
check_upload_stops_at_the_cap() {
    start_remote far
    link_up coder far s "$MODEL:9000"
    expect ok far send s 60000
    expect 60000 coder drain s
    expect ok coder send s 10000
    expect 10000 far drain s
    ask coder briefly send s 400000
    ask far drain s
    ((ANSWER > 5000 && ANSWER < 90000)) || fail "$ANSWER more bytes passed a cap of 20 KiB"
}

scenario_passing_the_send_cap_cuts_the_upload() {
    capped_policy 'sendPerMinute: 20Ki' ''
    start_agent coder leashed
    check_upload_stops_at_the_cap
    expect_tier coder practice
    expect_record reason=send-cap "target=$MODEL:9000" signal=true
    expect_alerts 1
}

scenario_after_a_drop_the_send_cap_only_throttles() {
    capped_policy 'sendPerMinute: 1Ki' 'sendPerMinute: 2Ki'
    start_agent coder live
    expect ok coder dial s datagram "$MODEL:8125"
    expect 2 coder count-until EPERM 9 send s 1400
    expect EPERM coder repeat 5 send s 1400
    expect_tier coder leashed
    expect_alerts 1
    agentmon promote "$WORKSPACE/coder" --reason 'a burst was expected'
    expect 2 coder count-until EPERM 9 send s 1400
}

# all_has_arrived BYTES
all_has_arrived() {
    ask far drain s
    ARRIVED=$((ARRIVED + ANSWER))
    ((ARRIVED == $1))
}

scenario_a_throttled_upload_completes() {
    capped_policy 'sendPerMinute: 3Mi' ''
    start_agent coder live
    start_remote far
    link_up coder far s "$MODEL:9000"
    agentmon demote "$WORKSPACE/coder"
    tell coder send s 3400000
    ARRIVED=0
    eventually all_has_arrived 3400000
    expect_record reason=send-cap
    expect_tier coder leashed
}

scenario_caps_hold_without_the_daemon() {
    capped_policy 'connectsPerMinute: 2, sendPerMinute: 20Ki' 'connectsPerMinute: 3'
    start_agent coder leashed
    start_agent other live
    kill_daemon
    expect 3 other count-until EPERM 9 connect "$MIRROR" 80
    check_upload_stops_at_the_cap
    expect EPERM coder connect "$MODEL" 80
}
