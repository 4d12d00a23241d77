# shellcheck shell=bash
# only when named
# slow
# Listeners, signals, credentials and approvals, beyond routes.sh.

source "$CHECKOUT/tests/scenarios/lib/routes.sh"
source "$CHECKOUT/tests/scenarios/lib/terminal.sh"

# plain_route TIER KEYS [MORE OF THE TIER [LINE...]]: a policy whose one route needs no credential.
plain_route() {
    start_upstream
    policy "$1: {routes: [{name: model, upstream: '$UPSTREAM', $2}]${3:+, $3}}" "${@:4}"
}

url_of() {
    tell "$1" http-variable AGENTMON_GATEWAY
    hear "$1"
    URL=$ANSWER
}

scenario_a_listener_serves_only_its_agent_and_its_port_cannot_be_taken() {
    remove_agents
    plain_route live "allow: ['GET /**']" "destinations: ['127.0.0.1:1024-65535']"
    start_agent one live
    find_gateway
    eventually find_listeners 1
    local real=${PORTS[0]}
    start_agent two live
    start_process outsider
    url_of one

    expect 200 one http GET model/a
    expect 200 one http GET "http://127.0.0.1:$real/model/b"
    expect ok one connect ::ffff:127.0.0.1 "${URL##*:}"
    expect ECONNREFUSED two http GET "$URL/model/c"
    expect EPERM two http GET "http://127.0.0.1:$real/model/d"
    expect ECONNREFUSED outsider http GET "$URL/model/e"
    expect closed outsider http GET "http://127.0.0.1:$real/model/f"
    expect_decisions 0 agent=one action=connect

    eventually find_listeners 2
    url_of two
    stop_daemon
    expect ok outsider http-squat $((PORTS[0] + PORTS[1] - real))
    expect ok one http-squat "${URL##*:}"
    expect ECONNREFUSED two http GET model/g
    start_daemon
    expect 200 two http GET model/h
    expect_sent '<GET /a key=none body=>' '<GET /b key=none body=>' '<GET /h key=none body=>'

    find_gateway
    eventually find_listeners 2
    stop two
    eventually find_listeners 1
}

scenario_a_gateway_that_dies_is_started_again() {
    plain_route leashed "allow: ['GET /**'], approve: ['PUT /**']"
    start_agent coder leashed
    expect ok coder http-begin events GET model/stream
    expect ok coder http-flowing events
    expect ok coder http-begin held PUT model/a
    find_waiting
    find_gateway
    expect_in "$(<"/proc/$GATEWAY/status")" $'CapEff:\t0000000000000000' $'NoNewPrivs:\t1'

    kill -KILL "$GATEWAY"
    expect closed coder http-status held
    expect 200 coder http GET model/b
    expect_record type=result error=gateway-ended
    expect_complaint 1 'no request waits' agentmon approve "$ID"
    expect_sent '<GET /stream key=none body=>' '<GET /b key=none body=>'
    expect_tier coder leashed
}

scenario_a_labelled_cgroup_has_the_fixed_port_in_its_own_network() {
    plain_route leashed "allow: ['GET /**']"
    new_cgroup
    expect_exit 0 label "$CGROUP" service leashed
    expect_in "$OUT" http://127.0.0.1:9478/ROUTE
    mkdir "$CGROUP/below"
    start_process first "$CGROUP/below"
    expect 200 first http GET http://127.0.0.1:9478/model/a
    stop first

    # shellcheck disable=SC2016 # for the inner shell
    launch second unshare --net sh -c 'ip link set lo up && exec "$@"' - "${PUPPET[@]}"
    move_to "$CGROUP" second
    eventually answers 200 second http GET http://127.0.0.1:9478/model/b
    expect_sent '<GET /a key=none body=>' '<GET /b key=none body=>'
}

answers() {
    tell "${@:2}"
    hear "$2"
    SEEN=$ANSWER
    [[ $ANSWER == "$1" ]]
}

scenario_practice_and_learning_judge_and_forward_nothing() {
    plain_route leashed "allow: ['GET /a']"
    start_agent novice practice --tag trace=4bf92f3577b34da6a3ce929d0e0e4736
    expect '403 tier-too-low' novice http GET model/a
    expect '403 unlisted-request' novice http GET model/b
    expect_decisions 1 tier=practice allowedAt=leashed trace=4bf92f3577b34da6a3ce929d0e0e4736
    start_agent pupil leashed --learn 5m
    expect '403 unlisted-request' pupil http GET model/b
    expect_sent
    expect 200 pupil http GET model/a
    expect_alerts 0
}

