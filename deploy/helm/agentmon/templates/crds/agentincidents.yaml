apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentincidents.agentmon.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: agentmon.io
  scope: Namespaced
  names: {kind: AgentIncident, plural: agentincidents, singular: agentincident, categories: [agentmon]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Trigger, type: string, jsonPath: .spec.trigger}
        - {name: Pattern, type: string, jsonPath: .spec.pattern}
        - {name: Confirmed, type: string, jsonPath: .metadata.labels.agentmon\.io/confirmed}
        - {name: Acknowledged, type: string, jsonPath: .spec.acknowledged.by}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The signals that belong together. Until it has the label agentmon.io/confirmed, it only gathers witnesses.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                pattern: {type: string}
                trigger: {type: string, enum: [signal, storm, swarm, slow-storm]}
                time: {type: string, format: date-time}
                swarmUntil: {type: string, format: date-time}
                partOf: {type: string, description: The id of the incident whose alert this one shares.}
                witnesses:
                  type: array
                  maxItems: 64
                  items:
                    type: object
                    properties:
                      agent: {type: string}
                      uid: {type: string}
                      workload: {type: string}
                      node: {type: string}
                      time: {type: string, format: date-time}
                      started: {type: string, format: date-time}
                      ended: {type: string, format: date-time}
                      unlisted: {type: boolean}
                      reason: {type: string}
                      from: {type: string, enum: [practice, leashed, live]}
                      to: {type: string, enum: [practice, leashed, live]}
                alert:
                  description: Which node sends the one notification, and until when its claim lasts.
                  type: object
                  properties:
                    node: {type: string}
                    until: {type: string, format: date-time}
                    sent: {type: boolean}
                acknowledged:
                  type: object
                  required: [by]
                  properties:
                    by: {type: string}
                    time: {type: string, format: date-time}
