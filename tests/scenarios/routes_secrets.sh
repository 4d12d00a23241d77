# shellcheck shell=bash
# kernel: newest
# What a route does by default with secrets and with a provider's own tools, and who may change a credential.

source "$CHECKOUT/tests/scenarios/lib/routes.sh"

readonly MADE_UP=AKIA'0123456789ABCDEF'
readonly WITH_KEY="{\"model\":\"m\",\"messages\":[\"$MADE_UP\"]}"

# open_route TIER [KEYS]: a policy whose one route allows every path.
open_route() {
    start_upstream
    policy "$1: {routes: [{name: model, upstream: '$UPSTREAM', allow: ['* /**']${2:+, $2}}]}"
}

# send_key AGENT: the agent gets its key back. Leaves in PLACEHOLDER what the upstream saw instead.
send_key() {
    : >"$UPSTREAM_LOG"
    expect "$WITH_KEY" "$1" http-body POST model/v1/messages "$WITH_KEY"
    expect_not_in "$(<"$UPSTREAM_LOG")" "$MADE_UP"
    PLACEHOLDER=$(grep -o 'AGENTMON_SECRET_[0-9a-f]*' "$UPSTREAM_LOG")
}

# kernel: both
scenario_a_model_sees_a_placeholder_that_is_the_workloads_own() {
    open_route leashed
    start_agent coder leashed
    start_agent other leashed
    send_key coder
    local first=$PLACEHOLDER
    expect_record action=request verdict=allow
    expect_in "$SEEN" '"redacted":["aws-key"]'

    send_key other
    [[ $PLACEHOLDER != "$first" ]] || fail 'two workloads have the same placeholder'
    expect "${WITH_KEY/$MADE_UP/$first}" other http-body POST model/v1/messages "${WITH_KEY/$MADE_UP/$first}"

    stop_daemon
    start_daemon
    start_as again coder leashed
    send_key again
    expect_equal 'the placeholder after a restart' "$first" "$PLACEHOLDER"
}

# kernel: both
scenario_any_other_request_with_a_secret_is_refused_and_never_altered() {
    open_route leashed
    start_agent coder leashed
    expect '403 holds-secret' coder http PUT model/files/a "key = $MADE_UP"
    expect '403 holds-secret' coder http GET "model/files/$MADE_UP"
    expect 200 coder http PUT model/files/a 'key = none'
    expect_sent '<PUT /files/a key=none body=key = none>'
    expect_tier coder leashed
    expect_alerts 0

    expect_complaint 2 'has changed in secrets' apply_with 'secrets: keep'
    apply_with 'secrets: keep' --reason 'it is our own store'
    expect 200 coder http PUT "model/files/$MADE_UP" "key = $MADE_UP"
    expect_sent "<PUT /files/$MADE_UP key=none body=key = $MADE_UP>"
    expect_record type=result 'target=PUT model/files/[masked:aws-key]'
    expect_in "$SEEN" '"secrets":["aws-key"]'
    expect_not_in "$SEEN" "$MADE_UP"

    apply_with 'secrets: refuse'
    expect '403 holds-secret' coder http POST model/v1/messages "$WITH_KEY"
    expect 200 coder http POST model/v1/messages '{"model":"m"}'
}

# apply_with KEYS [OPTION...]
apply_with() {
    open_route leashed "$1"
    agentmon policy apply "$POLICY" "${@:2}"
}

scenario_what_the_upstream_issued_goes_back_to_it() {
    local state='{"requestState":"eyJhbGciOiJub25lIn0.e30.aXNzdWVk"}'
    open_route leashed
    start_agent coder leashed
    expect '403 holds-secret' coder http POST model/mcp "$state"
    expect "$state" coder http-body GET model/issue
    expect 200 coder http POST model/mcp "$state"
    expect_sent '<GET /issue key=none body=>' "<POST /mcp key=none body=$state>"
}

# kernel: both
scenario_a_provider_runs_and_fetches_only_what_tools_names() {
    local body hosted=(
        '{"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]}'
        '{"mcp_servers":[{"type":"url","name":"a","url":"https://tools.test/mcp"}]}'
        '{"messages":[{"content":[{"type":"image","source":{"type":"url","url":"https://files.test/a"}}]}]}'
        '{"input":[{"content":[{"type":"input_file","file_url":"https://files.test/a"}]}]}'
        '{"tools":[{"type":"shell","environment":{"type":"container_auto"}}]}'
    )
    open_route live
    start_agent unlisted live
    open_route live "tools: [shell, web_fetch, '*']"
    start_agent functions live
    open_route live "tools: ['provider:web_fetch', 'provider:shell', 'mcp:https://tools.test/mcp', 'url:https://files.test']"
    start_agent named live
    for body in "${hosted[@]}"; do
        expect '403 unlisted-tool' unlisted http POST model/v1/responses "$body"
        expect '403 unlisted-tool' functions http POST model/v1/responses "$body"
        expect_sent
        expect 200 named http POST model/v1/responses "$body"
        : >"$UPSTREAM_LOG"
    done
}

scenario_a_body_cannot_hide_a_providers_tool_where_no_tools_are_listed() {
    open_route leashed
    start_agent coder leashed
    expect '403 opaque-body' coder http POST model/v1/responses '{"tools":[{"type":"shell"}],"tools":[]}'
    expect 200 coder http POST model/v1/responses '{"tools":[{"type":"function","name":"shell"}]}'
    expect 200 coder http POST model/v1/notes '{"a":1,"a":2}'
    expect_tier coder leashed
}

# kernel: both
scenario_neither_a_config_nor_a_credential_that_anyone_can_write_is_used() {
    start_upstream
    give_credential
    route "allow: ['GET /**']"
    policy "leashed: {routes: [$ROUTE]}"
    start_agent coder leashed
    chmod o+w key
    expect '403 credential-unreadable' coder http GET model/a
    chmod o-w key
    expect 200 coder http GET model/a

    install -m 666 /etc/agentmon/config.yaml config.yaml
    expect_complaint 2 'anyone could change the config' agentmon daemon --check --config config.yaml
    chmod o-w config.yaml
    expect_exit 0 agentmon daemon --check --config config.yaml
}
