# shellcheck shell=bash
# The commands through kubectl, against the real API, RBAC and admission. `laptop.sh` has them with a real node.
# needs: api
# shellcheck disable=SC2016 # the wrappers' code is quoted

# shellcheck source=tests/kube/lib/staged.sh
source "$CHECKOUT/tests/kube/lib/staged.sh"

before_each() {
    ensure_agentmon
    stage_home
    stage_daemon daemon-1 n1
    kubectl create rolebinding alice --clusterrole agentmon-approver --user alice >/dev/null
    kubectl create rolebinding bob --clusterrole agentmon-viewer --user bob >/dev/null
}

here() {
    agentmon "$@" -n "$NAMESPACE"
}

alice() {
    as alice here "$@"
}

# expect_json EXPECTED FILTER COMMAND...: the filter gets an array of the objects that it prints.
expect_json() {
    expect_exit 0 "${@:3}"
    expect_equal "$2" "$1" "$(jq --slurp --compact-output "$2" <<<"$OUT" | tr -d '"')"
}

# expect_hold NAME EXPECTED FILTER
expect_hold() {
    expect_json "$2" ".[0].spec | $3" kubectl get agenthold "$1" --output json
}

scenario_status_lists_agents_holds_and_what_is_wrong() {
    stage_agent coder-1 coder leashed 'refused: 7, gated: true'
    stage_agent loner loner practice 'gated: false, problem: "no policy \e[2J"'
    stage Agent gone 'status: {workload: gone, state: ended}'
    stage_hold coder leashed
    stage_hold idle practice
    stage_daemon daemon-2 n2 False
    expect_json '[[agent,coder-1,leashed,live,leashed,7],[agent,loner,practice,live,null,null],[hold,idle,practice,live,practice,null]]' \
        'map([.kind, .name, .tier, .granted, .held, .refused])' here status --json
    expect_json '[coder-1]' 'map(.name)' agentmon status --kube --json "$NAMESPACE/coder"
    expect_exit 0 here status
    expect_in "$OUT" 'running, ungated' 'loner: no policy \x1b[2J' 'NOT READY on node n2'
    expect_complaint 1 "no agent or hold is named 'gone'" here status gone

    IN=$AGENTMON_NAMESPACE stage_agent coder-1 coder live
    expect_complaint 2 ambiguous agentmon status --kube coder-1
    expect_exit 0 as bob here status coder-1
    expect_complaint 1 'use -n' as bob agentmon status --kube
    expect_complaint 1 forbidden as carol here status

    stage_daemon daemon-1 n1 False
    expect_complaint 1 'no daemon is ready' here status
    stage_daemon cleaner n3
    expect_exit 0 here status
    kubectl label pod cleaner --namespace "$AGENTMON_NAMESPACE" app.kubernetes.io/component=uninstall >/dev/null
    expect_complaint 1 'no daemon is ready' here status
    AGENTMON_NAMESPACE=default expect_complaint 1 'set AGENTMON_NAMESPACE' here status
}

scenario_it_is_also_a_plugin_of_kubectl() {
    mkdir bin
    ln -s "$BUILT/agentmon" bin/kubectl-agentmon
    PATH=$HERE/bin:$PATH
    stage_agent coder-1 coder live
    expect_exit 0 kubectl agentmon top --once
    expect_in "$OUT" 'agentmon in test: ' '1 of 1 nodes ready' "$NAMESPACE"
    expect_complaint 2 "host's own daemon" kubectl agentmon learn coder-1 --for 1m --reason why
    expect_exit 0 kubectl agentmon alerts --context test
    expect_complaint 1 nowhere kubectl agentmon alerts --context nowhere
    expect_complaint 2 'needs a name' kubectl agentmon alerts --context ''
    expect_complaint 2 'cannot be a namespace' kubectl agentmon alerts -n --all
    PATH=$BUILT expect_complaint 1 'cannot run kubectl' agentmon alerts --kube
}

