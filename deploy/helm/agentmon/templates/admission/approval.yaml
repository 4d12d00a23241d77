{{ include "agentmon.policy" (dict "name" "agentmon-approval") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [agentpolicies]}
  matchConditions:
    # Finalizers and owners must stay removable by the garbage collector.
    - name: more-than-metadata
      expression: request.operation != 'UPDATE' || object.spec != oldObject.spec
  variables:
    {{- include "agentmon.requester" . | nindent 4 }}
  validations:
    - expression: >-
        request.operation == 'DELETE' && ({{ include "agentmon.namespaceIsEnding" . }} || variables.user in
          ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) ||
        variables.isApprover
      message: writing an AgentPolicy {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
    # Any change to the rules is a new approval, so nobody's name stays on rules that they never saw.
    - expression: request.operation == 'DELETE' || object.spec.?approved.?by.orValue(variables.user) == variables.user
      messageExpression: "'spec.approved.by must be your own name, ' + variables.user"
      reason: Forbidden
