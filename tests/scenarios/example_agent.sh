# shellcheck shell=bash
# kernel: newest
# From no policy to an enforced one, for the agent in examples/agent, with no edit by hand.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"

readonly MODEL_PORT=8000
readonly TASK=(--env "MODEL_URL=http://model.test:$MODEL_PORT" --env MODEL_NAME=scripted -- /usr/local/bin/example-agent 'Mend the greeting')

model_listens() {
    { : <>"/dev/tcp/$MODEL_HOST/$MODEL_PORT"; } 2>/dev/null
}

before_each() {
    nsenter --net=/run/netns/peer python3 -IS "$LIB/scripted_model.py" $MODEL_PORT 2>"$HERE/.model.stderr" &
    ensure_resolver
    ensure_daemon
    install -m 755 "$CHECKOUT/examples/agent/agent" /usr/local/bin/example-agent
    eventually model_listens
}

new_project() {
    cd "$HERE" || exit
    rm -rf work
    prepare_worker
    printf '%s\n' 'int puts(const char *);' 'int main(void) { return puts("helo") < 0; }' >greet.c
    chown root .
    git init -q --template=
    git add greet.c
    HOME=$WORKER_HOME git commit -qm Greet
    hand_over
}

expect_mended() {
    expect_equal 'last words' 'The greeting is mended.' "$OUT"
    expect_in "$(git --git-dir=.git show)" 'Mend the greeting' '+int main(void) { return puts("hello")'
}

# kernel: matrix
scenario_a_suggested_policy_lets_the_same_work_pass_and_no_other() {
    agentmon policy init >"$POLICY"
    new_project
    expect_exit 0 run_agent coder practice --learn 10m --user $WORKER "${TASK[@]}"
    expect_mended

    agentmon policy suggest "$WORKSPACE/coder" >"$HERE/suggested.yaml"
    POLICY=$HERE/suggested.yaml
    cat "$POLICY"
    agentmon policy check "$POLICY"
    (($(wc -l <"$POLICY") <= 40)) || fail "the policy is too long:"$'\n'"$(<"$POLICY")"
    expect_in "$(<"$POLICY")" c-build "model.test:$MODEL_PORT"

    new_project
    work 0 "${TASK[@]}"
    expect_mended
    expect_decisions 0 tier=leashed verdict=deny action=exec
    expect_no_alarm

    expect_exit 126 run_agent program leashed --user $WORKER -- sh -c 'openssl version'
    expect_record agent=program target=/usr/bin/openssl reason=unlisted-program
    expect_exit 6 run_agent name leashed --user $WORKER -- curl -qs http://stranger.test:$MODEL_PORT
    expect_never_asked stranger
    expect_exit 7 run_agent port leashed --user $WORKER -- curl -qs http://model.test
    expect_never_left tcp $MODEL_HOST 80
}
