# Every map in spec keeps unknown keys. The API would drop a misspelt `never` in silence; the daemon refuses it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentpolicies.agentmon.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: agentmon.io
  scope: Namespaced
  names: {kind: AgentPolicy, plural: agentpolicies, singular: agentpolicy, categories: [agentmon]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Approved, type: string, jsonPath: .spec.approved.tier}
        - {name: By, type: string, jsonPath: .spec.approved.by}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: What an agent may do at each tier. Whatever it does not name is refused.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                approved:
                  description: The highest tier that a pod can have under this policy. Without it, practice.
                  type: object
                  required: [tier, by, reason]
                  properties:
                    tier: {type: string, enum: [practice, leashed, live]}
                    by: {type: string, minLength: 1, description: "Your name, as `kubectl auth whoami` gives it."}
                    reason: {type: string, minLength: 1}
                # From here to `status`, made from the rows in src/policy: see tests/unit/policy/crd.c.
                leashed: &tier
                  description: "What this tier adds to the one below."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    use: {type: array, items: {type: string}, description: "Names of presets."}
                    programs: {type: array, items: {type: string}, description: "Paths that may be executed."}
                    read: {type: array, items: {type: string}, description: "Paths that may be read."}
                    write: {type: array, items: {type: string}, description: "Paths that may be read and written."}
                    destinations: {type: array, items: {type: string}, description: "Names, addresses or ranges, with ports."}
                    limits:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        maxDestinations: {x-kubernetes-int-or-string: true}
                        connectsPerMinute: {x-kubernetes-int-or-string: true}
                        execsPerMinute: {x-kubernetes-int-or-string: true}
                        sendPerMinute: {x-kubernetes-int-or-string: true, description: "Bytes, such as 64Mi."}
                    listen: {type: array, items: {x-kubernetes-int-or-string: true}, description: "Ports or ranges of ports."}
                    routes:
                      description: "HTTP upstreams that the agent reaches only through the gateway."
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        required:
                          - name
                        properties:
                          name: {type: string}
                          upstream: {type: string, description: "A URL, such as https://api.anthropic.com."}
                          allow: {type: array, items: {type: string}, description: "Such as POST /v1/messages."}
                          approve: {type: array, items: {type: string}, description: "Requests that wait for a person."}
                          tools: {type: array, items: {type: string}, description: "The tools that may be called or offered. A provider's own begin with provider:, mcp: or url:."}
                          maxBody: {x-kubernetes-int-or-string: true}
                          env: {type: string, description: "Only for hosts. A pod sets its own variables."}
                          credential: {x-kubernetes-preserve-unknown-fields: true, description: "A name in the daemon's config, or {name, header, scheme}."}
                          secrets: {type: string, enum: [swap, refuse, keep], description: "What becomes of a request that holds a secret. By default swap: a model sees placeholders, and any other such request is refused."}
                          redact:
                            description: "Patterns (PCRE2) whose matches count as secrets, beside the built-in kinds."
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name: {type: string}
                                pattern: {type: string}
                practice: *tier
                live: *tier
                never: {type: array, items: {type: string}, description: "Paths that are refused at every tier. * is part of a name, ** any directories, and a leading ! makes an exception."}
                readOnly: {type: array, items: {type: string}, description: "Paths that no tier can change, written as in never."}
                tripwires: {type: array, items: {type: string}, description: "Paths, programs or destinations. One touch costs a tier."}
                quiet: {type: array, items: {type: string}, description: "Programs or destinations whose refusal costs no tier."}
                signals:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    storm:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        targets: {x-kubernetes-int-or-string: true}
                        within: {type: string}
                    settle: {type: string, description: "For this long after a drop, only guards and tripwires cost another tier."}
                    swarm: {type: string, enum: [demote, alert]}
                    hold: {type: string, enum: [workload, agent]}
                environment: {type: string, enum: [real, simulated], description: "If simulated, no rule and no DNS answer opens a public address."}
                resources:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    memory: {x-kubernetes-int-or-string: true}
                    cpu: {x-kubernetes-preserve-unknown-fields: true, description: "Cores, such as 2, 0.5 or 500m."}
                    processes: {x-kubernetes-int-or-string: true}
                    maxFileRead: {x-kubernetes-int-or-string: true}
                    maxFileWrite: {x-kubernetes-int-or-string: true}
                    lifetime: {type: string, description: "The agent is killed after this time, such as 2h."}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                state: {type: string, enum: [Ready, Invalid]}
                message: {type: string}
