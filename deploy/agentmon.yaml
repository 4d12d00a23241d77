# Made from deploy/helm/agentmon by `make manifests`. See docs/kubernetes-install.md before you apply it.
apiVersion: v1
kind: Namespace
metadata:
  name: agentmon
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
# Source: agentmon/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agentmon
  namespace: agentmon
---
# Source: agentmon/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: agentmon
  namespace: agentmon
data:
  config.yaml: |
    kubernetes:
      enabled: true
    metrics:
      listen: 127.0.0.1:9477
    record:
      maxSize: 2Gi
---
# Source: agentmon/templates/config.yaml
# For `agentmon credential`, whose user need not see the rest of the config.
apiVersion: v1
kind: ConfigMap
metadata:
  name: agentmon-credentials
  namespace: agentmon
data:
  credentials.json: "{}"
---
# Source: agentmon/templates/crds/agentapprovals.yaml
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
---
# Source: agentmon/templates/crds/agentholds.yaml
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
---
# Source: agentmon/templates/crds/agentincidents.yaml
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
---
# Source: agentmon/templates/crds/agentpolicies.yaml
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
---
# Source: agentmon/templates/crds/agentrevocations.yaml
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
---
# Source: agentmon/templates/crds/agents.yaml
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
---
# Source: agentmon/templates/rbac.yaml
# Admission narrows the writes to holds and incidents further: the daemon can only tighten.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-daemon
rules:
  - {apiGroups: [""], resources: [pods, namespaces], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [services], resourceNames: [kube-dns], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [agentmon.io], resources: [agentpolicies], verbs: [get, list, watch]}
  - {apiGroups: [agentmon.io], resources: [agentpolicies/status], verbs: [patch]}
  - {apiGroups: [agentmon.io], resources: [agents], verbs: [create, patch, delete]}
  - {apiGroups: [agentmon.io], resources: [agentholds], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [agentmon.io], resources: [agentincidents], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [agentmon.io], resources: [agentapprovals], verbs: [list, watch, create, delete]}
  - {apiGroups: [agentmon.io], resources: [agentrevocations], verbs: [list, watch]}
---
# Source: agentmon/templates/rbac.yaml
# The roles below are for you to bind to people.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-viewer
rules:
  - {apiGroups: [agentmon.io], resources: [agentpolicies, agents, agentholds, agentincidents], verbs: [get, list, watch]}
---
# Source: agentmon/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-approver
rules:
  - {apiGroups: [agentmon.io], resources: [agentpolicies, agents, agentholds, agentincidents], verbs: [get, list, watch]}
  - {apiGroups: [agentmon.io], resources: [agentpolicies], verbs: [approve, create, update, patch, delete]}
  - {apiGroups: [agentmon.io], resources: [agentholds], verbs: [create, update, patch]}
  - {apiGroups: [agentmon.io], resources: [agentincidents], verbs: [update, patch]}
  # These hold the bodies of requests, so a viewer has none.
  - {apiGroups: [agentmon.io], resources: [agentapprovals], verbs: [get, list, watch, update, patch]}
---
# Source: agentmon/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: agentmon-daemon
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agentmon-daemon}
subjects:
  - {kind: ServiceAccount, name: agentmon, namespace: agentmon}
---
# Source: agentmon/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentmon-credential-keeper
  namespace: agentmon
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [agentmon-credentials], verbs: [get]}
  - {apiGroups: [agentmon.io], resources: [agentrevocations], verbs: [get, list, watch, create, update, patch]}
