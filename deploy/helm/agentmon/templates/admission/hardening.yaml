{{- define "agentmon.hardeningChecks" -}}
{{- if .privileged }}
- expression: "!variables.containers.exists(c, c.?securityContext.?privileged.orValue(false))"
  message: an agent's container must not be privileged
  reason: Forbidden
{{- end }}
{{- if .capabilities }}
- expression: "!variables.containers.exists(c, size(c.?securityContext.?capabilities.?add.orValue([])) > 0)"
  message: an agent's container must not add capabilities
  reason: Forbidden
{{- end }}
{{- if .hostPaths }}
- expression: "!variables.whole.?volumes.orValue([]).exists(volume, has(volume.hostPath))"
  message: an agent's pod must not have a hostPath volume
  reason: Forbidden
{{- end }}
{{- if .hostNamespaces }}
- expression: >-
    !variables.whole.?hostNetwork.orValue(false) && !variables.whole.?hostPID.orValue(false) &&
    !variables.whole.?hostIPC.orValue(false)
  message: an agent's pod must not set hostNetwork, hostPID or hostIPC
  reason: Forbidden
{{- end }}
{{- if .missingLimits }}
- expression: >-
    ['cpu', 'memory'].all(resource, variables.whole.?resources.?limits[?resource].hasValue() ||
      variables.regular.all(c, c.?resources.?limits[?resource].hasValue()))
  message: an agent's pod, or each of its containers, must have cpu and memory limits
  reason: Forbidden
{{- end }}
{{- end }}

{{- define "agentmon.regularContainers" -}}
- name: regular
  expression: variables.whole.?containers.orValue([]) + variables.whole.?initContainers.orValue([])
{{- end }}

{{- with include "agentmon.hardeningChecks" .Values.hardening }}
{{- include "agentmon.agentBindings" (dict "name" "agentmon-hardening" "release" $.Release "action" "Deny") }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-hardening
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  variables:
    # Of a pod that exists, only the containers that are being added are judged.
    - name: whole
      expression: "oldObject == null ? dyn(object.spec) : dyn({})"
    {{- include "agentmon.regularContainers" . | nindent 4 }}
    - name: containers
      expression: >-
        oldObject == null ? variables.regular : dyn(object).spec.?ephemeralContainers.orValue([])
          .filter(c, !dyn(oldObject).spec.?ephemeralContainers.orValue([]).exists(old, old.name == c.name))
  validations:
    {{- trim . | nindent 4 }}
---
# A controller's pod is refused where nobody looks, so its author is told first. And a running pod is better adopted
# than left alone, so its label is never refused.
{{ include "agentmon.policy" (dict "name" "agentmon-hardening-advice" "action" "Warn") }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
      {{- include "agentmon.workloadRules" "[CREATE, UPDATE]" | nindent 6 }}
  matchConditions:
    - name: a-template-or-a-first-label
      expression: >-
        request.kind.kind != 'Pod' || dyn(object).metadata.?labels[?'agentmon.io/tier'].hasValue() &&
          !dyn(oldObject).metadata.?labels[?'agentmon.io/tier'].hasValue()
  variables:
    - name: pod
      expression: >-
        {{- include "agentmon.podOf" "object" | nindent 8 }}
    - name: whole
      expression: >-
        {{- include "agentmon.isAgent" "pod" | nindent 8 }} ? variables.pod.spec : dyn({})
    {{- include "agentmon.regularContainers" . | nindent 4 }}
    - name: containers
      expression: variables.regular + variables.whole.?ephemeralContainers.orValue([])
  validations:
    {{- trim . | nindent 4 }}
{{- end }}
