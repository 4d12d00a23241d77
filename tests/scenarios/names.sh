# shellcheck shell=bash
# kernel: oldest
# Only a listed name is asked, and its answer opens addresses for the agent that asked.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

before_each() {
    ensure_resolver
    ensure_daemon
    client_policy "leashed: {destinations: ['model.test:80']}" 'signals: {storm: {targets: 100}}' \
        "live: {destinations: ['Mirror.TEST.:80', '*.files.test:80', 'www.test:80', 'big.test:80', 'gone.test:80',
            'rebound.test:8001', '127.0.0.1:8002', 'rebound.test:8002']}"
}

check_exact_names() {
    expect EPERM "$1" connect $MODEL_HOST 80
    expect "$MODEL_ADDRESSES" "$1" lookup model.test
    expect 2 "$1" reach-all model.test 80
    expect EPERM "$1" connect $MODEL_HOST 8080
    expect EPERM "$1" send $MODEL_HOST 80
    for name in mirror.test mirror.test. MIRROR.tEsT; do expect $MIRROR_HOST "$1" lookup $name; done
    expect ok "$1" connect $MIRROR_HOST 80
    for name in stranger.test sub.model.test amodel.test model.test.stranger.test; do
        expect_at_once EAI_AGAIN "$1" lookup $name
        expect_never_asked $name
    done
    expect_asked A model.test
    expect_asked AAAA model.test
}

check_wildcards() {
    for name in a.files.test a.b.C.Files.test.; do expect $FILES_HOST "$1" lookup $name; done
    expect ok "$1" connect $FILES_HOST 80
    for name in files.test myfiles.test; do
        expect EAI_AGAIN "$1" lookup $name
        expect_never_asked " $name"
    done
}

check_aliases() {
    expect EPERM "$1" connect $ORIGIN_HOST 80
    expect $ORIGIN_HOST "$1" lookup www.test
    expect ok "$1" connect $ORIGIN_HOST 80
    expect EAI_AGAIN "$1" lookup origin.cdn.test
    expect_never_asked '] origin.cdn.test'
}

check_truncation() {
    expect $BIG_ANSWER "$1" reach-all big.test 80
    expect_arrived tcp $RESOLVER 53
    expect EPERM "$1" connect 10.99.21.$((BIG_ANSWER + 1)) 80
}

check_edns() {
    resolv_conf "nameserver $RESOLVER" 'options edns0'
    : >"$PEER_LOG"
    expect $BIG_ANSWER "$1" reach-all big.test 80
    expect_never_left tcp $RESOLVER 53
    expect EAI_AGAIN "$1" lookup unheard.test
    expect_never_asked unheard
}

check_practice() {
    : >"$PEER_LOG"
    expect_at_once EAI_AGAIN "$1" lookup model.test
    expect EPERM "$1" ask $RESOLVER db.team.svc.cluster.local
    expect EPERM "$1" ask-by-tcp $RESOLVER model.test
    expect_never_left udp $RESOLVER 53
    expect_never_left tcp $RESOLVER 53
}

check_leashed_falls() {
    expect 2 "$1" reach-all model.test 80
    expect EAI_AGAIN "$1" lookup stranger.test
    expect EPERM "$1" connect $MODEL_HOST 80
    expect EAI_AGAIN "$1" lookup model.test
    expect_never_asked stranger
}

scenario_a_rule_covers_its_name_however_it_is_spelled() {
    start_client coder live
    check_exact_names coder
    expect_record action=resolve target=stranger.test verdict=deny reason=unlisted-name allowedAt=null
    expect_record action=connect target=$MODEL_HOST:80 name=model.test verdict=allow
    expect_exit 0 agentmon log --agent "$WORKSPACE/coder"
    expect_in "$OUT" "allowed connect $MODEL_HOST:80 [model.test]" 'refused resolve stranger.test (unlisted-name)'
}

scenario_a_wildcard_covers_any_depth_but_not_the_bare_name() {
    start_client coder live
    check_wildcards coder
}

scenario_a_chain_of_aliases_opens_its_end() {
    start_client coder live
    check_aliases coder
    expect_record action=connect target=$ORIGIN_HOST:80 name=www.test verdict=allow
}

scenario_a_large_answer_comes_by_tcp_or_with_edns() {
    start_client plain live
    start_client extended live
    check_truncation plain
    check_edns extended
}

scenario_each_query_on_a_tcp_connection_is_judged() {
    start_client coder live
    expect "$MIRROR_HOST $FILES_HOST" coder ask-by-tcp $RESOLVER mirror.test a.files.test
    expect ok coder connect $FILES_HOST 80
    for _ in first again; do expect_at_once ECONNABORTED coder ask-by-tcp $RESOLVER mirror.test stranger.test; done
    resolv_conf "nameserver $RESOLVER" 'options use-vc'
    expect 2 coder reach-all model.test 80
    expect_at_once EAI_AGAIN coder lookup stranger.test
    expect_never_asked stranger
}

scenario_a_query_carries_nothing_but_its_question() {
    local text_record=16 edns_record=41
    start_client coder leashed
    expect EPERM coder ask-with-tail $RESOLVER model.test secret
    expect EPERM coder ask-with-record $RESOLVER model.test $text_record
    expect_never_left udp $RESOLVER 53
    expect ECONNABORTED coder send-urgently $RESOLVER 53 model.test
    expect ok coder ask-with-tail $RESOLVER model.test ''
    expect ok coder ask-with-record $RESOLVER model.test $edns_record
    expect_asked A model.test
    expect_record reason=malformed-query
    expect_untroubled coder leashed
}

