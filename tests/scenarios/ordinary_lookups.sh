# shellcheck shell=bash
# kernel: oldest
# Real resolvers do more than ask for one name. None of it costs a tier, and a refusal never leaves them waiting.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

before_each() {
    ensure_resolver
    ensure_daemon
    install_musl_lookup
    client_policy "leashed: {destinations: ['model.test:80'], limits: {connectsPerMinute: 5}}" \
        "live: {destinations: ['api.team:80', 'shadowed.test:80', 'db:8080', '_sip._tcp.model.test:5060']}"
}

search_like_a_pod() {
    resolv_conf "nameserver $RESOLVER" "$CLUSTER_SEARCH" 'options ndots:5'
}

# check_listed_name AGENT NODE_AGENT
check_listed_name() {
    expect "$MODEL_ADDRESSES" "$1" run musl_lookup model.test
    expect ok "$1" connect $MODEL_HOST 80
    expect 200 "$1" run curl -qso /dev/null -w '%{http_code}' http://model.test/
    expect "$MODEL_ADDRESSES" "$1" lookup model.test
    expect $MODEL_HOST "$2" resolve model.test
    expect "$MODEL_ADDRESSES" "$2" lookup model.test
}

# check_unlisted_name AGENT NODE_AGENT
check_unlisted_name() {
    expect_at_once 'exit 1' "$1" run musl_lookup musl.stranger.test
    expect_at_once 'exit 6' "$1" run curl -qs http://curl.stranger.test/
    expect_at_once 'exit 128' "$1" run git ls-remote http://git.stranger.test/
    expect_at_once EAI_AGAIN "$1" lookup python.stranger.test
    expect_at_once EAI_AGAIN "$2" lookup node.stranger.test
    expect_at_once ECONNREFUSED "$2" resolve ares.stranger.test
    expect_never_asked stranger
}

scenario_every_client_resolves_a_listed_name_and_keeps_its_tier() {
    start_client coder leashed
    start_node_client node leashed
    check_listed_name coder node
    expect_decisions 3 agent=coder action=resolve
    expect_decisions 2 agent=node action=resolve
    expect_decisions 0 verdict=deny action=connect
    expect_count 2 status tier=leashed
    expect_alerts 0
}

scenario_every_client_fails_at_once_on_an_unlisted_name_with_or_without_the_daemon() {
    start_client coder live
    start_node_client node live
    check_unlisted_name coder node
    for client in musl curl git python node ares; do
        expect_decisions 1 action=resolve target=$client.stranger.test verdict=deny
    done
    kill_daemon
    check_listed_name coder node
    check_unlisted_name coder node
}

scenario_a_lookup_through_four_suffixes_is_one_decision() {
    search_like_a_pod
    start_client glibc leashed
    start_client musl leashed
    expect "$MODEL_ADDRESSES" glibc lookup model.test
    expect_asked AAAA model.test
    expect_equal queries 10 "$(grep -c 'query\[' "$QUERY_LOG")"
    expect "$MODEL_ADDRESSES" musl run musl_lookup model.test
    for name in glibc musl; do
        expect_decisions 1 agent=$name action=resolve
        expect_record agent=$name target=model.test query=model.test.team.svc.cluster.local verdict=allow
        expect ok $name connect $MODEL_HOST 80
        expect_untroubled $name leashed
    done
}

scenario_a_refused_lookup_through_four_suffixes_is_one_decision() {
    search_like_a_pod
    start_client glibc live
    start_client musl live
    expect_at_once EAI_AGAIN glibc lookup stranger.test
    expect_at_once 'exit 1' musl run musl_lookup stranger.test
    expect_never_asked stranger.test.corp.test
    expect_never_asked 'stranger.test from'
    for name in glibc musl; do
        expect_decisions 1 agent=$name action=resolve
        expect_record agent=$name target=stranger.test verdict=deny
    done
}

scenario_a_search_suffix_opens_an_address_only_in_the_local_zone() {
    search_like_a_pod
    start_client coder live
    expect 1 coder reach-all api.team 80
    expect 1 coder reach-all db 8080
    expect 10.99.20.10 coder lookup shadowed.test
    expect EPERM coder connect 10.99.20.10 80
    expect_decisions 0 action=resolve verdict=deny
}

