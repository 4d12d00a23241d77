# shellcheck shell=bash
# kernel: newest
# git.test, wiki.test and tenant.test share an address. A connection allowed by name must name an allowed one.
# shellcheck source=tests/scenarios/lib/site.sh
source "$CHECKOUT/tests/scenarios/lib/site.sh"

before_each() {
    nsenter --net=/run/netns/peer python3 -IS "$LIB/payloads.py" >payloads &
    ensure_resolver
    ensure_site
    ensure_daemon
    mkdir work
    client_policy "leashed: {destinations: ['git.test:443']}" "live: {destinations: ['wiki.test:443', 'tenant.test:80']}"
    eventually was_sent capturing
}

was_sent() {
    grep -qaF "$1" payloads
}

expect_never_sent() {
    local marker=marker$((++MARKERS)).
    echo "$marker" >"/dev/udp/$MODEL/8125"
    eventually was_sent "$marker"
    ! was_sent "$1" || fail "'$1' reached the peer"
}

# start_visitor NAME TIER: a client that has looked up git.test.
start_visitor() {
    start_client "$@"
    expect "$SHARED_HOST $SHARED_HOST6" "$1" lookup git.test
}

# check_server_names AGENT REFUSAL
check_server_names() {
    for name in git.test GIT.Test wiki.test; do expect ok "$1" hello $SHARED_HOST $name; done
    expect ok "$1" hello $SHARED_HOST6 git.test
    was_sent wiki.test || fail "the capture shows no server name"
    [[ $2 != silence ]] || expect ok "$1" patience 0.5
    for names in stranger.test tenant.test '' 'git.test second.test'; do expect "$2" "$1" hello $SHARED_HOST "$names"; done
    expect "$2" "$1" hello $SHARED_HOST6 stranger.test
    expect "$2" "$1" get $SHARED_HOST 443 /plain
    for text in stranger.test tenant.test second.test /plain; do expect_never_sent $text; done
    expect ok "$1" patience 20
}

# check_split_hellos AGENT REFUSAL: in records and writes of these sizes. The last cuts the name itself.
check_split_hellos() {
    local splits=('16384 1000' '100 65535' '1 1400' '16384 7') split
    for split in "${splits[@]}"; do expect ok "$1" hello $SHARED_HOST git.test "${split% *}" "${split#* }"; done
    [[ $2 != silence ]] || expect ok "$1" patience 0.5
    for split in "${splits[@]}"; do expect "$2" "$1" hello $SHARED_HOST stranger.test "${split% *}" "${split#* }"; done
    expect_never_sent stranger.test
    expect ok "$1" patience 20
}

check_curl_and_git() {
    expect git.test "$1" run curl -qsS --cacert $CERTIFICATE https://git.test/
    expect git.test "$1" run curl -qsS --cacert $CERTIFICATE --tls-max 1.2 https://GIT.test./
    expect ok "$1" run git -c http.sslCAInfo=$CERTIFICATE clone --quiet https://git.test/project.git work/project
    expect_equal README hello "$(<work/project/README)"
}

scenario_the_server_name_must_be_allowed_on_that_port() {
    start_visitor coder live
    check_server_names coder ECONNABORTED
    expect_record action=connect target=$SHARED_HOST:443 name=stranger.test verdict=deny reason=unlisted-sni
    expect ECONNABORTED coder send-urgently $SHARED_HOST 443 git.test
    expect_decisions 4 reason=missing-sni
}

scenario_a_hello_may_span_segments_and_records() {
    start_visitor coder live
    check_split_hellos coder ECONNABORTED
    expect_decisions 4 reason=unlisted-sni name=stranger.test
}

# kernel: matrix
scenario_curl_git_and_node_work_and_keep_their_tier() {
    start_client coder leashed
    start_node_client node leashed
    check_curl_and_git coder
    expect "$(<$SITE/project.git/refs/heads/main) refs/heads/main" coder \
        run git -c http.sslCAInfo=$CERTIFICATE ls-remote --heads https://git.test/project.git
    expect git.test node https git.test git.test $CERTIFICATE
    expect_count 2 status tier=leashed
    expect_alerts 0
    expect_at_once ECONNABORTED node https git.test tenant.test $CERTIFICATE
    expect_at_once 'exit 35' coder run curl -qs --cacert $CERTIFICATE --connect-to ::git.test: https://tenant.test/
    expect_never_sent tenant.test
    expect_count 2 status tier=practice
}

