# The smallest useful policy: a script that works on one directory, with no network.
# It has no destination, so its agents always run in practice.
metadata:
  name: offline
spec:
  practice:
    use: [base]
    programs: [/bin/sh, /usr/bin/python3]
    write: ["${WORKDIR}"]
  never: ["${WORKDIR}/**/.env*", "!${WORKDIR}/**/.env.example", "!${WORKDIR}/**/node_modules"]
  resources: {memory: 4Gi, processes: 512}
