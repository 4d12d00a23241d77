# shellcheck shell=bash
# Commands on the nodes, and what has reached their peers. Each node has a peer of its own, with the same addresses.

# shellcheck disable=SC2034 # for the scenarios; guest/outside.zone names them model.test, mirror.test and stranger.test
readonly MODEL=10.99.1.1 MIRROR=10.99.1.2 STRANGER=10.99.6.1
readonly ARRIVALS=/run/scenarios/peer.log

# on_node [--stdin] COMMAND...: as root, on the node that has the kubelet. Its words are not expanded again.
on_node() {
    "$CHECKOUT/tests/kube/node" run "$CLUSTER" "${NODE:-localhost}" "$@"
}

on_second() {
    NODE=second on_node "$@"
}

forget_arrivals() {
    ((GUESTS < 1)) || on_node truncate -s 0 $ARRIVALS
    ((GUESTS < 2)) || on_second truncate -s 0 $ARRIVALS
}

has_arrived() {
    SEEN=$(on_node cat $ARRIVALS) && [[ $SEEN == *"<$*>"* ]]
}

# [NODE=second] expect_arrived tcp|udp ADDRESS PORT
expect_arrived() {
    eventually has_arrived "$@"
}

# [NODE=second] expect_never_left tcp|udp ADDRESS PORT. A marker sent afterwards shows that the log has caught up.
expect_never_left() {
    local marker=10.99.255.$((++MARKERS))
    on_node bash -c "echo >/dev/udp/$marker/8125"
    expect_arrived udp "$marker" 8125
    [[ $SEEN != *"<$*>"* ]] || fail "a packet reached the peer: $*"
}
MARKERS=0