scenario_an_alert_names_all_its_agents_until_a_person_acknowledges_it() {
    stage_incident first coder-1
    local id=$ID
    stage_incident part coder-2 "partOf: '$id'"
    stage AgentIncident unconfirmed 'spec: {witnesses: [{agent: coder-9}]}'
    stage_agent coder-1 coder leashed "incident: '$id'"
    stage_agent late coder leashed "incident: '$id'"
    expect_json "[[$id,$NAMESPACE,swarm,connect first,[coder-1,coder-2,late],3]]" \
        'map([.id, .workspace, .trigger, .pattern, .agents, .count])' here alerts --json
    expect_complaint 1 forbidden as bob here ack "$id"
    expect_complaint 1 'no open alert' alice ack "$ID"
    expect_exit 0 alice ack "$id"
    expect_json alice '.[0].spec.acknowledged.by' kubectl get agentincident first --output json
    expect_json '[]' . here alerts --json
    expect_complaint 1 'no open alert' alice ack "$id"
}

scenario_demote_and_promote_are_orders_in_the_name_of_the_person() {
    local reason=$'-- "$(reboot)" \\ 日本\nsecond line'
    stage_agent coder-1 coder live
    expect_exit 0 alice promote coder --reason 'nothing to do'
    expect_in "$OUT" 'already at live'
    expect_exit 0 alice demote coder-1
    expect_hold workload.coder '[leashed,live,alice,1,alice,coder-1,leashed]' \
        '[.tier, .granted, .by, (.demotion | .serial, .by, .agent, .to)]'
    expect_exit 0 here demote coder --to Practice
    expect_hold workload.coder '[practice,admin,2,null]' '[.tier, .by, .demotion.serial, .demotion.agent]'

    stage_agent coder-1 coder practice
    stage_agent coder-2 coder leashed
    expect_complaint 1 forbidden as bob here promote coder --reason why
    expect_complaint 2 'agentmon demote' alice promote coder --to practice --reason why
    expect_complaint 2 'not a tier' alice promote coder --to high --reason why
    expect_complaint 2 empty alice promote coder --reason ' '
    expect_exit 0 alice promote coder-1 --reason 'its sibling keeps the hold'
    expect_hold workload.coder '[leashed,1,coder-1,live]' '[.tier, (.promotion | .serial, .agent, .to)]'
    expect_exit 0 alice promote coder --reason "$reason"
    expect_in "$OUT" 'coder-2 goes to live' 'no longer on hold'
    expect_hold workload.coder '[null,2,alice,null]' '[.tier, (.promotion | .serial, .by, .agent)]'
    expect_equal reason "$reason" "$(kubectl get agenthold workload.coder --output 'jsonpath={.spec.promotion.reason}')"

    stage Agent capped 'status: {workload: capped, tier: practice, granted: leashed}'
    expect_complaint 1 'granted only leashed' alice promote capped --to live --reason why
    expect_exit 0 alice promote capped --to leashed --reason why
}

scenario_an_incident_is_promoted_whole_and_for_a_time() {
    stage_incident first coder-1
    stage_agent coder-1 coder leashed "incident: '$ID'"
    stage_hold coder leashed "incident: '$ID'"
    stage_hold idle practice "incident: '$ID'"
    stage_hold other practice
    stage_agent sample-1 sample leashed "incident: '$ID'"
    stage_agent sample-2 sample leashed
    expect_complaint 1 'no agent or hold belongs' alice promote --incident 0000000000 --reason why
    expect_complaint 2 30d alice promote --incident "$ID" --for 31d --reason why
    expect_exit 0 alice promote --incident "$ID" --for 1h --reason why
    expect_json '[[coder,null,leashed,null],[idle,null,practice,null],[other,practice,null,null],[sample,null,null,sample-1]]' \
        '.[0].items | map(.spec | [.workload, .tier, .promotion.from, .promotion.agent])' kubectl get agentholds --output json

    stage_agent coder-1 coder live
    expect_json '[leashed,true]' '.[0] | [.fallsBackTo, .promotedSeconds > 3000]' here status coder --json
    expect_exit 0 alice promote coder --for 2h --reason longer
    expect_hold workload.coder '[2,leashed]' '.promotion | [.serial, .from]'
    expect_exit 0 alice promote coder --reason 'for good'
    expect_hold workload.coder '[3,null,null]' '[.promotion.serial, .promotion.until, .incident]'
}

