# shellcheck shell=bash
# needs: api
# What admission asks of an agent's pod, and the gate.

# shellcheck source=tests/kube/lib/admission.sh
source "$CHECKOUT/tests/kube/lib/admission.sh"

readonly CREATE=(create --dry-run=server -f)
readonly DEBUG=(debug --image "$WORKLOAD_IMAGE" --profile baseline)
readonly FIRST_INIT=(--output 'jsonpath={.spec.initContainers[*].name}')

# edited TIER JQ-FILTER: prints the name of a file with a pod that has the gate, changed by the filter.
edited() {
    [[ -e gated.json ]] || pod p live | agentmon kube inject | kubectl create --dry-run=client --output json -f - >gated.json
    file "$(jq --arg tier "$1" ".metadata.labels[\"agentmon.io/tier\"] = \$tier |
        if \$tier == \"none\" then del(.metadata.labels) else . end | $2" gated.json)"
}

# Each is a chart value, part of its message, and an edit.
readonly HAZARDS=(
    privileged privileged '.spec.containers[0].securityContext.privileged = true'
    privileged privileged '.spec.initContainers += [.spec.containers[0] + {name: "i", securityContext: {privileged: true}}]'
    capabilities capabilities '.spec.containers[0].securityContext.capabilities.add = ["NET_ADMIN"]'
    hostPaths hostPath '.spec.volumes = [{name: "v", hostPath: {path: "/srv"}}]'
    hostNamespaces hostNetwork '.spec.hostNetwork = true'
    hostNamespaces hostPID '.spec.hostPID = true'
    hostNamespaces hostIPC '.spec.hostIPC = true'
    missingLimits limits 'del(.spec.containers[0].resources)'
    missingLimits limits 'del(.spec.containers[0].resources.limits.memory)'
)

is_admitted() {
    SEEN=$(kubectl "${CREATE[@]}" "$1" 2>&1)
}

is_not_admitted() {
    ! is_admitted "$1"
}

# report_gate STATE: does the kubelet's part for the pod p.
report_gate() {
    kubectl patch pod p --subresource status --type merge \
        --patch "status: {initContainerStatuses: [{name: agentmon-gate, state: $1}]}" >/dev/null
}

