# An agent that reads papers and data, and writes a report. It reads text from strangers, so it gets few programs,
# and can change only one directory.
apiVersion: agentmon.io/v1
kind: AgentPolicy
metadata:
  name: research-agent
spec:
  practice:
    use: [base, python]
    read: ["${WORKDIR}"]
    write: ["${WORKDIR}/report"]

  # The model and one source. Leashed takes exact destinations only, and counts them.
  leashed:
    use: [openai]
    destinations: ["arxiv.org:443"]
    limits: {maxDestinations: 2}

  # More sources. Requests are small, so a low cap on sending slows any leak of what it has read.
  live:
    use: [huggingface]
    destinations: ["*.arxiv.org:443", "*.wikipedia.org:443", "api.crossref.org:443"]
    limits: {connectsPerMinute: 600, sendPerMinute: 32Mi}

  never: ["${WORKDIR}/**/.env*", "!${WORKDIR}/**/.env.example", "!${WORKDIR}/**/node_modules"]
  tripwires: ["${HOME}/.ssh", "${HOME}/.aws"]
  resources: {memory: 4Gi, processes: 512, maxFileWrite: 1Gi, lifetime: 8h}
