# shellcheck shell=bash
# Approvals and revocations through kubectl, against the real API, RBAC and admission. `routes.sh` has them with a node.
# needs: api

# shellcheck source=tests/kube/lib/admission.sh
source "$CHECKOUT/tests/kube/lib/admission.sh"
# shellcheck source=tests/kube/lib/staged.sh
source "$CHECKOUT/tests/kube/lib/staged.sh"

# waiting_request ID [EXPIRES]: prints the file of what a node would write.
waiting_request() {
    file "$(jq -cn --arg id "$1" --arg expires "${2:-$(date -ud "+1 hour" +%FT%TZ)}" '{
        apiVersion: "agentmon.io/v1", kind: "AgentApproval", metadata: {name: $id},
        spec: {node: "n1", expires: $expires, content: ("accept: */*\r\n\r\nwipe \u001b[2J" | @base64),
               summary: ({agent: "coder", agents: ["coder"], workspace: "forged", trigger: "approval", method: "DELETE",
                          pattern: "DELETE model/v1/files/a", time: "2026-03-01T09:30:00.000000Z"} | tojson)}}')"
}

here() {
    as "$1" agentmon "${@:2}" -n "$NAMESPACE"
}

scenario_an_approver_sees_a_request_and_answers_it_once() {
    stage_home
    stage_daemon daemon-1 n1
    kubectl create rolebinding carol --clusterrole agentmon-viewer --user carol >/dev/null
    is_refused 'only a node says' alice create -f "$(waiting_request r1)"
    passes daemon create -f "$(waiting_request r1)"
    passes daemon create -f "$(waiting_request r2)"
    passes daemon create -f "$(waiting_request r3 2020-01-01T00:00:00Z)"

    expect_exit 0 here bob approvals --json
    expect_equal listed "r1 $NAMESPACE r2 $NAMESPACE" "$(jq -r '.id, .workspace' <<<"$OUT" | xargs)"
    expect_exit 0 here bob approvals r1
    expect_in "$OUT" DELETE '| accept: */*' '| wipe \x1b[2J'
    expect_exit 0 here bob top --once
    expect_in "$OUT" 'DELETE model/v1/files/a'
    expect_exit 0 here carol alerts
    expect_not_in "$OUT" DELETE
    expect_complaint 1 forbidden here carol approvals r1

    is_refused 'cannot change' bob patch agentapproval r1 --type merge --patch '{"spec": {"content": ""}}'
    is_refused 'with by: bob' bob patch agentapproval r1 --type merge --patch '{"spec": {"answer": {"verdict": "approve", "by": "alice"}}}'
    expect_complaint 1 'takes the verb approve' here alice approve r1
    expect_exit 0 here bob approve r1
    expect_exit 0 here bob approve r2 --deny --reason 'not today'
    expect_equal answers '{"by":"bob","verdict":"approve"} {"by":"bob","reason":"not today","verdict":"deny"}' \
        "$(kubectl get agentapprovals --output 'jsonpath={..answer}')"
    is_refused 'set once' bob patch agentapproval r2 --type merge --patch '{"spec": {"answer": {"verdict": "approve"}}}'
    for id in r1 r3 r4; do expect_complaint 1 "no request waits under the id '$id'" here bob approve $id; done
}

# expect_state STATE BY
expect_state() {
    expect_exit 0 as carol agentmon credential list --kube --json
    expect_equal credentials "$NAMESPACE $1 $2 old expired null" "$(jq -sr 'reverse[] | .name, .state, .by' <<<"$OUT" | xargs)"
}

scenario_a_keeper_revokes_and_restores_a_credential() {
    local keys='secret: keys, key: a, upstream: "https://model.test", workspaces: ["*"]' order=(agentrevocation "$NAMESPACE" --namespace agentmon)
    echo "credentials: {$NAMESPACE: {$keys}, old: {$keys, expires: 2020-01-01}}" >values.yaml
    install_chart --values values.yaml
    kubectl create rolebinding "$NAMESPACE" --namespace agentmon --role agentmon-credential-keeper --user carol >/dev/null
    eventually as carol kubectl auth can-i --quiet create agentrevocations.agentmon.io --namespace agentmon
    expect_state configured null

    expect_complaint 1 forbidden as bob agentmon credential revoke "$NAMESPACE" --kube
    expect_complaint 1 "no credential is named 'typo'" as carol agentmon credential revoke typo --kube
    expect_complaint 2 "the whole cluster's" here carol credential revoke "$NAMESPACE"
    expect_complaint 1 'no revoked credential' as carol agentmon credential restore "$NAMESPACE" --kube --reason why
    expect_exit 0 as carol agentmon credential revoke "$NAMESPACE" --kube
    expect_state revoked carol

    is_refused 'your own name' admin patch "${order[@]}" --type merge --patch '{"spec": {"revoked": false}}'
    is_refused 'must be later' carol patch "${order[@]}" --type merge --patch '{"spec": {"revoked": false, "reason": "x"}}'
    is_refused 'cannot be deleted' admin delete "${order[@]}"
    expect_exit 0 as carol agentmon credential restore "$NAMESPACE" --kube --reason rotated
    expect_state configured null
    passes admin delete "${order[@]}"
    passes admin delete rolebinding "$NAMESPACE" --namespace agentmon
}