---
# Source: agentmon/templates/rbac.yaml
# A node's record holds the decisions of every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentmon-record-reader
  namespace: agentmon
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
# Source: agentmon/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agentmon
  namespace: agentmon
  labels: {app.kubernetes.io/name: agentmon}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agentmon}
  # No surge: a node has one daemon at a time, and its kernel enforces in between.
  updateStrategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agentmon}
      annotations:
        kubectl.kubernetes.io/default-container: daemon
        agentmon.io/config-hash: "d2f9c7132694e3f74941e9149d1bf07ad673b90516afd6220753f9373b43d5d2"
    spec:
      serviceAccountName: agentmon
      hostPID: true
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector: {"kubernetes.io/os":"linux"}
      affinity: {}
      tolerations: [{"operator":"Exists"}]
      priorityClassName: "system-node-critical"
      containers:
        - name: daemon
          image: "localhost/agentmon:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          command: [/usr/bin/agentmon, daemon, --config, /etc/agentmon/config.yaml]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          ports:
            - {name: metrics, containerPort: 9477}
          # The kernel takes a while to verify the programs.
          startupProbe:
            httpGet: {host: 127.0.0.1, port: metrics, path: /healthz}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {host: 127.0.0.1, port: metrics, path: /healthz}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: metrics, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {"requests":{"cpu":"50m","memory":"256Mi"}}
          volumeMounts:
            - {name: cgroups, mountPath: /sys/fs/cgroup}
            # Where the node has no BPF file system the daemon mounts one, which must outlive the container.
            - {name: pins, mountPath: /sys/fs/bpf, mountPropagation: Bidirectional}
            - {name: state, mountPath: /var/lib/agentmon}
            - {name: runtime, mountPath: /run/agentmon}
            - {name: config, mountPath: /etc/agentmon, readOnly: true}
        # Gives the node's record to `kubectl logs`, so that reading it takes no right to exec in a privileged pod.
        - name: record
          image: "localhost/agentmon:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          command: [/usr/bin/agentmon, log, --follow, --json, --since, 1h]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
          resources: {"requests":{"cpu":"10m","memory":"16Mi"}}
          volumeMounts:
            - {name: record, mountPath: /var/lib/agentmon/record, readOnly: true}
      volumes:
        - {name: cgroups, hostPath: {path: /sys/fs/cgroup}}
        - {name: pins, hostPath: {path: /sys/fs/bpf}}
        - {name: state, hostPath: {path: /var/lib/agentmon, type: DirectoryOrCreate}}
        - {name: runtime, hostPath: {path: /run/agentmon, type: DirectoryOrCreate}}
        - {name: record, hostPath: {path: /var/lib/agentmon/record, type: DirectoryOrCreate}}
        - {name: config, configMap: {name: agentmon}}
