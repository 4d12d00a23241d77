{{ include "agentmon.policy" (dict "name" "agentmon-labels") }}
spec:
  matchConstraints:
    resourceRules:
      # Subresources such as pods/status and namespaces/finalize write labels too.
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/*, namespaces/*]}
      {{- include "agentmon.workloadRules" "[UPDATE]" | nindent 6 }}
  variables:
    {{- include "agentmon.requester" . | nindent 4 }}
    {{- include "agentmon.rank" . | nindent 4 }}
    - name: old
      expression: >-
        {{- include "agentmon.podOf" "oldObject" | nindent 8 }}
    - name: new
      expression: >-
        {{- include "agentmon.podOf" "object" | nindent 8 }}
    - name: before
      expression: variables.old.?metadata.?labels.orValue({})
    - name: after
      expression: variables.new.?metadata.?labels.orValue({})
    - name: wasAgent
      expression: >-
        {{- include "agentmon.isAgent" "old" | nindent 8 }}
  validations:
    # A value that is no tier counts as practice.
    - expression: >-
        !('agentmon.io/tier' in variables.before) ||
        'agentmon.io/tier' in variables.after && variables.rank[?variables.after['agentmon.io/tier']].orValue(0) <=
          variables.rank[?variables.before['agentmon.io/tier']].orValue(0) ||
        variables.isApprover
      message: raising or removing the label agentmon.io/tier {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
    # These hold the pods that keep the cluster and agentmon running.
    - expression: >-
        request.kind.kind != 'Namespace' || !(request.name in ['kube-system', '{{ .Release.Namespace }}']) ||
        variables.before[?'agentmon.io/tier'] == variables.after[?'agentmon.io/tier'] || variables.isApprover
      message: setting agentmon.io/tier on kube-system or {{ .Release.Namespace }} {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
    # A namespace without a tier may still hold agents that take their policy from it.
    - expression: >-
        variables.before[?'agentmon.io/policy'] == variables.after[?'agentmon.io/policy'] ||
        request.kind.kind != 'Namespace' && !variables.wasAgent || variables.isApprover
      message: changing the label agentmon.io/policy {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
---
# The API copies the labels of a Binding onto its pod.
{{ include "agentmon.policy" (dict "name" "agentmon-bindings") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [bindings, pods/binding]}
  variables:
    {{- include "agentmon.requester" . | nindent 4 }}
  validations:
    - expression: >-
        !object.metadata.?labels.orValue({}).exists(key, key in ['agentmon.io/tier', 'agentmon.io/policy']) ||
        variables.isApprover
      message: labelling a pod through a Binding {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