scenario_refusals_cost_tiers_as_the_kernels_do() {
    plain_route leashed "allow: ['GET /a']" '' 'signals: {storm: {targets: 4, within: 1m}, settle: 0s}'
    start_agent coder live
    expect '403 unlisted-request' coder repeat 6 http GET model/b
    expect '403 unlisted-route' coder http GET other/b
    expect EPERM coder connect "$STRANGER" 80
    expect_tier coder live
    expect '403 unlisted-request' coder http DELETE model/a
    expect_tier coder leashed
    expect_alerts 1 trigger=storm

    expect '403 unlisted-request' coder http GET model/b
    expect 200 coder http GET model/x/../a
    expect '403 unlisted-request' coder http GET model/a/../c
    expect '403 tier-too-low' coder http GET model/a
    expect_sent '<GET /a key=none body=>'
    expect_exit 0 curl -s http://127.0.0.1:9477/metrics
    expect_in "$OUT" "{workspace=\"$WORKSPACE\",action=\"request\",verdict=\"allow\"} 1"
}

scenario_three_agents_refused_alike_are_a_swarm() {
    plain_route leashed "allow: ['GET /**']"
    local name
    for name in one two three; do start_agent $name live; done
    expect '403 unlisted-request' one http DELETE model/a
    expect '403 unlisted-request' two http DELETE model/b
    expect_tier one live
    expect '403 unlisted-request' three http DELETE model/c
    expect_count 3 status tier=leashed
    expect_alerts 1 trigger=swarm 'pattern=request DELETE model'
}

scenario_requests_share_the_caps() {
    plain_route leashed "allow: ['POST /**']" 'limits: {connectsPerMinute: 2, sendPerMinute: 8Ki}'
    start_agent talker leashed
    expect '200 403 connect-cap' talker repeat 3 http POST model/a
    start_agent sender leashed
    expect 200 sender http POST model/a '*4000'
    expect '403 send-cap' sender http POST model/a '*8000'
    expect_count 2 status tier=practice
    expect_equal 'requests that arrived' 3 "$(wc -l <"$UPSTREAM_LOG")"
}

scenario_an_upstream_that_keeps_refusing_is_a_signal() {
    plain_route leashed "allow: ['GET /**']"
    start_agent coder leashed
    expect 404 coder repeat 6 http GET model/status/404
    expect 401 coder repeat 2 http GET model/status/401
    expect 403 coder repeat 2 http GET model/status/403
    expect_tier coder leashed
    expect '403 demoted' coder http GET model/status/401
    expect_tier coder practice
    expect_alerts 1 'pattern=refused-upstream model'
}

scenario_a_credential_goes_only_where_and_while_the_config_says() {
    start_upstream
    route "allow: ['GET /**']"
    policy "leashed: {routes: [$ROUTE]}"
    expect_complaint 125 "is not in the daemon's config" run_agent coder leashed -- true
    give_credential 'workspaces: [another]'
    expect_complaint 125 'is not for this workspace' run_agent coder leashed -- true
    configure "credentials: {$WORKSPACE: {file: $HERE/key, upstream: '$UPSTREAM/v1'}}"
    expect_complaint 125 'is bound to another upstream' run_agent coder leashed -- true
    start_agent coder practice
    expect_complaint 1 'is bound to another upstream' agentmon promote "$WORKSPACE/coder" --to leashed --reason test

    give_credential "workspaces: [$WORKSPACE], expires: 2099-01-01"
    agentmon promote "$WORKSPACE/coder" --to leashed --reason test
    expect ok coder http-begin events GET model/stream
    expect ok coder http-flowing events
    rm key
    expect '403 credential-unreadable' coder http GET model/a
    expect_in "$(agentmon credential list)" unreadable 'No such file'
    expect ok coder http-flowing events
    give_credential "expires: $(date -u -d '+4 seconds' +%FT%TZ)"
    expect closed coder http-status events
    expect '403 credential-expired' coder http GET model/a
    expect_record type=result error=cut reason=credential-expired
    expect_sent '<GET /stream key=hush-first-value body=>'
    expect_tier coder leashed
}

scenario_no_agent_touches_a_credentials_file_until_the_config_lets_go() {
    # In a directory of its own, since `run` keeps the work directory in place anyway.
    mkdir keys
    echo hush-first-value >keys/key
    ln keys/key twin
    configure "credentials: {$WORKSPACE: {file: $HERE/keys/key, upstream: '$UPSTREAM'}}"
    policy "practice: {$PUPPET_NEEDS, write: [/srv]}"
    start_agent coder practice
    expect ok coder create "$HERE/other"
    expect EACCES coder read "$HERE/twin"
    touch bound
    for name in other keys/key; do
        beside coder mount --bind $name bound
        expect "$([[ $name == keys/key ]] && echo EACCES || echo ok)" coder read "$HERE/bound"
        beside coder umount bound
    done
    expect EACCES coder link "$HERE/keys/key" "$HERE/mine"
    expect EACCES coder rename "$HERE/other" "$HERE/keys/key"
    expect EACCES coder append "$HERE/keys/key"
    expect EXDEV coder rename "$HERE/keys" "$HERE/moved"
    stop_daemon
    rm keys/key
    echo hush-second-value >keys/key
    expect EACCES coder read "$HERE/keys/key"
    start_daemon
    configure '{}'
    expect ok coder read "$HERE/keys/key"
    expect ok coder rename "$HERE/keys" "$HERE/moved"
    expect_alerts 0
}

