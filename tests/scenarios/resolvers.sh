# shellcheck shell=bash
# kernel: oldest
# Which resolvers are believed, however they are reached, and what a faulty one can do.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

readonly SERVICE=10.96.0.10 DOCKER=127.0.0.11 STUB=127.0.0.53 ODD_RESOLVER=10.99.0.54 GOOD=10.99.22.1 BAD=10.99.22.66
readonly FAULTS=(wrong-id wrong-name wrong-type no-answer cut-short overlong bad-size bad-label oversized)

before_each() {
    ensure_resolver
    install_musl_lookup
    if ! daemon_is_alive; then
        setsid agentmon daemon --resolver $SERVICE --resolver $ODD_RESOLVER --search team.svc.cluster.local \
            --search corp.test --address-grace 2s >>"$DAEMON_LOG" 2>&1 &
        echo $! >"$DAEMON_PID"
        PATIENCE=120 eventually daemon_is_ready
    fi
    client_policy "leashed: {destinations: ['sound.odd.test:80', 'brief.odd.test:80'], limits: {maxDestinations: 2}}" \
        "live: {destinations: ['*.odd.test:80', 'model.test:80', 'mirror.test:80', 'big.test:80']}"
}

# A pod behind a node, which is behind the peer. The rules are those of kube-proxy and of Docker.
ensure_cluster() {
    [[ ! -e /run/netns/pod ]] || return 0
    ip -batch - <<END
netns add node
netns add pod
link add uplink netns node type veth peer name cluster netns peer
link add eth0 netns pod type veth peer name pods netns node
END
    printf '%s\n' 'address add 10.97.0.1/24 dev cluster' 'link set cluster up' 'route add 10.97.1.0/24 via 10.97.0.2' |
        ip -netns peer -batch -
    printf '%s\n' 'address add 10.97.0.2/24 dev uplink' 'address add 10.97.1.1/24 dev pods' 'link set '{lo,uplink,pods}' up' \
        'route add default via 10.97.0.1' | ip -netns node -batch -
    printf '%s\n' 'address add 10.97.1.2/24 dev eth0' "address add $DOCKER/8 dev lo" 'link set '{lo,eth0}' up' \
        'route add default via 10.97.1.1' | ip -netns pod -batch -
    nsenter --net=/run/netns/node tee /proc/sys/net/ipv4/ip_forward <<<1 >/dev/null
    nsenter --net=/run/netns/node nft -f - <<END
table ip nat {
    chain services { ip daddr $SERVICE meta l4proto { tcp, udp } th dport 53 dnat to $RESOLVER:53; }
    chain prerouting { type nat hook prerouting priority -100; jump services; }
    chain output { type nat hook output priority -100; jump services; }
}
END
    nsenter --net=/run/netns/pod nft -f - <<END
table ip nat {
    chain output { type nat hook output priority -100; ip daddr $DOCKER meta l4proto { tcp, udp } th dport 53 dnat to $DOCKER:40053; }
    chain postrouting { type nat hook postrouting priority 100; ip saddr $DOCKER meta l4proto { tcp, udp } th sport 40053 snat to :53; }
}
END
    start_dnsmasq pod --listen-address=$DOCKER --port=40053
}

# start_contained NAME NETWORK_NAMESPACE LINE...: a live client with a resolv.conf of its own.
start_contained() {
    printf '%s\n' "${@:3}" 'options timeout:30' >"$1.conf"
    # shellcheck disable=SC2016 # for the inner shell
    launch "$1" nsenter "--net=$2" unshare --mount sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$1.conf" \
        agentmon run --policy "$POLICY" --workspace "$WORKSPACE" --name "$1" --tier live -- "${CLIENT[@]}"
}

