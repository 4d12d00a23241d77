{{ include "agentmon.policy" (dict "name" "agentmon-requests") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [agentapprovals]}
  variables:
    {{- include "agentmon.requester" . | nindent 4 }}
    - name: old
      expression: "oldObject == null ? dyn({}) : dyn(oldObject.spec)"
    - name: new
      expression: dyn(object.spec)
    - name: answers
      expression: variables.new.?answer != variables.old.?answer
  validations:
    - expression: >-
        oldObject == null ? variables.isDaemon :
        ['node', 'summary', 'content', 'expires'].all(key, variables.new[key] == variables.old[key])
      message: only a node says what a request would send, and that cannot change
      reason: Forbidden
    - expression: "!variables.answers || variables.isApprover"
      message: answering a request {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
    - expression: "!variables.answers || !has(variables.old.answer) && variables.new.answer.by == variables.user"
      messageExpression: "'spec.answer is set once, with by: ' + variables.user"
      reason: Forbidden
---
{{ include "agentmon.policy" (dict "name" "agentmon-revocations") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [agentrevocations]}
  variables:
    - name: user
      expression: request.userInfo.username
    - name: changes
      expression: object != null && (oldObject == null || object.spec != oldObject.spec)
  validations:
    - expression: "!variables.changes || request.namespace == '{{ .Release.Namespace }}'"
      message: nodes heed an AgentRevocation only in the namespace {{ .Release.Namespace }}
    - expression: "!variables.changes || object.spec.by == variables.user"
      messageExpression: "'spec.by must be your own name, ' + variables.user"
      reason: Forbidden
    # Nodes go by the time, so that an old copy undoes no later revocation.
    - expression: "!variables.changes || oldObject == null || timestamp(object.spec.time) > timestamp(oldObject.spec.time)"
      message: spec.time must be later than it was
    - expression: "!variables.changes || object.spec.revoked || has(object.spec.reason)"
      message: restoring a credential takes spec.reason
    # A node that is new, or was away, would never hear of it.
    - expression: object != null || !oldObject.spec.revoked || {{ include "agentmon.namespaceIsEnding" . }}
      message: a revocation in force cannot be deleted; use `kubectl agentmon credential restore`
      reason: Forbidden
