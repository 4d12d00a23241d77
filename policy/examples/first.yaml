# The README's policy: a shell that may fetch from one site.
metadata: {name: first}
spec:
  practice:                # start and compute; nothing leaves
    use: [base]
    programs: [/bin/sh, /usr/bin/curl]
  leashed:                 # adds one destination; one unlisted attempt costs the tier
    destinations: ["example.com:443"]
  resources: {memory: 1Gi, processes: 256}
