# shellcheck shell=bash
# needs: api
# What starts an uninstall, and what it reports. `lifecycle.sh` has a whole one on a real node.

readonly RENDER=(helm template agentmon "$CHART" --namespace agentmon)
readonly APPLY=(kubectl apply --dry-run=server --output yaml -f)

scenario_a_rendered_chart_uninstalls_only_when_asked_to() {
    "${RENDER[@]}" >plain.yaml
    expect_exit 0 "${APPLY[@]}" plain.yaml
    expect_in "$OUT" 'kind: DaemonSet'
    expect_not_in "$OUT" uninstall

    # A render that asks the cluster has the hook, as a release does.
    expect_exit 0 helm get hooks agentmon --namespace agentmon
    expect_in "$OUT" 'kind: DaemonSet' '/usr/bin/agentmon, uninstall' await-uninstall
    "${RENDER[@]}" --dry-run=server >hooked.yaml
    expect_exit 1 "${APPLY[@]}" hooked.yaml
    expect_in "$ERR" 'DaemonSet "agentmon" is invalid' immutable

    expect_exit 0 "${APPLY[@]}" "$CHECKOUT/deploy/agentmon-uninstall.yaml"
    expect_in "$OUT" 'app.kubernetes.io/component: uninstall'
}

# owned_pod NAME TIER [STATUS]: its owner is no controller, which would replace it.
owned_pod() {
    pod "$1" "$2" | sed "/^metadata/s|}\$|, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: plain, uid: $OWNER}]}|" |
        kubectl create -f - >/dev/null
    [[ -z ${3-} ]] || kubectl patch pod "$1" --subresource status --type merge --patch "status: {$3}" >/dev/null
}

# gate_is STATE
gate_is() {
    echo "initContainerStatuses: [{name: agentmon-gate, state: {$1}}]"
}

# listed PART: what this namespace has in that part of the report.
listed() {
    sed -n "s|^  \(.*\) $NAMESPACE/|\1/|p" <<<"$1" | xargs
}

scenario_the_report_names_gated_manifests_and_the_pods_that_are_stranded() {
    "${RENDER[@]}" --namespace "$NAMESPACE" --set uninstall.asManifest=true,nodeSelector.none=such --show-only templates/uninstall.yaml |
        kubectl create --dry-run=client --output json -f - | jq 'select(.kind == "DaemonSet")' | kubectl create -f - >/dev/null
    kubectl create deployment gated --image "$WORKLOAD_IMAGE" --replicas 0 --dry-run=client --output yaml |
        agentmon kube inject 2>/dev/null | kubectl create -f - >/dev/null
    OWNER=$(kubectl create deployment plain --image "$WORKLOAD_IMAGE" --replicas 0 --output 'jsonpath={.metadata.uid}')
    pod bare live | kubectl create -f - >/dev/null
    owned_pod bystander none
    owned_pod evicted live 'phase: Failed'
    owned_pod interrupted live "$(gate_is 'terminated: {exitCode: 143}')"
    owned_pod through live "$(gate_is 'terminated: {exitCode: 0}')"
    owned_pod unscheduled live
    owned_pod waiting live "$(gate_is 'running: {}')"

    echo "kubernetes: {enabled: true, node: any, server: '$API_SERVER', tokenFile: '$CLUSTER/admin.token', caFile: '$CLUSTER/ca.crt'}" >config.yaml
    expect_exit 0 agentmon kube await-uninstall --namespace "$NAMESPACE" --config config.yaml
    expect_equal 'to edit' 'Deployment/gated Pod/bare' "$(listed "${OUT%Delete them*}")"
    expect_equal 'to delete' 'Pod/interrupted Pod/unscheduled Pod/waiting' "$(listed "${OUT#*Delete them}")"
    echo 'kubernetes: {enabled: false}' >config.yaml
    expect_complaint 1 kubernetes.enabled agentmon kube await-uninstall --namespace "$NAMESPACE" --config config.yaml
}