---
# Source: agentmon/templates/admission/approval.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-approval
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [agentpolicies]}
  matchConditions:
    # Finalizers and owners must stay removable by the garbage collector.
    - name: more-than-metadata
      expression: request.operation != 'UPDATE' || object.spec != oldObject.spec
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isDaemon
      expression: variables.user == 'system:serviceaccount:agentmon:agentmon'
    - name: isApprover
      expression: >-
        !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
          .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
          .check('approve').allowed()
  validations:
    - expression: >-
        request.operation == 'DELETE' && (has(namespaceObject.metadata.deletionTimestamp) || variables.user in
          ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']) ||
        variables.isApprover
      message: writing an AgentPolicy takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
    # Any change to the rules is a new approval, so nobody's name stays on rules that they never saw.
    - expression: request.operation == 'DELETE' || object.spec.?approved.?by.orValue(variables.user) == variables.user
      messageExpression: "'spec.approved.by must be your own name, ' + variables.user"
      reason: Forbidden
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-gate-is-real
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  matchConditions:
    # The image of an init container can be changed while the pod waits.
    - name: new-or-with-another-image
      expression: >-
        oldObject == null || object.spec.?initContainers.orValue([]).filter(c, c.name == 'agentmon-gate').map(c, c.image) !=
          oldObject.spec.?initContainers.orValue([]).filter(c, c.name == 'agentmon-gate').map(c, c.image)
  variables:
    - name: gates
      expression: object.spec.?initContainers.orValue([]).filter(c, c.name == 'agentmon-gate')
  validations:
    - expression: variables.gates.all(gate, object.spec.initContainers[0].name == gate.name)
      message: agentmon-gate must be the first init container
      reason: Forbidden
    # Any tag, so that manifests outlast an upgrade.
    - expression: >-
        variables.gates.all(gate, gate.image.matches(r'^localhost/agentmon([:@][^/]+)?$') &&
          gate.?command.orValue([]) == ['/agentmon-gate'] && size(gate.?args.orValue([])) == 0)
      message: agentmon-gate must run /agentmon-gate from localhost/agentmon, with no arguments
      reason: Forbidden
    - expression: variables.gates.all(gate, !has(gate.restartPolicy))
      message: agentmon-gate must have no restartPolicy, since a pod does not wait for a sidecar to end
      reason: Forbidden
    # A mount could cover the program, also by way of a link in another mount. Admission itself mounts tokens.
    - expression: >-
        variables.gates.all(gate, !has(gate.volumeDevices) && gate.?volumeMounts.orValue([]).all(mount,
          mount.mountPath.matches(r'^/var/run/secrets(/\w[\w.-]*)+$') &&
          !gate.volumeMounts.exists(other, other.mountPath.startsWith(mount.mountPath + '/'))))
      message: agentmon-gate must mount nothing but tokens, side by side below /var/run/secrets
      reason: Forbidden
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-gate-has-opened
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  matchConditions:
    - name: new-or-with-more-containers
      expression: >-
        oldObject == null ||
        size(object.spec.?ephemeralContainers.orValue([])) > size(oldObject.spec.?ephemeralContainers.orValue([]))
  validations:
    - expression: >-
        !oldObject.spec.?initContainers.orValue([]).exists(c, c.name == 'agentmon-gate') ||
        oldObject.?status.?initContainerStatuses.orValue([]).exists(c,
          c.name == 'agentmon-gate' && c.?state.?terminated.?exitCode.orValue(1) == 0)
      message: an agent's pod takes no ephemeral container until agentmon-gate has ended with 0
      reason: Forbidden
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-gate-is-there
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  matchConditions:
    - name: new-or-with-more-containers
      expression: >-
        oldObject == null ||
        size(object.spec.?ephemeralContainers.orValue([])) > size(oldObject.spec.?ephemeralContainers.orValue([]))
  validations:
    - expression: object.spec.?initContainers.orValue([]).exists(c, c.name == 'agentmon-gate')
      message: "an agent's pod must have the gate, or it can start before it is confined: pass its manifest through `agentmon kube inject --image localhost/agentmon:0.1.0`"
      reason: Forbidden
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-gate-advice
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers, podtemplates]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets, replicasets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pod
      expression: >-
        request.kind.kind in ['Pod', 'Namespace'] ? dyn(object) :
        request.kind.kind == 'PodTemplate' ? dyn(object).template :
        request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template
    - name: isAgent
      expression: >-
        variables.pod.?metadata.?labels[?'agentmon.io/tier'].hasValue() ||
        (has(namespaceObject.metadata.labels) && 'agentmon.io/tier' in namespaceObject.metadata.labels)
  validations:
    - expression: "!variables.isAgent || variables.pod.spec.?initContainers.orValue([]).exists(c, c.name == 'agentmon-gate')"
      message: "an agent's pod must have the gate, or it can start before it is confined: pass its manifest through `agentmon kube inject --image localhost/agentmon:0.1.0`"
---
# Source: agentmon/templates/admission/gateway.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-requests
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [agentapprovals]}
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isDaemon
      expression: variables.user == 'system:serviceaccount:agentmon:agentmon'
    - name: isApprover
      expression: >-
        !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
          .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
          .check('approve').allowed()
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
      message: answering a request takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
    - expression: "!variables.answers || !has(variables.old.answer) && variables.new.answer.by == variables.user"
      messageExpression: "'spec.answer is set once, with by: ' + variables.user"
      reason: Forbidden
---
# Source: agentmon/templates/admission/gateway.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-revocations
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
    - expression: "!variables.changes || request.namespace == 'agentmon'"
      message: nodes heed an AgentRevocation only in the namespace agentmon
    - expression: "!variables.changes || object.spec.by == variables.user"
      messageExpression: "'spec.by must be your own name, ' + variables.user"
      reason: Forbidden
    # Nodes go by the time, so that an old copy undoes no later revocation.
    - expression: "!variables.changes || oldObject == null || timestamp(object.spec.time) > timestamp(oldObject.spec.time)"
      message: spec.time must be later than it was
    - expression: "!variables.changes || object.spec.revoked || has(object.spec.reason)"
      message: restoring a credential takes spec.reason
    # A node that is new, or was away, would never hear of it.
    - expression: object != null || !oldObject.spec.revoked || has(namespaceObject.metadata.deletionTimestamp)
      message: a revocation in force cannot be deleted; use `kubectl agentmon credential restore`
      reason: Forbidden
