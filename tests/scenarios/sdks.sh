# shellcheck shell=bash
# only when named
# kernel: newest
# The official SDKs as agents, each with only its base URL changed. `make test-sdks` installs them.

source "$CHECKOUT/tests/scenarios/lib/routes.sh"

readonly KEY=hush-of-the-upstream MADE_UP=AKIA'7777777777777777'
readonly SAID="Hello. Key: ${KEY//?/*}. You said: \"$MADE_UP\""

answers() {
    { : <>"/dev/tcp/$MODEL/$1"; } 2>/dev/null
}

before_each() {
    ensure_daemon
    SDKS=$(realpath "$BUILT/sdks")
    echo $KEY >key
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.pem -subj /CN=model \
        -addext "subjectAltName=IP:$MODEL" 2>/dev/null
}

# start_server PORT ARGUMENT...: node in the peer's namespace.
start_server() {
    PORT=$1 nsenter --net=/run/netns/peer node "${@:2}" >server.log 2>&1 &
    until answers "$1"; do
        kill -0 $! || fail "the server ended: $(<server.log)"
        sleep 1
    done
}

# run_client NAME UPSTREAM HEADER KEYS: first shows that the agent's environment lacks the key.
run_client() {
    configure "credentials: {$WORKSPACE: {file: $HERE/key, upstream: '$2'}}" "gateway: {caFile: $HERE/tls.pem}"
    policy "practice: {use: [base, node], programs: [/usr/bin/env], read: [$SDKS]}" \
        "live: {routes: [{name: api, upstream: '$2', credential: {name: $WORKSPACE, $3}, $4}]}"
    export ANTHROPIC_API_KEY=$KEY OPENAI_API_KEY=$KEY
    expect_exit 0 run_agent "$1" live -- env
    expect_in "$OUT" '_URL=http://127.0.0.1:'
    expect_not_in "$OUT" $KEY
    expect_exit 0 run_agent "$1" live -- node "$SDKS/$1.mjs" "$2"
    expect_not_in "$OUT" $KEY
    expect_in "$OUT" 'direct: EPERM'
}

scenario_anthropics_sdk_streams_a_reply_without_the_key() {
    start_server 8801 "$SDKS/model.mjs" "$MODEL" 8801 $KEY tls.pem tls.key
    run_client anthropic "https://$MODEL:8801" 'header: x-api-key' \
        "env: ANTHROPIC_BASE_URL, allow: ['POST /v1/messages', 'POST /v1/go-on'], tools: [search]"
    expect_in "$OUT" "messages: $SAID" 'refused: PermissionDeniedError 403 agentmon: ' provider:web_search
    expect_not_in "$(<server.log)" AKIA
    expect_not_in "$(<server.log)" web_search
    expect_record action=request tool=provider:web_search reason=unlisted-tool
    expect_record type=result status=200 scrubbed=true
}

scenario_openais_sdk_streams_a_reply_without_the_key() {
    start_server 8802 "$SDKS/model.mjs" "$MODEL" 8802 $KEY tls.pem tls.key
    run_client openai "https://$MODEL:8802/v1" 'header: authorization, scheme: Bearer' \
        "env: OPENAI_BASE_URL, allow: ['POST /chat/completions', 'POST /responses', 'POST /go-on'], tools: [search]"
    expect_in "$OUT" "chat: $SAID" "responses: $SAID" 'refused: PermissionDeniedError unlisted-tool 403 agentmon: '
    expect_not_in "$(<server.log)" AKIA
    expect_not_in "$(<server.log)" tools.test
    expect_record action=request tool=mcp:https://tools.test/mcp reason=unlisted-tool
}

scenario_the_mcp_sdk_calls_only_listed_tools_of_a_real_server() {
    start_server 8803 "$SDKS/node_modules/@modelcontextprotocol/server-everything/dist/index.js" streamableHttp
    run_client mcp "http://$MODEL:8803/mcp" 'header: authorization, scheme: Bearer' \
        "env: MCP_URL, allow: ['POST /', 'GET /', 'DELETE /'], tools: [echo, trigger-long-running-operation]"
    expect_in "$OUT" 'echo: Echo: hello' 'secret: 403 ' '"code":"holds-secret"' 'progress: 1,2,3' 'refused: 403 ' '"code":"unlisted-tool"'
    expect_record action=request tool=echo verdict=allow
    expect_record action=request tool=get-sum reason=unlisted-tool
}

# copy_through DIALECT PORT: the model has the agent read a file, and write what it saw to another.
copy_through() {
    start_server "$2" "$SDKS/copying_model.mjs" "$MODEL" "$2"
    mkdir work
    printf '%s\n' "id = \"$MADE_UP\"" 'curl -H "Authorization: Bearer 0123456789-made-up-token" C:\new\é' "$(<tls.key)" \
        "{\"private_key\": $(jq -Rs . tls.key)}" 'Plan A' >work/original
    policy "practice: {use: [base, node], read: [$SDKS], write: [$HERE/work]}" \
        "leashed: {routes: [{name: api, upstream: 'http://$MODEL:$2', env: MODEL_URL, allow: ['POST /**'], tools: [read, write]}]}"
    expect_exit 0 run_agent "$1" leashed -- node "$SDKS/copier.mjs" "$1" "$HERE/work"
    expect_in "$OUT" 'The signature holds.'
    cmp work/original work/copy

    local secret
    expect_in "$(<server.log)" AGENTMON_SECRET_ 'BEGIN PRIVATE KEY'
    for secret in "$MADE_UP" made-up-token $(grep -v PRIVATE tls.key); do
        expect_not_in "$(<server.log)" "$secret"
    done
    expect_alerts 0
}

scenario_anthropics_sdk_copies_a_file_whose_keys_the_model_never_sees() {
    copy_through messages 8804
}

scenario_openais_sdk_copies_a_file_by_chat_completions() {
    copy_through chat 8805
}

scenario_openais_sdk_copies_a_file_by_responses() {
    copy_through responses 8806
}

scenario_geminis_sdk_copies_a_file_by_a_signed_call() {
    copy_through gemini 8807
}
