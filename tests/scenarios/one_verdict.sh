# shellcheck shell=bash
# shellcheck disable=SC2016 # policies expand their own variables
# kernel: newest
# What the commands say of a policy is what the kernel does under it.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"

before_each() {
    ensure_resolver
    resolv_conf "nameserver $RESOLVER" 'search corp.test'
    ensure_daemon
}

scenario_two_starter_policies_switch_only_their_own_agents() {
    for name in one two; do
        agentmon policy init --use python >$name.yaml
        launch $name agentmon run --policy $name.yaml --workspace "$WORKSPACE" -- "${PUPPET[@]}"
    done
    sed -i 's|read: \[\]|read: [/etc/fstab]|' one.yaml
    expect_exit 0 agentmon policy apply --dry-run one.yaml
    expect_in "$OUT" "$WORKSPACE/$WORKSPACE-one would switch" 'needs --reason'
    expect_not_in "$OUT" two
    expect EACCES one read /etc/fstab
    expect_count 0 log type=policy
    agentmon policy apply one.yaml --reason test
    expect ok one read /etc/fstab
    expect EACCES two read /etc/fstab
}

scenario_a_suggestion_switches_the_workload_that_learned_and_no_other() {
    usual_policy
    start_agent coder leashed --learn 5m
    start_agent other leashed
    launch namesake agentmon run --policy "$POLICY" --workspace elsewhere --name coder --learn 5m -- "${PUPPET[@]}"
    expect ok coder read /etc/fstab
    expect ok namesake read /etc/passwd
    for name in "$WORKSPACE" elsewhere; do agentmon learn "$name/coder" --for 0 --reason enough; done
    agentmon policy suggest "$WORKSPACE/coder" >coder.yaml
    agentmon policy apply coder.yaml --reason test
    expect_count 1 status name=coder "policy=$WORKSPACE.coder"
    expect ok coder read /etc/fstab
    for name in other namesake; do expect EACCES $name read /etc/fstab; done
}

# follow_advice KEY COMMAND...: it is refused, and passes once the entry that `run` names is in the policy.
follow_advice() {
    client_policy
    if run_agent coder practice -- "${@:2}" 2>advice; then fail "${*:2} passed with no rule"; fi
    [[ $(<advice) =~ to\ allow:\ ($1:\ \[[^]]*\]) ]] || fail "no advice in: $(<advice)"
    ADVICE=${BASH_REMATCH[1]}
    if [[ $1 == programs ]]; then
        policy "practice: {use: [base], ${ADVICE/[/[/usr/bin, }}"
    else
        policy "practice: {use: [base], programs: [/usr/bin], $ADVICE}"
    fi
    expect_exit 0 run_agent coder practice -- "${@:2}"
}

scenario_advice_serves_for_the_next_pid_and_the_next_random_name() {
    follow_advice read bash -c 'sleep 5 & cat /proc/$!/stat; status=$?; kill $!; exit $status'
    expect_equal advice 'read: ["/proc/*/stat"]' "$ADVICE"
    mkdir out
    follow_advice write mktemp "$HERE/out/tmp.XXXXXXXXXX"
    expect_equal advice 'write: ["${WORKDIR}/out/tmp.*"]' "$ADVICE"
    follow_advice programs bash -c 'd=/tmp/go-build1$RANDOM$$; mkdir $d && cp /usr/bin/true $d/a.test && $d/a.test'
    expect_equal advice 'programs: ["/tmp/go-build*"]' "$ADVICE"
    client_policy
    expect_exit 1 run_agent coder practice -- unshare --user true
    expect_in "$ERR" 'the guard user-namespace refuses that at every tier'
}

scenario_a_listed_proxy_is_passed_on_and_a_withheld_one_is_named() {
    client_policy "leashed: {destinations: ['$MODEL:8080']}"
    http_proxy=http://$MODEL:8080 expect_exit 0 run_agent coder leashed -- curl -sf http://stranger.test/
    expect_equal "the proxy's answer" "hello from $MODEL" "$OUT"
    expect_no_alarm
    client_policy "leashed: {destinations: ['model.test:80']}" "live: {destinations: ['$MODEL:8080']}"
    http_proxy=http://$MODEL:8080 expect_exit 0 run_agent coder leashed -- curl -sf http://model.test/
    expect_no_alarm

    client_policy "leashed: {destinations: ['$MODEL:8080']}"
    export http_proxy=http://ann:hush-password@$MODEL:8080
    expect_exit 6 run_agent direct leashed -- curl -sf http://stranger.test/
    expect_in "$ERR" 'to pass them: --env http_proxy' 'it would see the password'
    expect_not_in "$ERR" hush
    expect_exit 0 run_agent advised leashed --env http_proxy -- curl -sf http://stranger.test/
}

scenario_an_agent_may_ask_explain_about_a_name() {
    policy "practice: {use: [base], programs: ['$(realpath "$(command -v agentmon)")'], read: ['$POLICY']}" \
        "leashed: {destinations: ['model.test:80']}"
    expect_exit 0 run_agent coder leashed -- agentmon policy explain "$POLICY" --tier leashed resolve model.test.corp.test
    expect_no_alarm
}