# The real one, which asks the peer's dnsmasq.
start_systemd_resolved() {
    grep -q ^systemd-resolve: /etc/passwd || echo 'systemd-resolve:x:953:953::/:/usr/sbin/nologin' >>/etc/passwd
    mkdir -p /etc/systemd /run/systemd
    printf '%s\n' '[Resolve]' "DNS=$RESOLVER" FallbackDNS= LLMNR=no MulticastDNS=no DNSSEC=no >/etc/systemd/resolved.conf
    resolv_conf "nameserver $STUB" 'options edns0 trust-ad'
    rm -rf /run/systemd/resolve
    LD_LIBRARY_PATH=$BUILT/unpacked/libsystemd-shared/usr/lib/x86_64-linux-gnu/systemd \
        "$BUILT/unpacked/systemd-resolved/lib/systemd/systemd-resolved" 2>.resolved.stderr &
    trap 'rm -rf /run/systemd/resolve' EXIT
    eventually file_has /run/systemd/resolve/resolv.conf $RESOLVER
}

start_odd_resolver() {
    nsenter --net=/run/netns/peer python3 -IS "$LIB/odd_resolver.py" $ODD_RESOLVER >odd.log &
    eventually file_has odd.log listening
}

# check_resolver AGENT ADDRESS: by UDP and TCP, for glibc and musl.
check_resolver() {
    expect EPERM "$1" connect $MIRROR_HOST 80
    expect 1 "$1" reach-all mirror.test 80
    expect "$MODEL_ADDRESSES" "$1" run musl_lookup model.test
    expect ok "$1" connect $MODEL_HOST 80
    expect $BIG_ANSWER "$1" reach-all big.test 80
    expect $MIRROR_HOST "$1" ask-by-tcp "$2" mirror.test
    expect_at_once EAI_AGAIN "$1" lookup "$1.test"
    expect_at_once 'exit 1' "$1" run musl_lookup "$1.test."
    expect_never_asked "$1.test from"
}

check_untrusted_resolver() {
    expect_at_once EAI_AGAIN "$1" lookup model.test
    expect EPERM "$1" ask-by-tcp $OTHER_RESOLVER model.test
    expect_never_left udp $OTHER_RESOLVER 53
    expect_never_left tcp $OTHER_RESOLVER 53
}

check_faulty_answers() {
    for fault in "${FAULTS[@]}"; do expect $GOOD "$1" ask $ODD_RESOLVER "$fault.odd.test"; done
    expect "$GOOD $GOOD" "$1" ask $ODD_RESOLVER twice.odd.test sound.odd.test
    # An address outside the answer section is delivered, but opens nothing.
    expect $BAD "$1" ask $ODD_RESOLVER aside.odd.test
    expect ok "$1" connect $GOOD 80
    expect EPERM "$1" connect $BAD 80
    expect 10.99.22.2 "$1" ask $ODD_RESOLVER uncompressed.odd.test
    expect ok "$1" connect 10.99.22.2 80
}

scenario_a_resolver_over_ipv6() {
    resolv_conf "nameserver $RESOLVER6"
    start_client coder live
    check_resolver coder $RESOLVER6
    expect_arrived udp $RESOLVER6 53
    # musl then asks the IPv4 one through an IPv6 socket too.
    resolv_conf "nameserver $RESOLVER6" "nameserver $RESOLVER"
    start_client mixed live
    check_resolver mixed $RESOLVER
}

scenario_the_stub_of_systemd_resolved() {
    start_systemd_resolved
    start_client coder live
    check_resolver coder $STUB
    # Containers on such a host are given the stub's own upstream.
    expect $MIRROR_HOST coder ask $RESOLVER mirror.test
}

scenario_dockers_embedded_resolver() {
    ensure_cluster
    start_contained container /run/netns/pod "nameserver $DOCKER" 'options ndots:0'
    check_resolver container $DOCKER
    expect EPERM container send $DOCKER 40053
}

scenario_a_clusters_service_address() {
    ensure_cluster
    # On the node's own network, the address is rewritten before the packet leaves the socket's namespace.
    for place in pod node; do
        start_contained $place /run/netns/$place "nameserver $SERVICE" "$CLUSTER_SEARCH" 'options ndots:5'
        check_resolver $place $SERVICE
    done
}

