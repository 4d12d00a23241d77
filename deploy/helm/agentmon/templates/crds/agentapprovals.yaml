apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentapprovals.agentmon.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: agentmon.io
  scope: Namespaced
  names: {kind: AgentApproval, plural: agentapprovals, singular: agentapproval}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Pod, type: string, jsonPath: ".metadata.ownerReferences[0].name"}
        - {name: Answer, type: string, jsonPath: .spec.answer.verdict}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A pod's request that waits for a person. Read it with `kubectl agentmon approvals NAME`.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [node, summary, content, expires]
              properties:
                node: {type: string}
                summary: {type: string, description: "JSON: the agent, the method, the upstream, the path and so on."}
                content: {type: string, description: "Base64: the request line, the headers and the body, less the credential."}
                expires: {type: string, format: date-time}
                answer:
                  type: object
                  required: [verdict, by]
                  properties:
                    verdict: {type: string, enum: [approve, deny]}
                    by: {type: string, minLength: 1}
                    reason: {type: string, maxLength: 4096}
