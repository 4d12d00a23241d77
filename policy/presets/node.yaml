# Node.js, npm, Yarn and pnpm, from the system or from an official image. It names no registry.
programs: [
  /usr/bin/node, /usr/local/bin/node, /usr/bin/nodejs, /usr/local/bin/nodejs, /usr/bin/npm, /usr/local/bin/npm,
  /usr/bin/npx, /usr/local/bin/npx,
  "/usr/bin/node-2*",

  # Where the links npm and npx lead.
  /usr/share/nodejs/npm/bin, /usr/lib/node_modules/npm/bin, /usr/local/lib/node_modules/npm/bin,

  # Yarn and pnpm, as `npm install -g` and the official image have them.
  /usr/lib/node_modules/yarn/bin, /usr/local/lib/node_modules/yarn/bin, "/opt/yarn-*",
  /usr/lib/node_modules/pnpm/bin, /usr/local/lib/node_modules/pnpm/bin,

  # npm begins with env, and hands a package's scripts to sh.
  /usr/bin/env, /usr/bin/sh, /usr/bin/dash,
]

# Not the user's .npmrc, which holds tokens.
read:
  - /etc/npmrc

write:
  - ${HOME}/.npm

quiet:
  # Yarn puts a script named node first on PATH. The search goes on to the real one.
  - /tmp/yarn--*

  # Its check for a newer release. This is not its registry.
  - yarnpkg.com