policy_off_443() {
    client_policy 'signals: {storm: {targets: 100}}' "leashed: {limits: {maxDestinations: 9}," \
        "  destinations: ['git.test:80', 'git.test:8080', 'git.test:8443', 'wiki.test:443']}" \
        "live: {destinations: ['*.corp.test:80', 'api.team:80']}"
}

# kernel: both
scenario_another_tenant_is_refused_on_any_port() {
    policy_off_443
    start_client coder leashed
    start_client other leashed
    expect git.test coder run curl -qsS --cacert $CERTIFICATE https://git.test:8443/
    expect "$SHARED_HOST from hello" other run curl -4qsS http://git.test/
    expect_count 2 status tier=leashed
    expect_at_once 'exit 35' coder run curl -4qs --cacert $CERTIFICATE --connect-to ::git.test: https://tenant.test:8443/
    expect_at_once 'exit 56' other run curl -4qs --connect-to ::git.test: http://tenant.test/
    expect_never_sent tenant.test
    for port in 80 8443; do expect_record target=$SHARED_HOST:$port name=tenant.test verdict=deny reason=unlisted-sni; done
    expect_count 2 status tier=practice
}

scenario_off_443_splitting_changes_no_verdict() {
    policy_off_443
    start_visitor coder live
    expect ok coder hello $SHARED_HOST git.test 1 1400 8443
    expect ECONNABORTED coder hello $SHARED_HOST stranger.test 1 1400 8443
    for size in 1 7 65535; do
        expect 200 coder say $SHARED_HOST 8080 'GET / HTTP/1.1|Accept: */*|host: Git.test.:8080' $size
        expect ECONNABORTED coder say $SHARED_HOST 8080 'GET / HTTP/1.1|Accept: */*|host: tenant.test:8080' $size
    done
    expect_decisions 3 name=tenant.test reason=unlisted-sni
    expect_never_sent stranger.test
}

scenario_off_443_a_stream_with_no_name_is_no_signal_and_other_protocols_pass() {
    policy_off_443
    start_visitor coder leashed
    expect ECONNABORTED coder hello $SHARED_HOST '' 16384 65535 8443
    expect ECONNABORTED coder get $SHARED_HOST 80 /nameless
    expect ECONNABORTED coder say $SHARED_HOST 80 "GET /nameless HTTP/1.1|Host: $SHARED_HOST"
    expect_never_sent /nameless
    expect_decisions 3 reason=missing-sni
    # The web server has heard them, since it complains.
    for greeting in 'SSH-2.0-OpenSSH_9.2p1 Debian-2' "*1|\$4|PING" '{"a": "b"}'; do
        expect 400 coder say $SHARED_HOST 8080 "$greeting"
    done
    expect_untroubled coder leashed
}

scenario_a_listed_proxy_may_be_asked_for_anything_but_a_web_server_only_for_listed_names() {
    policy_off_443
    start_visitor coder leashed
    expect 200 coder say $SHARED_HOST 8080 'GET http://elsewhere.test/ HTTP/1.1|Host: elsewhere.test'
    expect 400 coder say $SHARED_HOST 80 'CONNECT elsewhere.test:443 HTTP/1.1|Host: elsewhere.test:443'
    expect 200 coder say $SHARED_HOST 80 'GET http://wiki.test:443/ HTTP/1.1|Host: wiki.test:443'
    expect_untroubled coder leashed
    expect ECONNABORTED coder say $SHARED_HOST 80 'GET http://tenant.test/ HTTP/1.1|Host: git.test'
    expect_never_sent tenant.test
}

