# shellcheck shell=bash
# kernel: oldest
# No secret in a target or an argument is written, shown or sent. Every secret here holds `hush`.

# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"
# shellcheck source=tests/scenarios/lib/routes.sh
source "$CHECKOUT/tests/scenarios/lib/routes.sh"

# Put together here, so that no scanner takes this file for a leak.
printf -v TOKEN 'ghp_Hush%032d' 7
printf -v GOOGLE_KEY 'AQ.Hush%046d' 7
printf -v BEDROCK_KEY 'ABSKHush%0124d' 7
readonly TOKEN GOOGLE_KEY BEDROCK_KEY VALUE_OF_ENV=q7HushX9vR2t VALUES=/run/agentmon/values

# expect_no_secret [FILE...]: in these, the daemon's files and log, `run`'s output, or what the commands print.
expect_no_secret() {
    catch_up
    agentmon status --json >status.out
    agentmon alerts --json >alerts.out
    ! grep -rai hush "$STATE" "$DAEMON_LOG" .*.stderr status.out alerts.out "$@" >&2 || fail 'a secret is in clear'
}

# kernel: both
scenario_a_token_in_a_refused_name_reaches_no_output() {
    ensure_resolver
    start_sinks
    configure "alerts: {webhooks: [{url: '$HOOKS/hook'}]}"
    client_policy "leashed: {destinations: ['model.test:80']}" "live: {destinations: ['*.files.test:80']}"
    start_client reader live
    start_client coder leashed
    expect $FILES_HOST reader lookup "$GOOGLE_KEY.files.test"
    expect ok reader connect $FILES_HOST 80
    expect EAI_AGAIN coder lookup "$TOKEN.test"
    expect EAI_AGAIN coder lookup ordinary.stranger.test

    expect_record verdict=allow 'target=[masked:google-key].files.test'
    expect_record action=connect 'name=[masked:google-key].files.test'
    expect_record signal=true 'target=[masked:github-token].test'
    expect_record target=ordinary.stranger.test
    expect_got hook 1
    expect_in "${GOT[0]}" 'resolve [masked:github-token].test'
    eventually file_has .coder.stderr ordinary.stranger.test
    expect_in "$SEEN" '[masked:github-token].test'
    agentmon report "$WORKSPACE/coder" --output report.html
    expect_in "$(<report.html)" '[masked:github-token].test' ordinary.stranger.test
    expect_no_secret hook.got report.html
    configure '{}'
}

# kernel: both
scenario_a_token_in_a_path_reaches_no_output_and_no_advice() {
    mkdir allowed
    touch "$TOKEN.txt" ordinary.txt
    cp /usr/bin/cat "allowed/$TOKEN"
    cp /usr/bin/true "$TOKEN"
    policy "practice: {use: [base], programs: [/usr/bin/bash, $HERE/allowed]}" "leashed: {destinations: ['$MODEL:80']}"
    # shellcheck disable=SC2016 # for the agent to expand
    run_agent coder leashed -- bash -c 'allowed/$0 $0.txt ordinary.txt; ./$0; true' "$TOKEN" 2>all.out
    grep ^agentmon: all.out >.coder.stderr

    expect_record verdict=allow "target=$HERE/allowed/[masked:github-token]"
    expect_record "target=$HERE/[masked:github-token].txt" "program=$HERE/allowed/[masked:github-token]"
    expect_record "target=$HERE/ordinary.txt"
    expect_alerts 1 "pattern=exec $HERE/[masked:github-token]"
    expect_in "$(<.coder.stderr)" "$HERE/[masked:github-token].txt" '/ordinary.txt"]'
    ! grep 'to allow.*masked' .coder.stderr || fail 'the advice holds a mask'
    expect_no_secret
}

scenario_a_suggestion_holds_no_mask() {
    local shared=/opt/$WORKSPACE
    mkdir -p "$shared"
    touch "$shared/"{"$TOKEN",plain}
    policy
    start_agent coder practice --learn 10m
    expect ok coder read "$shared/$TOKEN"
    expect ok coder read "$shared/plain"
    expect_exit 0 agentmon policy suggest "$WORKSPACE/coder"
    expect_in "$OUT" "$shared/plain"
    expect_in "$ERR" 'left out: 1 decisions'
    expect_not_in "$OUT" masked
}

