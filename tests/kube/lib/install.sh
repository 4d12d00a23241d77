# shellcheck shell=bash
# agentmon itself: the chart, and a daemon of the same build and account on the second node. A scenario may change or
# remove either; the next one finds them as they were.

readonly CHART=$CHECKOUT/deploy/helm/agentmon
readonly SECOND_LOG=/run/scenarios/daemon.log SECOND_PID=/run/scenarios/daemon.pid

# A new build restarts the daemon.
load_agentmon_image() {
    local status=0
    ((GUESTS)) || return 0
    "$CHECKOUT/tests/kube/node" load "$CLUSTER" localhost "$BUILT/agentmon-image.tar" || status=$?
    ((status == 0 || status == 3)) || fail "cannot load agentmon's image"
    ((status == 3)) || kubectl delete pods --namespace agentmon --selector app.kubernetes.io/name=agentmon >/dev/null
}

# helm's own wait allows a node's only daemon to be unavailable.
daemon_is_ready() {
    SEEN=$(kubectl get daemonset agentmon --namespace agentmon --output \
        'jsonpath={.metadata.generation} {.status.observedGeneration} {.status.updatedNumberScheduled} {.status.numberReady}')
    [[ $SEEN == "${SEEN%% *} ${SEEN%% *} 1 1" ]]
}

# install_chart [HELM OPTION...]: installs or upgrades. With a node, it returns once the daemon is ready.
# shellcheck disable=SC2120 # few scenarios give it options
install_chart() {
    load_agentmon_image
    helm upgrade --install agentmon "$CHART" --namespace agentmon --create-namespace --reset-values --take-ownership "$@" >/dev/null
    kubectl wait --for condition=Established customresourcedefinitions --all >/dev/null
    ((GUESTS == 0)) || PATIENCE=420 eventually daemon_is_ready
}

chart_state() {
    find "$CHART" -type f -print0 | sort -z | xargs -0 cat | sha256sum
    kubectl get secrets --namespace agentmon --selector owner=helm --output 'jsonpath={..metadata.uid}'
}

# The API server takes a moment to notice new admission policies.
admission_is_on() {
    SEEN=$(pod probe practice | kubectl create --dry-run=server --output yaml -f - 2>&1) && [[ $SEEN == *agentmon-gate* ]] &&
        ! SEEN=$(policy_text live somebody-else | kubectl create --dry-run=server -f - 2>&1) && [[ $SEEN == *denied* ]]
}

ensure_agentmon() {
    if [[ $(chart_state) == "$(cat "$CLUSTER/chart.state" 2>/dev/null)" ]]; then
        load_agentmon_image
        ((GUESTS == 0)) || PATIENCE=420 eventually daemon_is_ready
    else
        install_chart
        eventually admission_is_on
        chart_state >"$CLUSTER/chart.state"
    fi
    ((GUESTS < 2)) || ensure_second_daemon
}

second_daemon_is_alive() {
    on_second pkill -0 --pidfile $SECOND_PID --runstates D,R,S 2>/dev/null
}

second_daemon_is_gone() {
    ! second_daemon_is_alive
}

second_daemon_is_ready() {
    second_daemon_is_alive || fail "the second node's daemon has ended"
    SEEN=$(on_second bash -c 'exec 3<>/dev/tcp/127.0.0.1/9477 && printf "GET /readyz HTTP/1.0\r\n\r\n" >&3 && cat <&3' 2>&1)
    [[ $SEEN == 'HTTP/1.'?' 200'* ]]
}

# stop_second_daemon [SIGNAL]
# shellcheck disable=SC2120
stop_second_daemon() {
    on_second pkill "-${1:-TERM}" --pidfile $SECOND_PID
    eventually second_daemon_is_gone
}

# start_second_daemon [CONFIG LINE...]: with lines, it no longer passes for the usual build, and the next scenario
# restarts it.
# shellcheck disable=SC2120
start_second_daemon() {
    printf '%s\n' "$@" "kubernetes: {enabled: true, server: 'https://10.96.0.1', node: second, namespace: agentmon," \
        "  tokenFile: /run/scenarios/token, caFile: '$CLUSTER/ca.crt'}" |
        on_second --stdin sh -c 'mkdir -p /etc/agentmon && cat >/etc/agentmon/config.yaml'
    (($# == 0)) || on_second rm -f /run/scenarios/build
    on_second bash -c "setsid agentmon daemon --config /etc/agentmon/config.yaml </dev/null &>>$SECOND_LOG & echo \$! >$SECOND_PID"
    PATIENCE=420 eventually second_daemon_is_ready
}

# Its token is always new, since a scenario may have replaced the account.
ensure_second_daemon() {
    local copy
    kubectl create token agentmon --namespace agentmon --duration 4h | on_second --stdin dd of=/run/scenarios/token status=none
    copy=$CLUSTER/agentmon-$(sha256sum <"$BUILT/agentmon" | cut -c 1-16)
    if [[ $(on_second readlink /run/scenarios/build) != "$copy" ]]; then
        second_daemon_is_gone || stop_second_daemon
        cp "$BUILT/agentmon" "$copy"
        on_second install "$copy" /usr/bin/agentmon
        on_second ln -sf "$copy" /run/scenarios/build
    fi
    second_daemon_is_alive || start_second_daemon
}