scenario_a_hazard_is_refused_in_an_agents_pod_and_in_no_other() {
    local i
    passes alice "${CREATE[@]}" "$(edited live .)"
    passes alice "${CREATE[@]}" "$(edited live 'del(.spec.containers[0].resources) | .spec.resources.limits = {cpu: 1, memory: "1Gi"}')"
    for ((i = 0; i < ${#HAZARDS[@]}; i += 3)); do
        is_refused "${HAZARDS[i + 1]}" alice "${CREATE[@]}" "$(edited practice "${HAZARDS[i + 2]}")"
        passes alice "${CREATE[@]}" "$(edited none "${HAZARDS[i + 2]}")"
    done

    # What exists, or is only a template, is warned of.
    passes alice create -f "$(edited none '.spec.hostPID = true')"
    passes alice label pod p agentmon.io/tier=practice
    expect_in "$ERR" Warning hostPID
    passes alice "${CREATE[@]}" "$(file "$(workload Deployment d 'agentmon.io/tier: live' "$(POD_FIELDS='hostIPC: true' pod_spec)")")"
    expect_in "$ERR" Warning hostIPC
    passes alice "${CREATE[@]}" "$(file "$(workload Deployment d '' "$(POD_FIELDS='hostIPC: true' pod_spec)")")"
    expect_equal warnings '' "$ERR"

    report_gate '{terminated: {exitCode: 0}}'
    is_refused privileged alice debug p --image "$WORKLOAD_IMAGE" --profile sysadmin
    is_refused capabilities alice debug p --image "$WORKLOAD_IMAGE" --profile netadmin
    passes alice debug p --image "$WORKLOAD_IMAGE" --profile baseline

    passes alice label namespace "$NAMESPACE" agentmon.io/tier=live
    is_refused hostPID alice "${CREATE[@]}" "$(edited none '.metadata.name = "q" | .spec.hostPID = true')"
}

scenario_each_check_is_a_value() {
    local i
    install_chart --set hardening.hostPaths=false
    eventually is_admitted "$(edited live "${HAZARDS[11]}")"
    is_refused privileged alice "${CREATE[@]}" "$(edited live "${HAZARDS[2]}")"
    for ((i = 0; i < ${#HAZARDS[@]}; i += 3)); do echo "  ${HAZARDS[i]}: false"; done | uniq | sed '1i hardening:' >off.yaml
    install_chart --values off.yaml
    for ((i = 0; i < ${#HAZARDS[@]}; i += 3)); do eventually is_admitted "$(edited live "${HAZARDS[i + 2]}")"; done
    install_chart
    eventually is_not_admitted "$(edited live "${HAZARDS[2]}")"
}

scenario_admission_puts_the_gate_first_in_every_agents_pod() {
    local other='{name: "other", image: "i", resources: .spec.containers[0].resources}' injected
    passes alice "${CREATE[@]}" "$(edited live 'del(.spec.initContainers)')" --output json
    injected=$(jq '.spec.initContainers | del(.[].volumeMounts[].name)' <<<"$OUT")
    passes alice "${CREATE[@]}" "$(edited live .)" --output json
    expect_equal "the gate of admission and of kube inject" "$injected" "$(jq '.spec.initContainers | del(.[].volumeMounts[].name)' <<<"$OUT")"

    passes alice "${CREATE[@]}" "$(edited live ".spec.initContainers = [$other]")" "${FIRST_INIT[@]}"
    expect_equal 'init containers' 'agentmon-gate other' "$OUT"
    passes alice "${CREATE[@]}" "$(edited live ".spec.initContainers = [$other] + .spec.initContainers")" "${FIRST_INIT[@]}"
    expect_equal 'init containers' 'agentmon-gate other' "$OUT"
    passes alice "${CREATE[@]}" "$(edited none 'del(.spec.initContainers)')" "${FIRST_INIT[@]}"
    expect_equal "a bystander's init containers" '' "$OUT"

    kubectl label namespace "$NAMESPACE" agentmon.io/tier=live pod-security.kubernetes.io/enforce=restricted >/dev/null
    passes alice "${CREATE[@]}" "$(edited none '.spec.containers[0].securityContext = .spec.initContainers[0].securityContext |
        del(.spec.initContainers)')" "${FIRST_INIT[@]}"
    expect_equal 'init containers' agentmon-gate "$OUT"
}

scenario_a_forged_gate_is_refused() {
    local gate='.spec.initContainers[0]' volume='.spec.volumes = [{name: "v", emptyDir: {}}]' forgery path
    for forgery in '.image = "example.org/mine"' '.image = "localhost/agentmon-2:1"' '.image = "localhost/agentmon:1/mine"' \
        '.command = ["/usr/bin/agentmon", "--version"]' 'del(.command)' '.args = ["x"]' '.restartPolicy = "Always"'; do
        is_refused 'agentmon-gate must' alice "${CREATE[@]}" "$(edited live "$gate |= ($forgery)")"
    done
    for path in '"/agentmon-gate"' '"/var/run/secrets/../../../agentmon-gate"' '"/var/run/secrets/a", "/var/run/secrets/a/link"'; do
        is_refused 'mount nothing' alice "${CREATE[@]}" "$(edited live "$volume | $gate.volumeMounts = [{name: \"v\", mountPath: ($path)}]")"
    done
    passes alice "${CREATE[@]}" "$(edited live "$volume | $gate.volumeMounts = [{name: \"v\", mountPath: \"/var/run/secrets/cloud\"}]")"

    passes alice create -f "$(edited live "$gate.image = \"localhost/agentmon:older\"")"
    is_refused 'agentmon-gate must' alice set image pod/p agentmon-gate=example.org/mine
    passes alice set image pod/p agentmon-gate=localhost/agentmon:newer main=example.org/mine
}

scenario_no_container_is_added_to_a_pod_that_waits_at_its_gate() {
    local state
    passes alice create -f "$(edited none .)"
    passes alice "${DEBUG[@]}" p
    passes alice label pod p agentmon.io/tier=live
    is_refused 'until agentmon-gate has ended' alice "${DEBUG[@]}" p
    for state in '{running: {}}' '{terminated: {exitCode: 143}}'; do
        report_gate "$state"
        is_refused 'until agentmon-gate has ended' alice "${DEBUG[@]}" p
    done
    report_gate '{terminated: {exitCode: 0}}'
    passes alice "${DEBUG[@]}" p
    expect_not_in "$ERR" Warning

    passes alice create -f "$(edited none '.metadata.name = "q"')"
    passes alice label namespace "$NAMESPACE" agentmon.io/tier=live
    is_refused 'until agentmon-gate has ended' alice "${DEBUG[@]}" q
}

scenario_agentmons_own_pods_are_admitted_whatever_the_labels() {
    local hazard='del(.metadata.namespace, .spec.initContainers) | .spec.hostPID = true' tier
    trap 'kubectl label namespace agentmon agentmon.io/tier-' EXIT
    kubectl label namespace agentmon "$NAMESPACE" agentmon.io/tier=practice >/dev/null
    for tier in none live; do
        is_refused hostPID admin "${CREATE[@]}" "$(edited $tier "$hazard")"
        passes admin "${CREATE[@]}" manifest.yaml --namespace agentmon "${FIRST_INIT[@]}"
        expect_equal 'init containers and warnings' '' "$OUT$ERR"
    done
}

is_warned_of() {
    is_admitted "$1" && [[ $SEEN == *Warning*'kube inject'* ]]
}

scenario_without_injection_a_missing_gate_is_warned_of_or_refused() {
    local kind
    install_chart --set gate.inject=false
    eventually is_warned_of "$(file "$(pod p live)")"
    eventually is_warned_of "$(file "$(workload CronJob c 'agentmon.io/tier: live')")"
    is_refused 'the first' alice "${CREATE[@]}" "$(edited live '.spec.initContainers = [.spec.containers[0] + {name: "i"}] + .spec.initContainers')"
    for kind in Deployment StatefulSet DaemonSet ReplicaSet ReplicationController PodTemplate Job CronJob; do
        echo ---
        workload $kind w 'agentmon.io/tier: live'
    done | agentmon kube inject >all.yaml
    passes alice "${CREATE[@]}" all.yaml
    expect_equal warnings '' "$ERR"
    passes alice create -f "$(file "$(pod ungated live && pod plain none)")"
    passes alice "${DEBUG[@]}" ungated
    expect_in "$ERR" Warning 'must have the gate'

    install_chart --set gate.inject=false,gate.missing=refuse
    eventually is_not_admitted "$(file "$(pod p live)")"
    is_refused 'must have the gate' alice "${CREATE[@]}" manifest.yaml
    passes alice "${CREATE[@]}" "$(edited live .)"
    passes alice "${CREATE[@]}" "$(file "$(pod p none)")"
    is_refused 'must have the gate' alice "${DEBUG[@]}" ungated
    passes alice "${DEBUG[@]}" plain
}

scenario_values_are_checked_and_reach_the_daemons_config() {
    local render=(helm template agentmon "$CHART")
    expect_exit 1 "${render[@]}" --set hardening.hostPath=false
    expect_in "$ERR" hostPath
    expect_exit 1 "${render[@]}" --set config.alerts.email.password=secret
    expect_in "$ERR" passwordFile
    expect_exit 0 "${render[@]}" --set podMonitor.enabled=true,existingSecret=sinks,config.swarm.agents=5
    expect_in "$OUT" 'kind: PodMonitor' 'listen: 0.0.0.0:9477' 'secretName: "sinks"' 'agents: 5'
    kubectl get configmap agentmon --namespace agentmon --output 'jsonpath={.data.config\.yaml}' >config.yaml
    NODE_NAME=n KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=${API_SERVER##*:} \
        expect_exit 0 agentmon daemon --check --config config.yaml
    expect_in "$OUT" "record.maxSize: $((2 << 30))"
    expect_exit 0 kubectl apply --dry-run=server -f "$CHECKOUT/deploy/agentmon.yaml"
}
