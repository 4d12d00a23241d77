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
