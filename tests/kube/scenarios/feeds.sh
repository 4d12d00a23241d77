# shellcheck shell=bash
# `log` and `top` over many nodes. The API is real; with no kubelet, `kubectl logs` is played from the file POD.log.
# needs: api
# shellcheck disable=SC2016 # the wrapper's code is quoted

# shellcheck source=tests/kube/lib/staged.sh
source "$CHECKOUT/tests/kube/lib/staged.sh"
# shellcheck source=tests/scenarios/lib/terminal.sh
source "$CHECKOUT/tests/scenarios/lib/terminal.sh"
WORKSPACE=$NAMESPACE

before_each() {
    ensure_agentmon
    stage_home
    stage_daemon a n1
    stage_daemon b n2
    wrap_kubectl 'if [[ $1 == logs ]]; then
        [[ $* == *--follow=false* ]] && exec cat "${2#pod/}.log"
        exec tail --follow --lines +1 "${2#pod/}.log"; fi'
}

# refusal NODE SEQ TARGET [WORKSPACE]: prints a line of the record.
refusal() {
    printf '{"seq":%d, "time":"%s","type":"decision","node":"%s","workspace":"%s","agent":"coder-1","action":"read",' \
        "$2" "$(date --utc +%FT%T.%6NZ)" "$1" "${4:-$NAMESPACE}"
    printf '"target":"%s","verdict":"deny","count":1}\n' "$3"
}

scenario_log_merges_the_nodes_by_time_and_says_what_it_lacks() {
    echo 'agentmon: there is no record yet' >a.log
    refusal n1 1 /one | tee expected >>a.log
    refusal n2 7 '/two\u001b[2J' elsewhere | tee -a expected >b.log
    refusal n1 2 /three | tee -a expected >>a.log
    expect_exit 0 agentmon log --kube --json
    expect_equal 'the stored lines' "$(<expected)" "$OUT$ERR"
    expect_exit 0 agentmon log --node n2
    expect_in "$OUT" 'n2  ' '/two\x1b[2J'
    expect_not_in "$OUT" /one
    expect_exit 0 agentmon log -n "$NAMESPACE" --agent coder-1
    expect_in "$OUT" /one /three
    expect_not_in "$OUT" /two
    expect_complaint 1 "named 'n3'" agentmon log --node n3
    expect_complaint 1 forbidden as carol agentmon log --kube --follow

    refusal n1 6 /six >>a.log
    rm b.log
    expect_exit 1 agentmon log --kube
    expect_in "$OUT" /one /six
    expect_in "$ERR" '3 lines of the record of node n1' 'cannot read the record of node n2'

    for node in {3..65}; do daemon_pod "d$node" "n$node"; done | kubectl create -f - >/dev/null
    expect_complaint 1 '65 nodes, and the records of at most 64' agentmon log --kube
    expect_exit 0 agentmon log --node n1
}

scenario_follow_goes_on_through_new_pods_and_repeats_nothing() {
    refusal n1 1 /one | tee expected >a.log
    : >b.log
    agentmon log --kube --follow --json >got 2>errors &
    eventually file_has got /one
    refusal n1 2 /two | tee -a expected >>a.log
    eventually file_has got /two

    cp a.log c.log
    refusal n1 3 /three | tee -a expected >>c.log
    kubectl delete pods a b --namespace "$AGENTMON_NAMESPACE" --force 2>/dev/null
    stage_daemon c n1
    eventually file_has got /three
    refusal n3 1 /four | tee -a expected >d.log
    stage_daemon d n3
    eventually file_has got /four
    expect_equal 'the lines' "$(<expected)" "$(<got)"
    expect_equal 'kubectl processes' 2 "$(pgrep --count --parent $! --exact tail)"
    expect_exit 0 timeout 30 bash -c 'agentmon log --kube --follow | head -n 1'
}

scenario_a_node_that_hangs_does_not_hold_up_the_others() {
    mkfifo a.log
    refusal n2 1 /one >b.log
    agentmon log --kube --follow >got &
    eventually file_has got /one
}

scenario_top_shows_the_cluster_acts_on_it_and_outlasts_the_api() {
    stage_agent coder-1 coder live
    stage_incident first coder-1
    refusal n1 1 /one >a.log
    open_top 100 24 "-n $NAMESPACE"
    screen_shows '1 agent, 1 open alert, 2 of 2 nodes ready'
    eventually line_shows "$ID" swarm coder-1
    eventually line_shows coder-1 'refused read /one'
    eventually screen_shows 'FEED INCOMPLETE: cannot read the record of node n2'
    refusal n2 1 /two >b.log
    eventually screen_shows /two
    eventually screen_lacks 'FEED INCOMPLETE'

    press d Enter
    eventually screen_shows 'coder-1 goes to leashed'
    press a y
    eventually screen_shows 'No open alerts'
    stop_api
    eventually screen_shows 'NOT LIVE'
    line_shows coder-1 live
    start_api
    eventually screen_lacks 'NOT LIVE'
    press Tab L y
    eventually screen_shows "LOCKDOWN of $NAMESPACE by admin"
    press q
    eventually screen_shows 'top ended with 0'
}
