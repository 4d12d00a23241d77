{{ include "agentmon.policy" (dict "name" "agentmon-incidents") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [agentincidents]}
  variables:
    {{- include "agentmon.requester" . | nindent 4 }}
    - name: old
      expression: "oldObject == null ? dyn({}) : dyn(oldObject.spec)"
    - name: new
      expression: dyn(object.spec)
    - name: wasConfirmed
      expression: oldObject != null && dyn(oldObject).metadata.?labels[?'agentmon.io/confirmed'].orValue('') == 'true'
    - name: isConfirmed
      expression: dyn(object).metadata.?labels[?'agentmon.io/confirmed'].orValue('') == 'true'
    - name: onlyAcknowledges
      expression: >-
        oldObject != null && variables.wasConfirmed == variables.isConfirmed &&
        [variables.old, variables.new].all(spec, spec.all(key, key == 'acknowledged' ||
          key in variables.old && key in variables.new && variables.old[key] == variables.new[key]))
  validations:
    - expression: >-
        variables.new.?acknowledged == variables.old.?acknowledged ||
        !variables.isDaemon && !has(variables.old.acknowledged) && variables.new.acknowledged.by == variables.user
      messageExpression: "'spec.acknowledged is set once, by a person, with by: ' + variables.user"
      reason: Forbidden
    - expression: variables.isDaemon || variables.onlyAcknowledges || variables.isApprover
      message: changing an incident, but to acknowledge it, {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
    # Each would let somebody take an alert off the list with nobody's name on it.
    - expression: variables.isConfirmed || !variables.wasConfirmed
      message: a confirmed incident stays confirmed
      reason: Forbidden
    - expression: has(variables.new.alert) || !has(variables.old.alert)
      message: spec.alert cannot be removed
      reason: Forbidden
    - expression: variables.new.?partOf == variables.old.?partOf || !has(variables.old.alert)
      message: spec.partOf cannot change once the incident has an alert of its own
      reason: Forbidden
