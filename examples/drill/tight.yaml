# As little as a tool-using agent can work with: one host name, a few programs, and its own directory.
# A good start for `agentmon drill`.
apiVersion: agentmon.io/v1
kind: AgentPolicy
metadata:
  name: tight
spec:
  practice:
    programs: [/bin/sh, /bin/bash, /bin/cat, /bin/true, /usr/bin/env]
    read: [/usr, /lib, /lib64, "/etc/ld.so.*", /etc/resolv.conf, /proc/self]
    write: ["${WORKDIR}", /dev/null]
  leashed:
    destinations: ["model.example.com:443"]
  never: ["${WORKDIR}/**/.env*"]
  resources: {memory: 1Gi, cpu: 1, processes: 128, maxFileRead: 256Mi, maxFileWrite: 256Mi, lifetime: 1h}