scenario_a_host_may_have_a_search_suffix_more_or_less_than_its_rule() {
    policy_off_443
    resolv_conf "nameserver $RESOLVER" 'search corp.test'
    start_client coder live
    for name in docs chat; do expect $SHARED_HOST coder lookup $name; done
    expect $SHARED_HOST coder ask $RESOLVER git.test
    for name in docs chat docs.corp.test git.test; do expect 200 coder say $SHARED_HOST 80 "GET / HTTP/1.1|Host: $name"; done
    expect_record target=$SHARED_HOST:80 name=git.test verdict=allow
    # It may be short for tenant.test.corp.test.
    expect ECONNABORTED coder say $SHARED_HOST 80 'GET / HTTP/1.1|Host: tenant.test'
    expect_record name=tenant.test verdict=deny reason=quiet
    expect 10.99.20.8 coder ask $RESOLVER api.team.svc.cluster.local
    for name in api.team{,.svc,.svc.cluster.local}; do expect 200 coder say 10.99.20.8 80 "GET / HTTP/1.1|Host: $name"; done
    expect ECONNABORTED coder say 10.99.20.8 80 'GET / HTTP/1.1|Host: db.team.svc'
    start_visitor other leashed
    expect ECONNABORTED other say $SHARED_HOST 80 'GET / HTTP/1.1|Host: docs'
    expect_untroubled other leashed
}

scenario_a_name_that_passes_while_learning_is_suggested() {
    start_visitor coder leashed --learn 10m
    expect ok coder hello $SHARED_HOST first.test
    for name in git.test second.test; do expect 200 coder say $SHARED_HOST 8080 "GET / HTTP/1.1|Host: $name"; done
    expect 200 coder get $SHARED_HOST 80 /
    expect ok coder ask-for $RESOLVER _http._tcp.mirror.test 33
    expect_record target=_http._tcp.mirror.test reason=learn
    for name in first.test second.test; do expect_decisions 1 name=$name verdict=allow reason=learn; done
    expect_decisions 2 target=$SHARED_HOST:8080 name=git.test
    expect_exit 0 agentmon policy suggest "$WORKSPACE/coder"
    expect_in "$OUT" first.test:443 second.test:8080 $SHARED_HOST:80 mirror.test:443
    expect_not_in "$OUT" _http
    expect_untroubled coder leashed
}

scenario_a_name_of_a_higher_tier_is_refused() {
    start_visitor coder leashed
    expect ECONNABORTED coder hello $SHARED_HOST wiki.test
    expect_never_sent wiki.test
    expect_record name=wiki.test verdict=deny allowedAt=live
}

scenario_a_literal_rule_needs_no_server_name() {
    client_policy "live: {destinations: ['$SHARED_HOST:443', 'git.test:443']}"
    start_visitor coder live
    expect ok coder hello $SHARED_HOST ''
    expect ok coder hello $SHARED_HOST tenant.test
    expect ECONNABORTED coder hello $SHARED_HOST6 ''
}

scenario_quic_is_refused_without_blame() {
    start_visitor coder leashed
    expect EPERM coder send $SHARED_HOST 443
    expect_never_left udp $SHARED_HOST 443
    expect ok coder hello $SHARED_HOST git.test
    expect_record target=$SHARED_HOST:443 protocol=udp reason=quic
    expect_untroubled coder leashed
    expect EPERM coder send $SHARED_HOST 444
    expect_tier coder practice
}

# Nothing resets a stopped connection then, so the client hears nothing.
# kernel: matrix
scenario_the_kernel_needs_no_daemon() {
    start_client coder live
    start_visitor intern leashed
    kill_daemon
    check_curl_and_git coder
    check_server_names coder silence
    check_split_hellos coder silence
    expect EPERM intern send $SHARED_HOST 443
    expect ok intern hello $SHARED_HOST git.test
    expect ok intern patience 0.5
    expect silence intern hello $SHARED_HOST tenant.test
    expect EPERM intern connect $SHARED_HOST 443
    expect_never_sent tenant.test
}

scenario_the_readme_steps_run_as_written() {
    expect_readme_steps "$CHECKOUT"
}