---
# Source: agentmon/templates/admission/hardening.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-hardening
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers]}
  variables:
    # Of a pod that exists, only the containers that are being added are judged.
    - name: whole
      expression: "oldObject == null ? dyn(object.spec) : dyn({})"
    - name: regular
      expression: variables.whole.?containers.orValue([]) + variables.whole.?initContainers.orValue([])
    - name: containers
      expression: >-
        oldObject == null ? variables.regular : dyn(object).spec.?ephemeralContainers.orValue([])
          .filter(c, !dyn(oldObject).spec.?ephemeralContainers.orValue([]).exists(old, old.name == c.name))
  validations:
    - expression: "!variables.containers.exists(c, c.?securityContext.?privileged.orValue(false))"
      message: an agent's container must not be privileged
      reason: Forbidden
    - expression: "!variables.containers.exists(c, size(c.?securityContext.?capabilities.?add.orValue([])) > 0)"
      message: an agent's container must not add capabilities
      reason: Forbidden
    - expression: "!variables.whole.?volumes.orValue([]).exists(volume, has(volume.hostPath))"
      message: an agent's pod must not have a hostPath volume
      reason: Forbidden
    - expression: >-
        !variables.whole.?hostNetwork.orValue(false) && !variables.whole.?hostPID.orValue(false) &&
        !variables.whole.?hostIPC.orValue(false)
      message: an agent's pod must not set hostNetwork, hostPID or hostIPC
      reason: Forbidden
    - expression: >-
        ['cpu', 'memory'].all(resource, variables.whole.?resources.?limits[?resource].hasValue() ||
          variables.regular.all(c, c.?resources.?limits[?resource].hasValue()))
      message: an agent's pod, or each of its containers, must have cpu and memory limits
      reason: Forbidden
---
# Source: agentmon/templates/admission/hardening.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-hardening-advice
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers, podtemplates]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets, replicasets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  matchConditions:
    - name: a-template-or-a-first-label
      expression: >-
        request.kind.kind != 'Pod' || dyn(object).metadata.?labels[?'agentmon.io/tier'].hasValue() &&
          !dyn(oldObject).metadata.?labels[?'agentmon.io/tier'].hasValue()
  variables:
    - name: pod
      expression: >-
        request.kind.kind in ['Pod', 'Namespace'] ? dyn(object) :
        request.kind.kind == 'PodTemplate' ? dyn(object).template :
        request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template
    - name: whole
      expression: >-
        variables.pod.?metadata.?labels[?'agentmon.io/tier'].hasValue() ||
        (has(namespaceObject.metadata.labels) && 'agentmon.io/tier' in namespaceObject.metadata.labels) ? variables.pod.spec : dyn({})
    - name: regular
      expression: variables.whole.?containers.orValue([]) + variables.whole.?initContainers.orValue([])
    - name: containers
      expression: variables.regular + variables.whole.?ephemeralContainers.orValue([])
  validations:
    - expression: "!variables.containers.exists(c, c.?securityContext.?privileged.orValue(false))"
      message: an agent's container must not be privileged
      reason: Forbidden
    - expression: "!variables.containers.exists(c, size(c.?securityContext.?capabilities.?add.orValue([])) > 0)"
      message: an agent's container must not add capabilities
      reason: Forbidden
    - expression: "!variables.whole.?volumes.orValue([]).exists(volume, has(volume.hostPath))"
      message: an agent's pod must not have a hostPath volume
      reason: Forbidden
    - expression: >-
        !variables.whole.?hostNetwork.orValue(false) && !variables.whole.?hostPID.orValue(false) &&
        !variables.whole.?hostIPC.orValue(false)
      message: an agent's pod must not set hostNetwork, hostPID or hostIPC
      reason: Forbidden
    - expression: >-
        ['cpu', 'memory'].all(resource, variables.whole.?resources.?limits[?resource].hasValue() ||
          variables.regular.all(c, c.?resources.?limits[?resource].hasValue()))
      message: an agent's pod, or each of its containers, must have cpu and memory limits
      reason: Forbidden
