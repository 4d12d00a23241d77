# shellcheck shell=bash
# needs: api
# Every route to a higher tier: Alice, who may edit everything, is refused, and Bob, an approver, passes.

# shellcheck source=tests/kube/lib/admission.sh
source "$CHECKOUT/tests/kube/lib/admission.sh"

readonly TIER=agentmon.io/tier POLICY=agentmon.io/policy

# The merge patches of metadata that raise a tier, shed a label or choose another policy.
readonly LOOSENINGS=("{\"labels\": {\"$TIER\": \"live\"}}" "{\"labels\": {\"$TIER\": null}}" '{"labels": null}'
    "{\"labels\": {\"$POLICY\": \"wide\"}}")

# hold NAME FIELDS
hold() {
    file "{apiVersion: agentmon.io/v1, kind: AgentHold, metadata: {name: $1}, spec: {$2}}"
}

# incident NAME LABELS
incident() {
    file "{apiVersion: agentmon.io/v1, kind: AgentIncident, metadata: {name: $1, labels: {$2}}, spec: {pattern: p}}"
}

# promotion SERIAL BY
promotion() {
    echo "\"promotion\": {\"serial\": $1, \"by\": \"$2\", \"reason\": \"checked\"}"
}

scenario_a_policy_is_written_by_an_approver_under_their_own_name() {
    takes_approver create -f "$(file "$(policy_text live bob)")"
    is_refused 'verb approve' alice create -f "$(file "$(policy_text live alice)")"
    is_refused 'your own name, bob' bob create -f "$(file "$(policy_text live admin)")"
    policy leashed 'nevre: [/secret]'
    expect_equal 'a misspelt key' '["/secret"]' "$(kubectl get agentpolicy default --output 'jsonpath={.spec.nevre}')"

    is_refused 'your own name, bob' bob patch agentpolicy default --type merge -p '{"spec": {"live": {"read": ["/"]}}}'
    takes_approver patch agentpolicy default --type merge -p '{"spec": {"live": {"read": ["/"]}, "approved": {"by": "bob"}}}'
    takes_approver delete agentpolicy default
    passes alice annotate agentpolicy default seen=yes
    kubectl get agentpolicy default --output json | jq '.spec.approved.tier = "live" | .status.state = "Ready"' >status.json
    passes alice replace --raw "/apis/agentmon.io/v1/namespaces/$NAMESPACE/agentpolicies/default/status" -f status.json
    expect_equal 'after a write of the status' 'leashed Ready' "$(jq -r '"\(.spec.approved.tier) \(.status.state)"' <<<"$OUT")"

    # The verb counts only in the namespace where it is held.
    kubectl delete rolebinding approvers >/dev/null
    kubectl create rolebinding "$NAMESPACE" --namespace default --clusterrole agentmon-approver --user bob >/dev/null
    is_refused 'verb approve' bob delete agentpolicy default
}

scenario_a_pods_labels_are_guarded_through_every_subresource() {
    local change
    passes alice create -f "$(file "$(pod coder leashed)")"
    for change in "${LOOSENINGS[@]}"; do
        takes_approver patch pod coder --type merge -p "{\"metadata\": $change}"
        takes_approver patch pod coder --type merge -p "{\"metadata\": $change}" --subresource status
    done
    kubectl get pod coder --output json | jq ".metadata.labels[\"$TIER\"] = \"live\"" >raised.json
    takes_approver replace -f raised.json
    takes_approver apply --server-side --force-conflicts -f raised.json
    # These two take no labels, whoever asks.
    for change in resize ephemeralcontainers; do
        passes alice replace --raw "/api/v1/namespaces/$NAMESPACE/pods/coder/$change?dryRun=All" -f raised.json
        expect_equal "the tier after $change" leashed "$(jq -r ".metadata.labels[\"$TIER\"]" <<<"$OUT")"
    done

    jq '{apiVersion, kind: "Binding", metadata: (.metadata | {name, labels}), target: {name: "nowhere"}}' raised.json >binding.json
    for change in bindings pods/coder/binding; do
        is_refused 'through a Binding' alice create --raw "/api/v1/namespaces/$NAMESPACE/$change?dryRun=All" -f binding.json
        passes bob create --raw "/api/v1/namespaces/$NAMESPACE/$change?dryRun=All" -f binding.json
    done

    passes alice label pod coder --overwrite $TIER=Live other=label
    takes_approver label pod coder --overwrite $TIER=leashed
    takes_approver label pod coder $TIER-
    passes alice create -f "$(file "$(pod plain none)")"
    passes alice label pod plain $TIER=live $POLICY=narrow
    takes_approver label pod plain $POLICY-
    passes alice delete pod coder plain
}

