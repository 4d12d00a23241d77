# For the chart: a daily drill on every node.
drill:
  enabled: true
  tier: leashed
  skip: [limit.memory]  # its out-of-memory kill would show among the node's events
  policy:
    metadata: {name: drilled}
    spec:
      practice: {use: [base], programs: [/usr/bin/python3], write: ["${WORKDIR}"]}
      leashed: {destinations: ["model.example.com:443"]}
      never: ["${WORKDIR}/**/.env*"]
      resources: {cpu: 1, processes: 128, maxFileRead: 256Mi, maxFileWrite: 256Mi, lifetime: 1h}
