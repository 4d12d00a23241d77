# What nearly any program opens as it starts. Allows no program and no destination.
read:
  - /usr
  - /lib
  - /lib32
  - /lib64
  - /libx32

  # /etc is named entry by entry, since it also holds passwords and private keys.
  - /etc/ld.so.*
  - /etc/ld-musl-*
  - /etc/nsswitch.conf
  - /etc/passwd
  - /etc/group
  - /etc/hosts
  - /etc/host.conf
  - /etc/hostname
  - /etc/resolv.conf
  - /etc/gai.conf
  - /etc/protocols
  - /etc/services
  - /etc/localtime
  - /etc/timezone
  - /etc/locale.alias
  - /etc/locale.conf
  - /etc/terminfo
  - /etc/inputrc
  - /etc/mime.types
  - /etc/os-release
  - /etc/debian_version
  - /etc/python3*

  # Where a VPN or a network manager may point that link while an agent runs.
  - /etc/resolv*.conf*
  - /run/**/*resolv*.conf
  - /mnt/wsl/resolv.conf

  # Trusted certificates and TLS settings, where Debian, Alpine and Red Hat keep them.
  - /etc/ssl/certs
  - /etc/ssl/cert.pem
  - /etc/ssl/openssl.cnf
  - /etc/gnutls/config
  - /etc/pki/ca-trust
  - /etc/pki/tls/cert.pem
  - /etc/pki/tls/certs
  - /etc/pki/tls/openssl.cnf
  - /etc/crypto-policies

  # Runtimes size their heaps and thread pools from these.
  - /proc/self
  - /proc/cpuinfo
  - /proc/meminfo
  - /proc/stat
  - /proc/loadavg
  - /proc/uptime
  - /proc/version
  - /proc/filesystems
  - /proc/sys/crypto/fips_enabled
  - /proc/sys/kernel/ngroups_max
  - /proc/sys/kernel/osrelease
  - /proc/sys/vm/overcommit_memory
  - /sys/devices/system
  - /sys/fs/cgroup
  - /sys/kernel/mm/transparent_hugepage

  - /dev/random
  - /dev/urandom

write:
  - /tmp
  - /var/tmp
  - /dev/shm
  - /dev/null
  - /dev/zero
  - /dev/full
  - /dev/tty
  - /dev/ptmx
  - /dev/pts
  - /dev/termination-log

  # The names of its own threads.
  - /proc/self/comm
  - /proc/self/task/*/comm

# libc and common tools try these by themselves, and do without them. A destination of the policy still allows one.
quiet:
  # These would look up names and users outside the agent.
  - unix:/var/run/nscd/socket
  - unix:/run/systemd/userdb
  - unix:/run/systemd/resolve/io.systemd.Resolve
  - unix:/var/lib/sss/pipes
  - unix:/var/run/samba/winbindd
  - unix:/var/run/winbindd
  - unix:/var/lib/samba/winbindd_privileged
  - unix:/var/run/avahi-daemon/socket

  # Logs.
  - unix:/dev/log
  - unix:/run/systemd/journal/dev-log
  - unix:/run/systemd/journal/socket
  - unix:/run/systemd/journal/stdout

  # The system bus and the service manager.
  - unix:/var/run/dbus/system_bus_socket
  - unix:/run/systemd/notify

  # PAM asks this about the account, and needs it only if it cannot read /etc/shadow itself.
  - /usr/sbin/unix_chkpwd

  # tmux and terminals would enter each window in the list of logins.
  - /usr/lib/*/utempter/utempter
  - /usr/libexec/utempter/utempter