# kernel: both
scenario_password_options_and_new_keys_are_masked() {
    mkdir bin
    for tool in mysql sshpass curl docker redis-cli mkdir ssh; do cp /usr/bin/true bin/$tool; done
    policy "practice: {use: [base], programs: [/usr/bin/bash, $HERE/bin]}"
    expect_exit 0 run_agent coder practice --env "PATH=$HERE/bin" -- /usr/bin/bash -c "mysql -phush; sshpass -p hush ssh -p 22 host
        curl -su ann:hush host; docker login -p hush; redis-cli -a hush; curl $GOOGLE_KEY $BEDROCK_KEY
        mkdir -p plain; ssh -p 22 host; docker run -p 80:80 image"
    expect_record 'arguments=["mysql","-p[masked:password]"]'
    expect_in "$SEEN" '["sshpass","-p","[masked:password]","ssh","-p","22","host"]' \
        '["curl","-su","ann:[masked:password]","host"]' '["docker","login","-p","[masked:password]"]' \
        '["redis-cli","-a","[masked:password]"]' '["curl","[masked:google-key]","[masked:aws-key]"]' \
        '["mkdir","-p","plain"]' '["ssh","-p","22","host"]' '["docker","run","-p","80:80","image"]' \
        'mkdir -p plain; ssh -p 22 host; docker run -p 80:80 image'
    expect_no_secret
}

has_no_values() {
    SEEN=$(ls -A $VALUES)
    [[ -z $SEEN ]]
}

# shellcheck disable=SC2016 # masks name their variables
# kernel: both
scenario_values_of_env_are_masked_also_by_the_next_daemon() {
    touch "$VALUE_OF_ENV" us-east-1
    policy "practice: {$PUPPET_NEEDS}"
    DB_PASSWORD=hush-word start_agent coder practice --env "THING=$VALUE_OF_ENV" --env DB_PASSWORD \
        --env REGION=us-east-1 --env MODE=production
    expect EACCES coder exec /usr/bin/true "$VALUE_OF_ENV" hush-word production
    expect_record 'arguments=["/usr/bin/true","[masked:$THING]","[masked:$DB_PASSWORD]","production"]'
    expect_exit 0 agentmon note --agent "$WORKSPACE/coder" "it used $VALUE_OF_ENV"
    expect_record 'text=it used [masked:$THING]'
    expect_equal modes '700 600' "$(stat -c %a $VALUES $VALUES/* | xargs)"

    kill_daemon
    echo '{}' >$VALUES/1000000000001
    expect EACCES coder read "$HERE/$VALUE_OF_ENV"
    expect EACCES coder read "$HERE/us-east-1"
    stop coder
    start_daemon
    expect_record "target=$HERE/"'[masked:$THING]'
    expect_record "target=$HERE/us-east-1"
    expect_no_secret
    eventually has_no_values
}

# kernel: both
scenario_ps_shows_no_value_of_env() {
    local launcher
    policy
    start_agent coder practice --env "THING=$VALUE_OF_ENV" "--env=OTHER=$VALUE_OF_ENV"
    read -r _ _ _ launcher _ <"/proc/${PIDS[coder]}/stat"
    SEEN=$(tr '\0' ' ' <"/proc/$launcher/cmdline")
    expect_in "$SEEN" '--name coder' '--env THING=*' '--env=OTHER=*'
    expect_not_in "$SEEN" Hush
    expect_in "$(tr '\0' ' ' <"/proc/${PIDS[coder]}/environ")" "THING=$VALUE_OF_ENV " "OTHER=$VALUE_OF_ENV "
}

# shellcheck disable=SC2016 # masks name their variables
scenario_credentials_and_values_are_masked_in_arguments_and_requests() {
    start_upstream
    give_credential
    route "allow: ['GET /v1/*']"
    policy "leashed: {routes: [$ROUTE]}"
    start_agent coder leashed --env "THING=$VALUE_OF_ENV"
    expect 200 coder http GET "model/v1/$VALUE_OF_ENV?q=$VALUE_OF_ENV"
    expect 200 coder http GET 'model/v1/ordinary?q=plain'
    expect '403 unlisted-request' coder http GET model/v2/hush-first-value
    expect '403 unlisted-route' coder http GET "$VALUE_OF_ENV/v1"
    echo hush-second-value >key
    expect_exit 0 agentmon credential list
    expect EACCES coder exec /usr/bin/true hush-second-value plain-value

    expect_in "$(<"$UPSTREAM_LOG")" "/v1/$VALUE_OF_ENV?q=$VALUE_OF_ENV"
    expect_record type=decision 'path=/v1/[masked:$THING]' 'query=q=[masked:$THING]'
    expect_record type=decision path=/v1/ordinary query=q=plain
    expect_record verdict=deny 'target=GET model/v2/[masked:credential]'
    expect_record verdict=deny 'route=[masked:$THING]'
    expect_record 'arguments=["/usr/bin/true","[masked:credential]","plain-value"]'
    expect_no_secret
}

# A local model's server takes any key, and people give it its own name.
scenario_a_mask_changes_no_verdict() {
    start_upstream
    echo ollama >key
    give_credential
    route "allow: ['GET /v1/ollama']"
    policy "leashed: {routes: [${ROUTE/name: model/name: ollama}]}"
    start_agent coder leashed
    expect 200 coder http GET ollama/v1/ollama
    expect_record verdict=allow 'target=GET ollama/v1/[masked:credential]'
    configure '{}'
}
