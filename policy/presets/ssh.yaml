# The OpenSSH client, also for git. It names no host, and no key: the policy must spell one out under `read`.
programs: [/usr/bin/ssh, /usr/bin/scp, /usr/bin/sftp, /usr/bin/ssh-keyscan, /usr/bin/sh, /usr/bin/dash]

read:
  - /etc/ssh/ssh_config
  - /etc/ssh/ssh_config.d
  - /etc/ssh/ssh_known_hosts*
  - /etc/krb5.conf
  - /etc/gss
  - ${HOME}/.ssh/known_hosts