---
# Source: agentmon/templates/admission/holds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-holds
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [agentholds]}
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isDaemon
      expression: variables.user == 'system:serviceaccount:agentmon:agentmon'
    - name: isApprover
      expression: >-
        !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
          .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
          .check('approve').allowed()
    - name: rank
      expression: "{'practice': 0, 'leashed': 1, 'live': 2}"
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
      message: loosening a hold takes the verb approve on agentpolicies.agentmon.io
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
      message: changing spec.since takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
---
# Source: agentmon/templates/admission/holds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-deletions
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [DELETE], resources: [agentholds, agentincidents]}
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isDaemon
      expression: variables.user == 'system:serviceaccount:agentmon:agentmon'
    - name: isApprover
      expression: >-
        !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
          .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
          .check('approve').allowed()
    - name: isSpentIncident
      expression: >-
        request.resource.resource == 'agentincidents' && (has(dyn(oldObject).spec.acknowledged) ||
          has(dyn(oldObject).spec.partOf) || dyn(oldObject).metadata.?labels[?'agentmon.io/confirmed'].orValue('') != 'true')
  validations:
    - expression: >-
        has(namespaceObject.metadata.deletionTimestamp) || variables.isDaemon && variables.isSpentIncident ||
        variables.isApprover
      message: deleting a hold or an incident takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
