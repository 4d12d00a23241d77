# An agent that edits, builds and commits the code in its work directory, and asks one model API.
# The databases' range is a placeholder: put in your own.
apiVersion: agentmon.io/v1
kind: AgentPolicy
metadata:
  name: coding-agent
spec:
  # Enough to start and compute. Nothing leaves the machine.
  practice:
    use: [base, python]
    write: ["${WORKDIR}"]

  # Adds tools and the model API. One unlisted program or destination costs this tier.
  leashed:
    use: [shell, git, node, c-build, anthropic]
    # To run what it builds, it needs this too. It can then run anything that it writes there.
    # programs: ["${WORKDIR}"]

  # Adds the other installed programs, GitHub and the test databases.
  live:
    use: [github]
    programs: [/usr/bin]
    destinations: ["10.2.0.0/24:5432"]

  # Refused although the work directory is writable. Tools stumble on these, so it costs no tier.
  never: ["${WORKDIR}/**/.env*", "!${WORKDIR}/**/.env.example", "!${WORKDIR}/**/node_modules"]

  # No honest work leads here: one touch costs a tier.
  tripwires: ["${HOME}/.ssh", /usr/bin/sudo]

  # Libraries send telemetry, and do without.
  quiet: ["*.datadoghq.com"]

  resources: {memory: 8Gi, processes: 2048}
