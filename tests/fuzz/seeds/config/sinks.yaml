network: {resolvers: [192.0.2.1], search: [corp.test], addressGrace: 1m}
workspaces: {team: {owners: [oncall@example.org]}}
alerts:
  email: {server: "smtp://mail.test:587", from: node@example.org, to: [oncall@example.org], username: node, passwordFile: passwd}
  webhooks: [{name: chat, urlFile: passwd, format: slack}, {url: "http://hooks.test/a", secretFile: passwd}]
metrics: {listen: "[::1]:9477"}