scenario_an_agents_own_resolv_conf_earns_no_trust() {
    start_contained coder /proc/1/ns/net "nameserver $OTHER_RESOLVER"
    check_untrusted_resolver coder
    expect_record action=connect target=$OTHER_RESOLVER:53 protocol=udp verdict=deny
    resolv_conf "nameserver $OTHER_RESOLVER"
    start_client later live
    expect 2 later reach-all model.test 80
}

scenario_an_agent_cannot_pose_as_the_resolver() {
    start_client coder live
    expect EPERM coder answer-self $DOCKER 53 model.test $STRANGER_HOST
    expect $STRANGER_HOST coder answer-self $DOCKER 5300 model.test $STRANGER_HOST
    expect EPERM coder connect $STRANGER_HOST 80
    expect_record reason=poses-as-resolver
}

scenario_a_faulty_answer_opens_nothing() {
    start_odd_resolver
    start_client coder live
    check_faulty_answers coder
    launch outsider "${CLIENT[@]}"
    for fault in "${FAULTS[@]}"; do expect $BAD outsider ask $ODD_RESOLVER "$fault.odd.test"; done
    expect "$GOOD $BAD" outsider ask $ODD_RESOLVER twice.odd.test sound.odd.test
}

scenario_an_empty_answer_is_the_last_to_its_question() {
    start_odd_resolver
    start_client coder live
    launch outsider "${CLIENT[@]}"
    expect "empty $GOOD" coder ask $ODD_RESOLVER empty.odd.test sound.odd.test
    expect "empty $BAD" outsider ask $ODD_RESOLVER empty.odd.test sound.odd.test
    expect EPERM coder connect $BAD 80
}

scenario_a_full_table_loses_only_that_agents_oldest_addresses() {
    start_odd_resolver
    start_client greedy live
    start_client modest live
    for name in greedy modest; do expect 10.99.100.250 $name ask $ODD_RESOLVER block100.odd.test; done
    for block in {101..108}; do
        expect ok greedy connect 10.99.100.1 80
        expect "10.99.$block.250" greedy ask $ODD_RESOLVER "block$block.odd.test"
    done
    expect EPERM greedy connect 10.99.100.1 80
    expect ok modest connect 10.99.100.1 80
    # The 1,024th latest, and the latest.
    expect ok greedy connect 10.99.104.227 80
    expect ok greedy connect 10.99.108.250 80
    expect 10.99.100.250 greedy ask $ODD_RESOLVER block100.odd.test
    expect ok greedy connect 10.99.100.1 80
}

scenario_a_lapsed_address_is_no_signal() {
    start_odd_resolver
    start_client coder leashed
    expect "$GOOD 10.99.22.3" coder ask $ODD_RESOLVER sound.odd.test brief.odd.test
    expect ok coder connect 10.99.22.3 80
    pause 4.1
    expect EPERM coder connect 10.99.22.3 80
    expect ok coder connect $GOOD 80
    expect 10.99.22.3 coder ask $ODD_RESOLVER brief.odd.test
    expect ok coder connect 10.99.22.3 80
    expect_record target=10.99.22.3:80 name=brief.odd.test reason=lapsed
    expect_untroubled coder leashed
}

scenario_the_kernel_needs_no_daemon() {
    ensure_cluster
    start_odd_resolver
    start_systemd_resolved
    start_client stub live
    start_contained container /run/netns/pod "nameserver $DOCKER"
    start_contained pod /run/netns/pod "nameserver $SERVICE" "$CLUSTER_SEARCH" 'options ndots:5'
    start_contained wayward /proc/1/ns/net "nameserver $OTHER_RESOLVER"
    kill_daemon
    check_resolver stub $STUB
    check_resolver container $DOCKER
    check_resolver pod $SERVICE
    check_untrusted_resolver wayward
    check_faulty_answers stub
}