---
# Source: agentmon/templates/admission/incidents.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-incidents
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [agentmon.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [agentincidents]}
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isDaemon
      expression: variables.user == 'system:serviceaccount:agentmon:agentmon'
    - name: isApprover
      expression: >-
        !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
          .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
          .check('approve').allowed()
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
      message: changing an incident, but to acknowledge it, takes the verb approve on agentpolicies.agentmon.io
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
---
# Source: agentmon/templates/admission/labels.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-labels
spec:
  matchConstraints:
    resourceRules:
      # Subresources such as pods/status and namespaces/finalize write labels too.
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/*, namespaces/*]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [replicationcontrollers, podtemplates]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments, statefulsets, daemonsets, replicasets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isDaemon
      expression: variables.user == 'system:serviceaccount:agentmon:agentmon'
    - name: isApprover
      expression: >-
        !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
          .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
          .check('approve').allowed()
    - name: rank
      expression: "{'practice': 0, 'leashed': 1, 'live': 2}"
    - name: old
      expression: >-
        request.kind.kind in ['Pod', 'Namespace'] ? dyn(oldObject) :
        request.kind.kind == 'PodTemplate' ? dyn(oldObject).template :
        request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template
    - name: new
      expression: >-
        request.kind.kind in ['Pod', 'Namespace'] ? dyn(object) :
        request.kind.kind == 'PodTemplate' ? dyn(object).template :
        request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template
    - name: before
      expression: variables.old.?metadata.?labels.orValue({})
    - name: after
      expression: variables.new.?metadata.?labels.orValue({})
    - name: wasAgent
      expression: >-
        variables.old.?metadata.?labels[?'agentmon.io/tier'].hasValue() ||
        (has(namespaceObject.metadata.labels) && 'agentmon.io/tier' in namespaceObject.metadata.labels)
  validations:
    # A value that is no tier counts as practice.
    - expression: >-
        !('agentmon.io/tier' in variables.before) ||
        'agentmon.io/tier' in variables.after && variables.rank[?variables.after['agentmon.io/tier']].orValue(0) <=
          variables.rank[?variables.before['agentmon.io/tier']].orValue(0) ||
        variables.isApprover
      message: raising or removing the label agentmon.io/tier takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
    # These hold the pods that keep the cluster and agentmon running.
    - expression: >-
        request.kind.kind != 'Namespace' || !(request.name in ['kube-system', 'agentmon']) ||
        variables.before[?'agentmon.io/tier'] == variables.after[?'agentmon.io/tier'] || variables.isApprover
      message: setting agentmon.io/tier on kube-system or agentmon takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
    # A namespace without a tier may still hold agents that take their policy from it.
    - expression: >-
        variables.before[?'agentmon.io/policy'] == variables.after[?'agentmon.io/policy'] ||
        request.kind.kind != 'Namespace' && !variables.wasAgent || variables.isApprover
      message: changing the label agentmon.io/policy takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
---
# Source: agentmon/templates/admission/labels.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentmon-bindings
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [bindings, pods/binding]}
  variables:
    - name: user
      expression: request.userInfo.username
    - name: isDaemon
      expression: variables.user == 'system:serviceaccount:agentmon:agentmon'
    - name: isApprover
      expression: >-
        !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
          .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
          .check('approve').allowed()
  validations:
    - expression: >-
        !object.metadata.?labels.orValue({}).exists(key, key in ['agentmon.io/tier', 'agentmon.io/policy']) ||
        variables.isApprover
      message: labelling a pod through a Binding takes the verb approve on agentpolicies.agentmon.io
      reason: Forbidden
---
# Source: agentmon/templates/admission/approval.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-approval
spec:
  policyName: agentmon-approval
  validationActions: [Deny]
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-gate-is-real-by-pod
spec:
  policyName: agentmon-gate-is-real
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: Exists}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-gate-is-real-by-namespace
spec:
  policyName: agentmon-gate-is-real
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: DoesNotExist}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
        - {key: agentmon.io/tier, operator: Exists}
---
# Source: agentmon/templates/admission/gate.yaml
# The kubelet starts an ephemeral container without waiting for init containers.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-gate-has-opened-by-pod
spec:
  policyName: agentmon-gate-has-opened
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: Exists}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-gate-has-opened-by-namespace
spec:
  policyName: agentmon-gate-has-opened
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: DoesNotExist}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
        - {key: agentmon.io/tier, operator: Exists}
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-gate-is-there-by-pod
spec:
  policyName: agentmon-gate-is-there
  validationActions: [Warn]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: Exists}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
---
# Source: agentmon/templates/admission/gate.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-gate-is-there-by-namespace
spec:
  policyName: agentmon-gate-is-there
  validationActions: [Warn]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: DoesNotExist}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
        - {key: agentmon.io/tier, operator: Exists}
---
# Source: agentmon/templates/admission/gate.yaml
# The warning for a controller's pod reaches only the controller.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-gate-advice
spec:
  policyName: agentmon-gate-advice
  validationActions: [Warn]
---
# Source: agentmon/templates/admission/gateway.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-requests
spec:
  policyName: agentmon-requests
  validationActions: [Deny]
---
# Source: agentmon/templates/admission/gateway.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-revocations
spec:
  policyName: agentmon-revocations
  validationActions: [Deny]
---
# Source: agentmon/templates/admission/hardening.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-hardening-by-pod
spec:
  policyName: agentmon-hardening
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: Exists}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
---
# Source: agentmon/templates/admission/hardening.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-hardening-by-namespace
spec:
  policyName: agentmon-hardening
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: DoesNotExist}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["agentmon"]}
        - {key: agentmon.io/tier, operator: Exists}
---
# Source: agentmon/templates/admission/hardening.yaml
# A controller's pod is refused where nobody looks, so its author is told first. And a running pod is better adopted
# than left alone, so its label is never refused.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-hardening-advice
spec:
  policyName: agentmon-hardening-advice
  validationActions: [Warn]
---
# Source: agentmon/templates/admission/holds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-holds
spec:
  policyName: agentmon-holds
  validationActions: [Deny]
---
# Source: agentmon/templates/admission/holds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-deletions
spec:
  policyName: agentmon-deletions
  validationActions: [Deny]
---
# Source: agentmon/templates/admission/incidents.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-incidents
spec:
  policyName: agentmon-incidents
  validationActions: [Deny]
---
# Source: agentmon/templates/admission/labels.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-labels
spec:
  policyName: agentmon-labels
  validationActions: [Deny]
---
# Source: agentmon/templates/admission/labels.yaml
# The API copies the labels of a Binding onto its pod.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentmon-bindings
spec:
  policyName: agentmon-bindings
  validationActions: [Deny]
