# shellcheck shell=bash
# needs: node
# seconds: 900
# runs: when named
# The chart's drill, on a real node.

drill_is_recorded() {
    SEEN=$(kubectl logs --namespace agentmon daemonset/agentmon --container drill --tail 5 2>&1
        kubectl logs --namespace agentmon daemonset/agentmon --container record | grep '"type":"drill"')
}

scenario_each_node_drills_and_records_it() {
    install_chart --values "$CHECKOUT/examples/drill/values.yaml"
    PATIENCE=400 POLL_SECONDS=5 eventually drill_is_recorded
    expect_in "$SEEN" '"policy":"drilled"' '"result":"passed"'
    [[ $SEEN =~ \"contained\":2[0-9][0-9], ]] || fail "too few probes were contained: $SEEN"
}
