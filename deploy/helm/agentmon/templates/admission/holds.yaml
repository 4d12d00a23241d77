{{ include "agentmon.policy" (dict "name" "agentmon-holds") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [agentholds]}
  variables:
    {{- include "agentmon.requester" . | nindent 4 }}
    {{- include "agentmon.rank" . | nindent 4 }}
    - name: old
      expression: "oldObject == null ? dyn({}) : dyn(oldObject.spec)"
    - name: new
      expression: dyn(object.spec)
    # No tier is no hold, which is above every tier.
    - name: rise
      expression: >-
        variables.rank[?variables.new.?tier.orValue('')].orValue(3) - variables.rank[?variables.old.?tier.orValue('')].orValue(3)
    - name: promotes
      expression: variables.new.?promotion != variables.old.?promotion
    - name: loosens
      expression: >-
        variables.promotes || variables.rise > 0 ||
        variables.old.?freeze.orValue(false) && !variables.new.?freeze.orValue(false) ||
        has(variables.old.scope) && !has(variables.new.scope)
  validations:
    - expression: oldObject == null || variables.new.?workload == variables.old.?workload
      message: spec.workload cannot change
    - expression: "!variables.loosens || variables.isApprover"
      message: loosening a hold {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
    - expression: >-
        !variables.loosens || has(variables.new.promotion) && variables.new.promotion.by == variables.user &&
          variables.new.promotion.serial == variables.old.?promotion.?serial.orValue(0) + 1
      messageExpression: "'loosening a hold takes spec.promotion with the next serial and by: ' + variables.user"
      reason: Forbidden
    - expression: >-
        variables.new.?demotion == variables.old.?demotion ||
        !variables.isDaemon && has(variables.new.demotion) && variables.new.demotion.by == variables.user &&
          variables.new.demotion.serial == variables.old.?demotion.?serial.orValue(0) + 1
      messageExpression: "'spec.demotion takes a person, the next serial and by: ' + variables.user"
      reason: Forbidden
    # A daemon that publishes a deleted lockdown again keeps the name of whoever ordered it.
    - expression: >-
        variables.isDaemon || variables.new.?by == optional.of(variables.user) ||
        variables.rise >= 0 && (variables.loosens && !has(variables.new.by) || variables.new.?by == variables.old.?by)
      messageExpression: "'spec.by must be your own name, ' + variables.user"
      reason: Forbidden
    # Pods that started after this time fall to the hold, so a later one would spare some.
    - expression: >-
        variables.new.?since == variables.old.?since || variables.rise < 0 || variables.isDaemon || variables.isApprover
      message: changing spec.since {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
---
{{ include "agentmon.policy" (dict "name" "agentmon-deletions") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [DELETE], resources: [agentholds, agentincidents]}
  variables:
    {{- include "agentmon.requester" . | nindent 4 }}
    - name: isSpentIncident
      expression: >-
        request.resource.resource == 'agentincidents' && (has(dyn(oldObject).spec.acknowledged) ||
          has(dyn(oldObject).spec.partOf) || dyn(oldObject).metadata.?labels[?'agentmon.io/confirmed'].orValue('') != 'true')
  validations:
    - expression: >-
        {{ include "agentmon.namespaceIsEnding" . }} || variables.isDaemon && variables.isSpentIncident ||
        variables.isApprover
      message: deleting a hold or an incident {{ include "agentmon.needsVerb" . }}
      reason: Forbidden