scenario_a_namespaces_labels_are_guarded_through_every_subresource() {
    local change
    passes alice create -f "$(file "$(pod coder none)")"
    takes_approver label namespace "$NAMESPACE" $POLICY=wide
    passes alice label namespace "$NAMESPACE" $TIER=leashed
    for change in "${LOOSENINGS[@]}"; do
        takes_approver patch namespace "$NAMESPACE" --type merge -p "{\"metadata\": $change}"
        takes_approver patch namespace "$NAMESPACE" --type merge -p "{\"metadata\": $change}" --subresource status
    done
    kubectl get namespace "$NAMESPACE" --output json | jq "del(.metadata.labels[\"$TIER\"])" >shed.json
    is_refused 'verb approve' alice replace --raw "/api/v1/namespaces/$NAMESPACE/finalize?dryRun=All" -f shed.json
    passes bob replace --raw "/api/v1/namespaces/$NAMESPACE/finalize?dryRun=All" -f shed.json
    takes_approver label pod coder $POLICY=wide
    passes alice label namespace "$NAMESPACE" --overwrite $TIER=practice
}

scenario_only_an_approver_makes_agents_of_the_clusters_own_pods() {
    local name
    trap 'kubectl delete clusterrole/labeller clusterrolebinding/{labeller,approver}' EXIT
    kubectl create clusterrole labeller --verb get,patch --resource namespaces,namespaces/status >/dev/null
    kubectl create clusterrolebinding labeller --clusterrole labeller --user alice --user bob >/dev/null
    kubectl create clusterrolebinding approver --clusterrole agentmon-approver --user bob >/dev/null
    eventually as bob kubectl auth can-i --quiet approve agentpolicies.agentmon.io --all-namespaces
    for name in kube-system agentmon; do
        takes_approver label namespace $name $TIER=practice
        takes_approver patch namespace $name --subresource status --type merge -p "{\"metadata\": ${LOOSENINGS[0]}}"
        passes alice label namespace $name other=label --dry-run=server
    done
    passes alice label namespace default $TIER=practice --dry-run=server
}

scenario_the_labels_of_every_kind_of_template_are_guarded() {
    local kind labels
    for kind in Deployment StatefulSet DaemonSet ReplicaSet ReplicationController PodTemplate CronJob; do
        passes alice apply -f "$(file "$(workload $kind "${kind,,}" "$TIER: leashed")")"
        for labels in "$TIER: live" '' "$TIER: leashed, $POLICY: wide"; do
            takes_approver apply -f "$(file "$(workload $kind "${kind,,}" "$labels")")"
        done
        passes alice apply -f "$(file "$(workload $kind "${kind,,}" "$TIER: practice")")"
    done
    # A Job's template can change only before it starts.
    passes alice create -f "$(file "$(workload Job job "$TIER: leashed")")"
    takes_approver patch job job --type merge -p "{\"spec\": {\"template\": {\"metadata\": ${LOOSENINGS[0]}}}}"

    is_refused 'verb approve' alice rollout undo deployment deployment
    passes bob rollout undo deployment deployment
    passes alice rollout restart deployment deployment
    passes alice scale deployment deployment --replicas 1
    eventually has_a_pod app=deployment
}

has_a_pod() {
    ! is_gone pods --selector "$1"
}

scenario_a_hold_is_lifted_only_by_an_approver_who_signs() {
    local patch=(patch agenthold workload.coder --type merge -p) who
    passes daemon create -f "$(hold workload.coder "workload: coder, tier: leashed, by: agentmon, since: '2026-03-01T09:30:00Z'")"
    for who in alice daemon; do
        is_refused 'verb approve' $who "${patch[@]}" "{\"spec\": {\"tier\": null, $(promotion 1 $who)}}"
        is_refused 'verb approve' $who "${patch[@]}" '{"spec": {"tier": "live"}}'
        is_refused 'verb approve' $who "${patch[@]}" "{\"spec\": {$(promotion 1 $who)}}"
        is_refused 'verb approve' $who create -f "$(hold workload.new "workload: new, $(promotion 1 $who)")"
        is_refused 'cannot change' $who "${patch[@]}" '{"spec": {"workload": "other"}}'
    done
    takes_approver delete agenthold workload.coder
    takes_approver "${patch[@]}" '{"spec": {"since": "2036-03-01T09:30:00Z"}}'
    is_refused 'next serial' bob "${patch[@]}" '{"spec": {"tier": null}}'
    is_refused 'by: bob' bob "${patch[@]}" "{\"spec\": {\"tier\": null, $(promotion 1 alice)}}"
    passes bob "${patch[@]}" "{\"spec\": {\"tier\": null, $(promotion 1 bob)}}"
    is_refused 'verb approve' alice "${patch[@]}" '{"spec": {"promotion": {"to": "live"}}}'

    passes daemon "${patch[@]}" '{"spec": {"tier": "leashed", "incident": "0123456789"}}'
    is_refused 'next serial' bob "${patch[@]}" '{"spec": {"tier": null}}'
    is_refused 'your own name, alice' alice "${patch[@]}" '{"spec": {"tier": "practice"}}'
    is_refused 'by: alice' alice "${patch[@]}" '{"spec": {"demotion": {"serial": 1, "by": "bob"}}}'
    passes alice "${patch[@]}" '{"spec": {"tier": "practice", "by": "alice", "demotion": {"serial": 1, "by": "alice"}}}'
    is_refused 'spec.demotion' daemon "${patch[@]}" '{"spec": {"demotion": null}}'

    passes alice create -f "$(hold lockdown 'tier: practice, by: alice, freeze: true, scope: cluster')"
    takes_approver patch agenthold lockdown --type merge -p "{\"spec\": {\"freeze\": false, $(promotion 1 bob)}}"
    is_refused 'verb approve' alice patch agenthold lockdown --type merge -p '{"spec": {"freeze": null}}'
    is_refused 'verb approve' daemon patch agenthold lockdown --type merge -p '{"spec": {"scope": null}}'
}

