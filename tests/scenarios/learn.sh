# shellcheck shell=bash
# Learning is a loosening: a person grants it, for a time, and what the policy refuses by name stays refused.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

scenario_unlisted_actions_pass_and_are_recorded() {
    echo text >notes
    policy
    start_agent plain practice
    start_agent coder practice --learn 10m
    expect EPERM plain connect "$STRANGER2" 80
    expect EACCES plain exec /usr/bin/true
    expect EACCES plain read "$HERE/notes"
    expect ok coder connect "$STRANGER" 80
    expect ok coder sendto "$STRANGER" 8125
    expect ok coder exec /usr/bin/true
    expect ok coder read "$HERE/notes"
    expect_arrived tcp "$STRANGER" 80
    expect_arrived udp "$STRANGER" 8125
    expect_record type=decision agent=coder "target=$STRANGER:80" verdict=allow reason=learn
    expect_record type=decision agent=coder "target=$HERE/notes" verdict=allow reason=learn
    expect_record type=learn agent=coder event=start by=root seconds=600
    expect_exit 0 agentmon status "$WORKSPACE/coder"
    expect_in "$OUT" LEARNING
}

scenario_never_guards_and_tripwires_hold_and_a_signal_ends_it() {
    touch secret decoy notes
    usual_policy "never: [$HERE/secret]" "tripwires: [$HERE/decoy]"
    start_agent coder live --learn 10m
    expect EACCES coder read "$HERE/secret"
    expect EACCES coder append /proc/sys/kernel/hostname
    expect ok coder read "$HERE/notes"
    suspend_daemon
    expect EACCES coder read "$HERE/decoy"
    expect EACCES coder read "$HERE/notes"
    resume_daemon
    expect_tier coder leashed
    expect_record type=learn agent=coder event=end by=kernel
}

refuses_programs() {
    tell "$1" exec /usr/bin/true
    hear "$1"
    [[ $ANSWER == EACCES ]]
}

scenario_it_needs_a_reason_and_ends_on_time_without_the_daemon() {
    policy
    start_agent coder practice
    expect_complaint 2 reason agentmon learn "$WORKSPACE/coder" --for 5s
    expect_complaint 2 24h agentmon learn "$WORKSPACE/coder" --for 30d --reason 'for good'
    expect EACCES coder exec /usr/bin/true
    agentmon learn "$WORKSPACE/coder" --for 8s --reason 'a new tool'
    suspend_daemon
    expect ok coder exec /usr/bin/true
    eventually refuses_programs coder
    resume_daemon
    eventually is_listed log type=learn agent=coder event=end by=daemon
}

scenario_a_person_can_end_it_early() {
    policy
    start_agent coder practice --learn 10m
    expect ok coder exec /usr/bin/true
    agentmon learn "$WORKSPACE/coder" --for 0 --reason 'seen enough'
    expect EACCES coder exec /usr/bin/true
}

scenario_under_a_hold_it_needs_a_reason() {
    usual_policy
    start_agent coder leashed
    trip coder
    expect_tier coder practice
    stop coder
    expect_complaint 125 'needs --reason' run_agent coder leashed --learn 10m -- "${PUPPET[@]}"
    expect_count 0 log type=learn
    start_agent coder leashed --learn 10m --reason 'that address is ours'
    expect ok coder connect "$STRANGER" 80
    expect_record type=learn agent=coder event=start by=root 'reason=that address is ours'
}

scenario_an_outsiders_socket_is_refused_and_recorded_so_unless_it_is_listed() {
    policy "leashed: {destinations: ['unix:$HERE/listed']}" "live: {destinations: ['unix:$HERE/for-live']}"
    start_process service
    start_agent coder practice --learn 10m
    local address
    for address in "$HERE/unlisted" "$HERE/for-live" "@$WORKSPACE-stream"; do
        expect ok service serve other stream "$address"
        expect EPERM coder dial s stream "$address"
    done
    expect ok service serve other datagram "$HERE/datagram"
    expect ok coder make s unix datagram
    expect EPERM coder send-to s "$HERE/datagram"
    link_up coder coder own "@$WORKSPACE-own"
    link_up coder service s "$HERE/listed"
    expect_carries s coder service
    expect_decisions 4 action=connect verdict=deny reason=withheld
    expect_decisions 1 action=connect verdict=allow

    agentmon learn "$WORKSPACE/coder" --for 0 --reason 'seen enough'
    expect EPERM coder send s
}
