apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agents.agentmon.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: agentmon.io
  scope: Namespaced
  names: {kind: Agent, plural: agents, singular: agent, categories: [agentmon]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Tier, type: string, jsonPath: .status.tier}
        - {name: Granted, type: string, jsonPath: .status.granted}
        - {name: Policy, type: string, jsonPath: .status.policy}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Gated, type: boolean, jsonPath: .status.gated}
        - {name: Refused, type: integer, jsonPath: .status.refused}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Node, type: string, jsonPath: .status.node, priority: 1}
        - {name: Workload, type: string, jsonPath: .status.workload, priority: 1}
        - {name: Problem, type: string, jsonPath: .status.problem, priority: 1}
      schema:
        openAPIV3Schema:
          description: What a node reports of an agent's pod. No tier depends on it.
          type: object
          properties:
            status:
              type: object
              properties:
                node: {type: string}
                podUID: {type: string}
                workload: {type: string}
                policy: {type: string}
                tier: {type: string, enum: [practice, leashed, live], description: The tier in force.}
                granted: {type: string, enum: [practice, leashed, live], description: The lower of the label and the approval.}
                held: {type: boolean}
                gated: {type: boolean, description: Whether the pod waits for agentmon before it starts.}
                state: {type: string, enum: [running, waiting, ended]}
                incident: {type: string}
                problem: {type: string}
                allowed: {type: integer, format: int64}
                refused: {type: integer, format: int64}