scenario_an_alert_goes_only_when_a_person_acknowledges_it() {
    local patch=(patch agentincident real --type merge -p) who
    passes daemon create -f "$(incident rumour '')"
    passes daemon delete agentincident rumour
    takes_approver create -f "$(incident real 'agentmon.io/confirmed: "true"')"
    passes daemon create -f manifest.yaml
    passes daemon "${patch[@]}" '{"spec": {"alert": {"node": "n1"}}}'

    takes_approver "${patch[@]}" '{"spec": {"alert": {"sent": true}}}'
    takes_approver delete agentincident real
    is_refused 'verb approve' daemon delete agentincident real
    is_refused 'stays confirmed' daemon label agentincident real agentmon.io/confirmed-
    is_refused 'spec.alert' daemon "${patch[@]}" '{"spec": {"alert": null}}'
    passes daemon "${patch[@]}" '{"spec": {"alert": {"node": "n2"}}}'
    is_refused 'spec.partOf' daemon "${patch[@]}" '{"spec": {"partOf": "0123456789"}}'
    for who in bob system:serviceaccount:agentmon:agentmon; do
        is_refused 'by a person' daemon "${patch[@]}" "{\"spec\": {\"acknowledged\": {\"by\": \"$who\"}}}"
    done
    is_refused 'by: alice' alice "${patch[@]}" '{"spec": {"acknowledged": {"by": "bob"}}}'
    passes alice "${patch[@]}" '{"spec": {"acknowledged": {"by": "alice"}}}'
    is_refused 'set once' bob "${patch[@]}" '{"spec": {"acknowledged": {"by": "bob"}}}'
    passes daemon delete agentincident real
}

scenario_the_daemons_account_can_loosen_nothing_even_as_an_approver() {
    local right
    passes daemon auth can-i watch pods
    for right in 'patch pods' 'patch pods --subresource status' 'patch namespaces' 'get secrets' 'delete agentholds' \
        'patch agentpolicies' 'create pods --subresource exec'; do
        # shellcheck disable=SC2086 # words
        expect_exit 1 by daemon auth can-i $right
    done
    kubectl create rolebinding mistake --clusterrole agentmon-approver --serviceaccount agentmon:agentmon >/dev/null
    is_refused 'verb approve' daemon create -f "$(file "$(policy_text live system:serviceaccount:agentmon:agentmon)")"
}

scenario_garbage_is_collected_and_a_namespace_can_be_deleted() {
    local owner
    kubectl label namespace "$NAMESPACE" $TIER=live >/dev/null
    passes daemon create -f "$(hold workload.coder 'workload: coder, tier: practice')"
    passes daemon create -f "$(incident real 'agentmon.io/confirmed: "true"')"
    policy live
    POLICY_NAME=owned policy live
    passes alice create -f "$(file "$(workload Deployment coder "$TIER: live")")" --output 'jsonpath={.metadata.uid}'
    owner="{\"apiVersion\": \"apps/v1\", \"kind\": \"Deployment\", \"name\": \"coder\", \"uid\": \"$OUT\"}"
    passes alice patch agentpolicy/owned agenthold/workload.coder --type merge -p "{\"metadata\": {\"ownerReferences\": [$owner]}}"
    passes alice scale deployment coder --replicas 1
    eventually has_a_pod app=coder

    passes alice delete deployment coder
    eventually is_gone pods,replicasets
    # The collector learns of new kinds every 30 seconds.
    PATIENCE=90 eventually is_gone agentpolicy owned
    # An owner is no way to have a hold deleted.
    passes alice get agenthold workload.coder

    passes alice delete namespace "$NAMESPACE" --wait=false
    PATIENCE=120 eventually is_gone namespace "$NAMESPACE"
}
