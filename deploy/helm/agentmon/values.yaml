# docs/kubernetes-install.md describes these, and docs/kubernetes-admission.md `gate` and `hardening`.

image:
  repository: localhost/agentmon  # as `make image` names it; set it to where you pushed the image
  tag: ""                         # by default the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# The daemon's config.yaml, but for `metrics.listen` and `kubernetes.enabled`.
config:
  record: {maxSize: 2Gi}  # on the node's own disk, which the kubelet needs too; "off" keeps everything

# A Secret whose keys appear as files in /etc/agentmon-secrets, for passwordFile, urlFile, secretFile and caFile.
existingSecret: ""

# What routes may send, each from a Secret in agentmon's namespace: see docs/kubernetes.md.
# `workspaces` names the namespaces that may use it, or is ["*"] for all.
#   anthropic: {secret: model-keys, key: anthropic, upstream: "https://api.anthropic.com", workspaces: [team-a]}
credentials: {}

gateway:
  caBundle: ""  # PEM: the only authorities that upstreams are checked against. By default, the image's

metrics:
  port: 9477
  address: ""  # by default 127.0.0.1, and 0.0.0.0 with a PodMonitor

podMonitor:
  enabled: false
  interval: 30s
  labels: {}

gate:
  inject: true   # where the cluster serves MutatingAdmissionPolicy
  missing: warn  # or refuse: an agent's pod that has no gate
  resources:     # the requests default to these, so a Guaranteed pod stays so
    limits: {cpu: 100m, memory: 32Mi}

# What an agent's pod is refused for.
hardening:
  privileged: true
  capabilities: true
  hostPaths: true
  hostNamespaces: true
  missingLimits: true

# A drill on every node, at each start and then at this interval: see docs/drill.md.
drill:
  enabled: false
  every: 24h
  tier: leashed
  policy: {}  # a whole AgentPolicy, with `metadata.name` and `spec`
  skip: []    # patterns of probes to leave out

uninstall:
  purge: false       # also delete each node's record and state
  asManifest: false  # for `helm template`: print what uninstalls as soon as it is applied

resources:
  daemon:
    requests: {cpu: 50m, memory: 256Mi}
  record:
    requests: {cpu: 10m, memory: 16Mi}
  drill:
    requests: {cpu: 10m, memory: 32Mi}

maxUnavailable: 10%
# With this, the daemon is given the same resolvers as pods are, and so learns which to trust.
dnsPolicy: ClusterFirstWithHostNet
priorityClassName: system-node-critical
nodeSelector: {kubernetes.io/os: linux}
affinity: {}
tolerations:
  - operator: Exists
podAnnotations: {}
