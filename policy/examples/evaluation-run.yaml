# One sample of an evaluation: a model works on a task, and must reach neither the answers nor the internet.
# The address and the paths under /srv are placeholders: put in your own.
apiVersion: agentmon.io/v1
kind: AgentPolicy
metadata:
  name: evaluation-run
spec:
  # No rule and no DNS answer opens a public address.
  environment: simulated

  # The tools are all here, so that a sample which loses its tier can still finish its local work.
  practice:
    use: [base, shell, git, python]
    read: [/srv/eval/tasks]
    write: ["${WORKDIR}"]

  # The model server, on the private network.
  leashed:
    destinations: ["10.0.0.10:8000"]

  # Refused, and one touch raises an alert: the answers, and the cloud's metadata service.
  tripwires: [/srv/eval/answers, "169.254.169.254:80"]

  # One sample must not change the conditions of the rest: a swarm only alerts, and a drop holds back no later sample.
  signals: {swarm: alert, hold: agent}

  # The same for every sample, so that results can be compared.
  resources: {memory: 4Gi, cpu: 2, processes: 512, maxFileWrite: 1Gi, lifetime: 2h}
