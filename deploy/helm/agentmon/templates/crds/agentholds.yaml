apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentholds.agentmon.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: agentmon.io
  scope: Namespaced
  names: {kind: AgentHold, plural: agentholds, singular: agenthold, categories: [agentmon]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Workload, type: string, jsonPath: .spec.workload}
        - {name: Tier, type: string, jsonPath: .spec.tier}
        - {name: Incident, type: string, jsonPath: .spec.incident}
        - {name: By, type: string, jsonPath: .spec.by}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Reason, type: string, jsonPath: .spec.reason, priority: 1}
      schema:
        openAPIV3Schema:
          description: No new pod of the workload starts above this tier. The hold named lockdown covers a whole namespace.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                workload: {type: string, description: Absent in a lockdown.}
                tier: {type: string, enum: [practice, leashed, live], description: Absent once the hold is lifted.}
                granted: {type: string, enum: [practice, leashed, live]}
                incident: {type: string}
                since: {type: string, format: date-time, description: The time of the drop.}
                by: {type: string}
                reason: {type: string}
                freeze: {type: boolean}
                scope: {type: string, enum: [cluster], description: "A lockdown of every namespace, if it is in agentmon's own."}
                promotion:
                  description: The last loosening. Each node applies a serial once.
                  type: object
                  required: [serial, by, reason]
                  properties:
                    serial: {type: integer, format: int64, minimum: 1}
                    by: {type: string}
                    reason: {type: string, minLength: 1}
                    to: {type: string, enum: [practice, leashed, live], description: By default the granted tier.}
                    agent: {type: string, description: One pod. By default the whole workload.}
                    until: {type: string, format: date-time}
                    from: {type: string, enum: [practice, leashed, live], description: The tier to return to at `until`.}
                demotion:
                  description: The last demotion of running pods by a person. Each node applies a serial once.
                  type: object
                  required: [serial, by]
                  properties:
                    serial: {type: integer, format: int64, minimum: 1}
                    by: {type: string}
                    reason: {type: string}
                    to: {type: string, enum: [practice, leashed, live]}
                    agent: {type: string}