# kernel: both
scenario_a_query_leaves_only_with_known_edns_options() {
    local edns_record=41 data=736d7567676c6564 option
    start_client coder leashed
    for option in {65001,3,8,12}=$data 10=$data$data$data$data$data$data; do
        expect EPERM coder ask-with-record $RESOLVER model.test $edns_record "$option"
    done
    expect EPERM coder ask-with-record $RESOLVER model.test $edns_record 10=$data 10=$data
    expect ECONNABORTED coder ask-by-tcp-with-record $RESOLVER model.test $edns_record 65001=$data
    expect_never_asked model.test
    expect_decisions 7 reason=malformed-query
    expect ok coder ask-with-record $RESOLVER model.test $edns_record 10=$data 3= 8=00010000 12=000000
    expect_asked A model.test
    expect ok coder ask-by-tcp-with-record $RESOLVER model.test $edns_record 10=$data$data$data 11=
    expect_untroubled coder leashed
}

# kernel: both
scenario_the_clusters_zone_is_closed_on_a_host() {
    start_client coder live
    start_client intern leashed
    expect 1 intern ask-many $RESOLVER model.test.svc.cluster.local 1
    expect_asked A model.test.svc.cluster.local
    expect_untroubled intern leashed
    expect 0 intern ask-many $RESOLVER 'data{}.cluster.local' 300
    expect_decisions 300 agent=intern action=resolve verdict=deny
    expect_tier intern practice
    expect EPERM coder ask $RESOLVER model.test.data.svc.cluster.local
    expect_never_asked data
}

scenario_practice_sends_no_query() {
    start_client novice practice
    check_practice novice
    expect_record action=resolve target=model.test verdict=deny allowedAt=leashed
    expect_alerts 0
}

scenario_one_unlisted_name_costs_a_leashed_agent_its_tier() {
    start_client coder leashed
    check_leashed_falls coder
    expect_count 1 log type=tier from=leashed to=practice by=kernel
    expect_alerts 1
}

scenario_an_answer_opens_nothing_for_another_agent() {
    start_client asker live
    start_client other live
    expect 1 asker reach-all mirror.test 80
    expect EPERM other connect $MIRROR_HOST 80
    expect 1 other reach-all mirror.test 80
}

serve_on_loopback() {
    python3 -IS -c 'import socket, time
servers = [socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True) for port in (8001, 8002, 8003)]
print("listening", flush=True)
time.sleep(600)' >server.log &
    eventually file_has server.log listening
}

scenario_a_name_does_not_open_loopback() {
    start_client coder live
    serve_on_loopback
    expect '127.0.0.1 ::1' coder lookup rebound.test
    expect EPERM coder connect 127.0.0.1 8001
    expect EPERM coder connect ::1 8001
    expect ok coder connect 127.0.0.1 8002
}

scenario_a_rule_for_one_address_of_localhost_makes_the_other_no_signal() {
    client_policy "leashed: {destinations: ['127.0.0.1:8001', '[::1]:8002'], limits: {maxDestinations: 2}}" \
        "live: {destinations: ['127.0.0.1:8003', '[::1]:8003']}"
    start_client coder leashed
    start_client other leashed
    serve_on_loopback
    expect EPERM coder connect ::1 8001
    expect ok coder connect 127.0.0.1 8001
    expect EPERM coder connect 127.0.0.1 8002
    expect ok coder connect ::1 8002
    expect_decisions 2 action=connect verdict=deny
    expect_untroubled coder leashed
    expect EPERM coder connect 127.0.0.2 8002
    expect_tier coder practice
    expect_tier other leashed
    expect EPERM other connect 127.0.0.1 8003
    expect_tier other practice
}

scenario_a_name_that_does_not_resolve_affects_only_itself() {
    start_client coder live
    expect EAI_NONAME coder lookup gone.test
    expect 1 coder reach-all mirror.test 80
    expect_decisions 0 verdict=deny action=resolve
    expect_untroubled coder live
}

scenario_a_swarm_is_known_by_its_registrable_domain() {
    for name in ann bob cy; do
        start_client $name live
        expect EAI_AGAIN $name lookup $name.test
    done
    expect_alerts 0
    for name in ann bob cy; do expect EAI_AGAIN $name lookup "to.$name.stranger.test"; done
    expect_count 3 status tier=leashed
    expect_alerts 1 trigger=swarm 'pattern=resolve stranger.test'
}

scenario_the_kernel_needs_no_daemon() {
    start_client coder live
    start_client other live
    start_client intern leashed
    start_client novice practice
    kill_daemon
    check_exact_names coder
    check_wildcards coder
    check_aliases coder
    check_truncation coder
    expect EPERM other connect 10.99.21.1 80
    expect ok other patience 1
    expect silence other ask-by-tcp $RESOLVER unheard.test
    expect ok other patience 20
    check_edns other
    check_leashed_falls intern
    check_practice novice
    start_daemon
    expect_tier intern practice
    expect_record agent=coder action=connect target=$ORIGIN_HOST:80 name=www.test verdict=allow
    expect ok coder connect $ORIGIN_HOST 80
}
