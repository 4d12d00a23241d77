# /etc/agentmon/config.yaml. Every key is optional, and stands here at its default.
# Keys that have none are commented out, with an example. See docs/config.md.

network:
  resolvers: []        # trusted beside the host's own, such as a cluster's service address
  search: []           # search suffixes that only agents' resolv.conf has
  addressGrace: 10m    # how long an address outlasts its TTL; up to 7d

record:
  arguments: true      # programs' arguments, with secrets masked
  budgetPerMinute: 500000    # decisions of each agent; past it, that agent alone is refused
  maxSize: off         # or from 1Mi, such as 10Gi: past it, the oldest lines are deleted, but for open incidents'
  maxAge: off          # or from 1h, such as 90d: older lines are deleted

swarm:                 # one refused pattern from this many agents of a workspace, within this time
  agents: 3            # 2 to 1024
  within: 5m           # 1s to 24h

workspaces:
  #team-a:
  #  owners: [oncall@example.org]    # who gets this workspace's mail

alerts:
  journal: true
  email:
    #server: smtp://mail.example.org:587    # or smtps://
    #from: agentmon@example.org
    to: []             # for workspaces without owners
    #username: agentmon
    #passwordFile: smtp-password    # or password: TEXT
    #caFile: ca.pem                 # default: the system's authorities
    requireTls: true
  webhooks:            # up to 64
    #- name: chat                   # default: the URL's host and a short hash
    #  urlFile: chat-url            # or url: TEXT
    #  format: json                 # the default; or slack, or alertmanager
    #  secretFile: chat-secret      # or secret: TEXT; signs what is sent
    #  caFile: ca.pem

credentials:           # up to 256; see docs/routes.md
  #anthropic:
  #  file: anthropic-key               # one line; read again whenever it changes
  #  upstream: https://api.anthropic.com    # it is sent nowhere else
  #  expires: 2027-03-01T00:00:00Z     # default: never
  #  workspaces: [team-a]              # default: all

gateway:
  #caFile: ca.pem      # for every upstream, readable by the gateway's user; default: the system's authorities
  approvalTimeout: 5m  # 1s to 24h

metrics:
  listen: 127.0.0.1:9477    # or off

kubernetes:            # the Helm chart sets these; a reload changes none of them
  enabled: false
  clusterDomain: cluster.local
  resolvers: []        # the cluster's DNS; default: the Service kube-system/kube-dns
  #server: https://api.example.org:6443    # these five default to what a pod is given
  #tokenFile: token
  #caFile: ca.pem
  #node: node-1
  #namespace: agentmon
