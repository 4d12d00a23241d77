apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentrevocations.agentmon.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: agentmon.io
  scope: Namespaced
  names: {kind: AgentRevocation, plural: agentrevocations, singular: agentrevocation}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Revoked, type: boolean, jsonPath: .spec.revoked}
        - {name: By, type: string, jsonPath: .spec.by}
        - {name: Since, type: date, jsonPath: .spec.time}
      schema:
        openAPIV3Schema:
          description: The last word on the credential of this name. It counts only in agentmon's own namespace.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [revoked, by, time]
              properties:
                revoked: {type: boolean, description: False restores it.}
                by: {type: string, minLength: 1}
                reason: {type: string, minLength: 1, maxLength: 4096}
                time: {type: string, format: date-time}
