# shellcheck shell=bash
# kernel: newest
# The gateway's rules, credentials and approvals, in brief. routes_in_depth.sh has the rest.

source "$CHECKOUT/tests/scenarios/lib/routes.sh"

call() {
    printf -v CALL '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":{"q":1}}}' "$1"
}

scenario_a_route_passes_what_it_lists_with_a_key_that_the_agent_cannot_read() {
    start_upstream
    give_credential
    route "allow: ['POST /v1/*', 'GET /stream'], tools: [search], maxBody: 1Ki, env: MODEL_URL"
    policy "practice: {$PUPPET_NEEDS, read: [$HERE]}" "leashed: {routes: [$ROUTE]}"
    start_agent coder leashed

    tell coder http-variable AGENTMON_GATEWAY
    hear coder
    expect "$ANSWER/model" coder http-variable MODEL_URL
    call search
    expect 200 coder http POST model/v1/mcp "$CALL"
    expect '403 body-too-large' coder http POST model/v1/mcp '*2000'
    expect ok coder read "$POLICY"
    expect EACCES coder read "$HERE/key"
    echo hush-second-value >key.new
    mv key.new key
    expect EACCES coder read "$HERE/key"
    expect ok coder http-begin events GET model/stream
    expect ok coder http-flowing events

    local sent=$CALL
    call shell
    expect '403 unlisted-tool' coder http POST model/v1/mcp "$CALL"
    expect '403 tier-too-low' coder http POST model/v1/mcp
    expect closed coder http-status events
    expect EPERM coder connect "$MODEL" 8700
    expect_sent "<POST /v1/mcp key=hush-first-value body=$sent>" '<GET /stream key=hush-second-value body=>'

    expect_record type=result error=cut reason=demoted
    expect_in "$SEEN" "\"tool\":\"search\",\"arguments\":[\"{\\\"q\\\":1}\"],\"credential\":\"$WORKSPACE\"" \
        '"status":200' '"to":"practice"' '"pattern":"request tool shell"' '"guard":"credential"'
    expect_not_in "$SEEN" hush
    eventually file_has .coder.stderr 'to allow: tools: [shell], in the route model'
}

scenario_a_person_approves_and_revokes_and_a_restart_loosens_nothing() {
    start_upstream
    give_credential
    route "allow: ['* /**'], approve: ['DELETE /**']"
    policy "live: {routes: [$ROUTE]}"
    start_agent coder live
    local padding
    printf -v padding %03000d 0

    expect ok coder http-begin first DELETE "model/files/a?pad=$padding&force=1" 'now\x1b[2J'
    find_waiting
    expect_exit 0 agentmon approvals "$ID"
    expect_in "$OUT" "| DELETE /files/a?pad=$padding&force=1" '| now\x1b[2J'
    expect_sent
    agentmon approve "$ID"
    expect 200 coder http-status first
    expect_sent "<DELETE /files/a?pad=$padding&force=1 key=hush-first-value body=now"$'\e[2J>'
    expect ok coder http-begin second DELETE model/files/a 'now\x1b[2J'
    find_waiting
    agentmon approve "$ID" --deny
    expect '403 approval-denied' coder http-status second

    expect ok coder http-begin events GET model/stream
    expect ok coder http-flowing events
    agentmon credential revoke "$WORKSPACE"
    expect closed coder http-status events
    find_gateway
    expect_equal 'its user' nobody "$(stat -c %U "/proc/$GATEWAY/task")"
    kill_daemon
    eventually process_is_gone "$GATEWAY"
    expect ECONNREFUSED coder http GET model/files/a
    start_daemon
    expect '403 credential-revoked' coder http GET model/files/a
    agentmon credential restore "$WORKSPACE" --reason 'it had not leaked'
    expect 200 coder http GET model/files/a
}