scenario_service_records_of_a_listed_name_are_refused_quietly_and_at_once() {
    local service=33 text=16 https=65
    resolv_conf "nameserver $RESOLVER" 'search corp.test'
    start_client coder leashed
    start_client other leashed
    expect EPERM coder ask-for $RESOLVER _http._tcp.model.test $service
    expect EPERM coder ask-for $RESOLVER _http._tcp.model.test.corp.test $service
    expect EPERM coder ask-for $RESOLVER _8443._https.model.test $https
    expect EPERM coder ask-for $RESOLVER _grpc_config.model.test $text
    expect EPERM coder ask-for $RESOLVER model.test $https
    expect_at_once 'exit 1' coder run musl_lookup _http._tcp.model.test.
    expect_never_asked model.test
    expect ok coder ask-for $RESOLVER model.test $text
    expect_record target=_http._tcp.model.test verdict=deny reason=quiet
    start_client caller live
    expect ok caller ask-for $RESOLVER _sip._tcp.model.test $service
    expect EPERM caller ask-for $RESOLVER _sip._tcp.model.test $https
    expect_exit 1 run_agent apt leashed -- musl_lookup _http._tcp.model.test.
    expect_in "$ERR" _http._tcp.model.test
    expect_not_in "$ERR" destinations:
    expect_untroubled coder leashed
    expect EPERM coder ask-for $RESOLVER _http._tcp.stranger.test $service
    expect_tier coder practice
    # A browser asks for both at once. The quiet refusal does not hide the other.
    expect EPERM other ask-for $RESOLVER shadowed.test $https
    expect_tier other leashed
    expect EPERM other ask-for $RESOLVER shadowed.test 1
    expect_tier other practice
}

# getaddrinfo also connects a UDP socket to each answer, and asks netlink for the host's addresses.
scenario_lookups_are_not_connects() {
    start_client coder leashed
    for _ in {1..10}; do expect "$MODEL_ADDRESSES" coder lookup model.test; done
    expect_decisions 10 action=resolve
    expect_decisions 0 action=connect
    expect 2 coder reach-all model.test 80
    expect_untroubled coder leashed
}

scenario_reverse_lookups_and_the_own_host_name_are_quiet() {
    search_like_a_pod
    start_client coder leashed
    expect_at_once EAI_AGAIN coder reverse $STRANGER_HOST
    expect_at_once EAI_AGAIN coder reverse $SHARED_HOST6
    expect_at_once EAI_AGAIN coder lookup "$HOSTNAME."
    expect_at_once EAI_AGAIN coder lookup "$HOSTNAME"
    expect_at_once 'exit 1' coder run musl_lookup "$HOSTNAME"
    expect_never_asked .arpa
    expect_never_asked "$HOSTNAME from"
    expect_record action=resolve "target=$HOSTNAME" reason=quiet
    expect_untroubled coder leashed
    expect EAI_AGAIN coder lookup "not-$HOSTNAME"
    expect_tier coder practice
}

# The kernel reads a message 128 bytes at a time.
scenario_the_longest_name_is_judged_by_its_last_labels() {
    local stem
    printf -v stem '%063d.%063d.%063d.%051d' 1 2 3 4
    client_policy "live: {destinations: ['*.long.test:80']}"
    start_client coder live
    expect "$MODEL_ADDRESSES" coder lookup "$stem.long.test"
    expect ok coder connect $MODEL_HOST 80
    expect $MODEL_HOST coder ask-by-tcp $RESOLVER "$stem.long.test"
    expect "$MODEL_ADDRESSES" coder run musl_lookup "$stem.long.test"
    expect_record action=resolve "target=$stem.long.test" verdict=allow
    expect_at_once EAI_AGAIN coder lookup "$stem.lone.test"
    expect_at_once 'exit 1' coder run musl_lookup "$stem.lone.test"
    expect_never_asked lone.test
}
