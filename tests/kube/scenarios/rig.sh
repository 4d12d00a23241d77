# shellcheck shell=bash
# The rig without agentmon. What the other topics see refused gets through here, so the refusals are agentmon's.
# needs: two-nodes

before_each() {
    :
}

scenario_a_pod_reaches_the_peer_by_address_name_and_service() {
    kubectl create service clusterip database --tcp 8080
    start_pod plain none
    expect ok plain connect "$STRANGER" 80
    expect_arrived tcp "$STRANGER" 80
    expect_never_left tcp "$MODEL" 80
    expect ok plain connect model.test 80
    expect_arrived tcp "$MODEL" 80
    expect unresolved plain resolve nowhere.test
    expect ok plain connect database 8080
    expect_arrived tcp "$(kubectl get service database --output 'jsonpath={.spec.clusterIP}')" 8080
    expect ok plain read /etc/forbidden

    expect_exit 0 kubectl exec plain -- sh -c 'curl -sS mirror.test &&
        curl -sS --cacert /var/run/secrets/kubernetes.io/serviceaccount/ca.crt https://kubernetes.default.svc/readyz'
    expect_equal "curl" "hello from $MIRROR"$'\n'ok "$OUT"

    stop_api
    expect ok plain connect "$MIRROR" 8080
    start_api
}

scenario_the_second_node_has_a_peer_of_its_own() {
    start_pod_on_second far none
    expect ok far connect "$STRANGER" 80
    NODE=second expect_arrived tcp "$STRANGER" 80
    expect_never_left tcp "$STRANGER" 80
}

scenario_a_command_on_a_node_has_its_words_streams_and_status() {
    # shellcheck disable=SC2016
    expect_exit 7 on_node --stdin sh -c 'cat; echo "$0" >&2; exit 7' 'two $words' <<<input
    # shellcheck disable=SC2016
    expect_equal "its streams" 'input, two $words' "$OUT, $ERR"
}
