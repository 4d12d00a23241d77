{{- define "agentmon.addsContainers" -}}
- name: new-or-with-more-containers
  expression: >-
    oldObject == null ||
    size(object.spec.?ephemeralContainers.orValue([])) > size(oldObject.spec.?ephemeralContainers.orValue([]))
{{- end }}

{{- $injection := include "agentmon.injectionVersion" . }}
{{- $repository := .Values.image.repository }}
{{- $missing := printf "an agent's pod must have the gate, or it can start before it is confined: pass its manifest through `agentmon kube inject --image %s`" (include "agentmon.image" .) }}

{{- include "agentmon.agentBindings" (dict "name" "agentmon-gate-is-real" "release" $.Release "action" "Deny") }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-gate-is-real
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  matchConditions:
    # The image of an init container can be changed while the pod waits.
    - name: new-or-with-another-image
      expression: >-
        oldObject == null || object.spec.?initContainers.orValue([]).filter(c, c.name == 'agentmon-gate').map(c, c.image) !=
          oldObject.spec.?initContainers.orValue([]).filter(c, c.name == 'agentmon-gate').map(c, c.image)
  variables:
    - name: gates
      expression: object.spec.?initContainers.orValue([]).filter(c, c.name == 'agentmon-gate')
  validations:
    - expression: variables.gates.all(gate, object.spec.initContainers[0].name == gate.name)
      message: agentmon-gate must be the first init container
      reason: Forbidden
    # Any tag, so that manifests outlast an upgrade.
    - expression: >-
        variables.gates.all(gate, gate.image.matches(r'^{{ regexQuoteMeta $repository }}([:@][^/]+)?$') &&
          gate.?command.orValue([]) == ['/agentmon-gate'] && size(gate.?args.orValue([])) == 0)
      message: agentmon-gate must run /agentmon-gate from {{ $repository }}, with no arguments
      reason: Forbidden
    - expression: variables.gates.all(gate, !has(gate.restartPolicy))
      message: agentmon-gate must have no restartPolicy, since a pod does not wait for a sidecar to end
      reason: Forbidden
    # A mount could cover the program, also by way of a link in another mount. Admission itself mounts tokens.
    - expression: >-
        variables.gates.all(gate, !has(gate.volumeDevices) && gate.?volumeMounts.orValue([]).all(mount,
          mount.mountPath.matches(r'^/var/run/secrets(/\w[\w.-]*)+$') &&
          !gate.volumeMounts.exists(other, other.mountPath.startsWith(mount.mountPath + '/'))))
      message: agentmon-gate must mount nothing but tokens, side by side below /var/run/secrets
      reason: Forbidden
---
# The kubelet starts an ephemeral container without waiting for init containers.
{{ include "agentmon.agentBindings" (dict "name" "agentmon-gate-has-opened" "release" $.Release "action" "Deny") | trim }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-gate-has-opened
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  matchConditions:
    {{- include "agentmon.addsContainers" . | nindent 4 }}
  validations:
    - expression: >-
        !oldObject.spec.?initContainers.orValue([]).exists(c, c.name == 'agentmon-gate') ||
        oldObject.?status.?initContainerStatuses.orValue([]).exists(c,
          c.name == 'agentmon-gate' && c.?state.?terminated.?exitCode.orValue(1) == 0)
      message: an agent's pod takes no ephemeral container until agentmon-gate has ended with 0
      reason: Forbidden
---
{{- include "agentmon.agentBindings" (dict "name" "agentmon-gate-is-there" "release" $.Release "action" (eq .Values.gate.missing "refuse" | ternary "Deny" "Warn")) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-gate-is-there
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  matchConditions:
    {{- include "agentmon.addsContainers" . | nindent 4 }}
  validations:
    - expression: object.spec.?initContainers.orValue([]).exists(c, c.name == 'agentmon-gate')
      message: {{ quote $missing }}
      reason: Forbidden
---
{{- if $injection }}
{{- include "agentmon.agentBindings" (dict "name" "agentmon-gate" "release" $.Release "mutating" $injection) }}
apiVersion: {{ $injection }}
kind: MutatingAdmissionPolicy
metadata:
  name: agentmon-gate
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  # A webhook may put an init container of its own in front.
  reinvocationPolicy: IfNeeded
  failurePolicy: Fail
  variables:
    - name: place
      expression: dyn(object).spec.?initContainers.orValue([]).map(c, string(c.name)).indexOf('agentmon-gate')
    # A map, whose values must be of one type. The API cannot put an Object with lists or maps in it into a patch.
    - name: gate
      expression: >-
        {
          'name': dyn('agentmon-gate'),
          'image': dyn({{ include "agentmon.image" . | quote }}),
          'imagePullPolicy': dyn('IfNotPresent'),
          'command': dyn(['/agentmon-gate']),
          'resources': dyn({
            {{- range $kind, $amounts := .Values.gate.resources }}
            {{ quote $kind }}: { {{- range $name, $amount := $amounts }}{{ quote $name }}: {{ quote $amount }}, {{ end -}} },
            {{- end }}
          }),
          'securityContext': dyn({
            'allowPrivilegeEscalation': dyn(false),
            'capabilities': dyn({'drop': ['ALL']}),
            'readOnlyRootFilesystem': dyn(true),
            'runAsNonRoot': dyn(true),
            'runAsUser': dyn(65532),
            'seccompProfile': dyn({'type': 'RuntimeDefault'})
          })
        }
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.place < 0 ?
            (has(object.spec.initContainers) ? [] : [JSONPatch{op: 'add', path: '/spec/initContainers', value: []}]) +
            [JSONPatch{op: 'add', path: '/spec/initContainers/0', value: variables.gate}] :
          [JSONPatch{op: 'move', from: '/spec/initContainers/' + string(variables.place), path: '/spec/initContainers/0'}]
{{- else }}
# The warning for a controller's pod reaches only the controller.
{{ include "agentmon.policy" (dict "name" "agentmon-gate-advice" "action" "Warn") }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      {{- include "agentmon.workloadRules" "[CREATE, UPDATE]" | nindent 6 }}
  variables:
    - name: pod
      expression: >-
        {{- include "agentmon.podOf" "object" | nindent 8 }}
    - name: isAgent
      expression: >-
        {{- include "agentmon.isAgent" "pod" | nindent 8 }}
  validations:
    - expression: "!variables.isAgent || variables.pod.spec.?initContainers.orValue([]).exists(c, c.name == 'agentmon-gate')"
      message: {{ quote $missing }}
{{- end }}