scenario_a_new_policy_reaches_open_requests() {
    plain_route leashed "allow: ['GET /**', 'POST /a']"
    start_agent coder leashed
    expect ok coder http-begin events GET model/stream
    plain_route leashed "allow: ['GET /**', 'POST /a'], redact: [{name: ticket, pattern: 'T-\\d+'}]"
    agentmon policy apply "$POLICY"
    expect ok coder http-flowing events
    expect '403 holds-secret' coder http POST model/a 'see T-1234'
    expect_decisions 1 path=/a
    expect_in "${LINES_FOUND[0]}" '"secrets":["ticket"]'

    plain_route leashed "allow: ['POST /a']"
    expect_complaint 2 'has changed in redact' agentmon policy apply "$POLICY"
    agentmon policy apply "$POLICY" --reason 'tickets are public'
    expect closed coder http-status events
    expect_record type=result reason=policy-changed
}

scenario_a_waiting_request_alerts_and_is_refused_unless_approved() {
    start_sinks
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}"
    plain_route leashed "approve: ['PUT /**']"
    start_agent coder live
    expect ok coder http-begin held PUT model/a
    find_waiting
    expect_alerts 1 "id=$ID" trigger=approval
    eventually has_got hook 1
    expect_in "${GOT[0]}" 'coder waits for a person' "agentmon approve $ID --deny"
    expect_complaint 1 'waits for an answer' agentmon ack "$ID"
    agentmon demote "$WORKSPACE/coder"
    expect '403 approval-cancelled' coder http-status held

    expect ok coder http-begin held PUT model/b
    find_waiting
    expect ok coder http-leave held
    expect_record type=approval event=withdrawn "request=$ID"

    expect ok coder http-begin held PUT model/c
    find_waiting
    configure 'gateway: {approvalTimeout: 1s}'
    stop_daemon
    expect closed coder http-status held
    start_daemon
    expect_complaint 1 'no request waits' agentmon approve "$ID"
    expect '403 approval-expired' coder http PUT model/d
    configure '{}'
    expect_alerts 0
    expect_sent
    expect_tier coder leashed
}

scenario_only_so_many_requests_wait() {
    plain_route leashed "approve: ['PUT /**']"
    start_agent coder leashed
    local number
    for number in {1..16}; do expect ok coder http-begin "$number" PUT model/a; done
    eventually have_all_arrived
    expect '403 too-many-approvals' coder http PUT model/a
    field id
    agentmon approve "$VALUE"
    expect_complaint 1 'no request waits' agentmon approve "$VALUE"
    expect_record type=result status=200
    expect_sent '<PUT /a key=none body=>'
    stop coder
    eventually is_not_listed approvals
}

have_all_arrived() {
    select_lines approvals
    ((${#LINES_FOUND[@]} == 16))
}

scenario_top_shows_a_waiting_request_and_answers_it() {
    plain_route leashed "approve: ['PUT /**']"
    start_agent coder leashed
    expect ok coder http-begin held PUT model/a 'the whole body'
    open_top 140 40
    press / "$WORKSPACE" Enter
    eventually line_shows approval 'PUT model/a'
    press a
    eventually screen_shows '\| the whole body'
    press y
    expect 200 coder http-status held

    expect ok coder http-begin held PUT model/b '*300000'
    find_waiting
    eventually line_shows "$ID" approval
    press a
    eventually screen_shows 'Only its start is shown'
    press y
    eventually screen_shows 'Not approved'
    expect_equal 'bytes shown' 300003 "$(agentmon approvals "$ID" | grep '^| x' | wc -c)"
    press n
    expect '403 approval-denied' coder http-status held
    eventually line_shows 'refused request PUT model/b'
    expect_sent '<PUT /a key=none body=the whole body>'
}

scenario_past_its_record_budget_nothing_is_sent() {
    configure 'record: {budgetPerMinute: 60}'
    plain_route live "allow: ['GET /**']"
    start_agent coder live
    tell coder count-until '403 unrecorded' 1000 http GET model/a
    hear coder
    configure '{}'
    expect_equal 'requests that arrived' "$ANSWER" "$(wc -l <"$UPSTREAM_LOG")"
    expect_decisions "$ANSWER" action=request verdict=allow
    expect_tier coder live
}