scenario_a_write_in_between_is_kept_and_a_drop_in_between_is_not_lifted() {
    stage_agent coder-1 coder leashed
    stage_hold coder leashed
    wrap_kubectl 'if [[ $1 == replace && -e between ]]; then
        "$real" patch agenthold workload.coder --type merge --patch-file between >&2; rm between; fi'
    echo 'spec: {tier: practice}' >between
    expect_complaint 1 'dropped again' here promote coder --reason why
    expect_hold workload.coder '[practice,null]' '[.tier, .promotion]'
    echo 'spec: {reason: meanwhile}' >between
    expect_exit 0 here promote coder --reason why
    expect_hold workload.coder '[null,1,meanwhile]' '[.tier, .promotion.serial, .reason]'
}

scenario_somebody_who_is_no_approver_adds_a_freeze_but_lifts_nothing() {
    local since
    kubectl create role holder --verb get,create,update --resource agentholds >/dev/null
    kubectl create rolebinding carol --role holder --user carol >/dev/null
    eventually as carol kubectl auth can-i --quiet update agentholds
    expect_exit 0 as carol here lockdown
    since=$(kubectl get agenthold lockdown --output 'jsonpath={.spec.since}')
    expect_exit 0 as carol here lockdown --freeze
    expect_hold lockdown "[true,carol,$since]" '[.freeze, .by, .since]'
    expect_complaint 1 'verb approve' as carol here lockdown --lift --reason why
    expect_exit 0 alice lockdown --lift --reason why
    expect_exit 0 as carol here lockdown
    expect_hold lockdown true ".since > \"$since\""
}

scenario_a_lockdown_only_grows_until_it_is_lifted_with_a_reason() {
    stage_agent coder-1 coder leashed
    expect_exit 0 as alice agentmon lockdown --kube "$NAMESPACE" --freeze
    expect_exit 0 alice lockdown --reason 'keys leaked'
    expect_hold lockdown '[practice,true,alice,keys leaked,null]' '[.tier, .freeze, .by, .reason, .scope]'
    expect_json '[true,true]' '.[0] | [.lockedDown, .frozen]' here status --json
    expect_complaint 1 "lift $NAMESPACE" alice promote coder --reason why
    expect_complaint 2 'needs --reason' alice lockdown --lift
    expect_exit 0 alice lockdown --lift --reason 'all clear'
    expect_hold lockdown '[null,null,1,alice]' '[.tier, .freeze, .promotion.serial, .promotion.by]'
    expect_complaint 1 'not in force' alice lockdown --lift --reason again
    expect_complaint 1 'not found' agentmon lockdown --kube no-such-team
    expect_complaint 2 'not the namespace' here lockdown default

    expect_complaint 1 forbidden as alice agentmon lockdown --kube --all
    expect_complaint 2 either here lockdown --all
    AGENTMON_NAMESPACE=default expect_complaint 1 'set AGENTMON_NAMESPACE' agentmon lockdown --kube --all
    expect_exit 0 agentmon lockdown --kube --all
    expect_exit 0 here status
    expect_in "$OUT" 'LOCKDOWN of all workspaces by admin'
    expect_complaint 1 'lift --all' here promote coder --reason why
    expect_complaint 1 'not in force' agentmon lockdown --kube --lift "$AGENTMON_NAMESPACE" --reason why
    expect_exit 0 agentmon lockdown --kube --lift --all --reason why
    expect_exit 0 here promote coder --reason why
}
