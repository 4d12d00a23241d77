# Shells, and the tools that scripts take for granted. None is a network client, or changes the user.
programs: [
  # Shells.
  /usr/bin/sh, /usr/bin/bash, /usr/bin/dash,

  # Coreutils, which small Red Hat images have as one program.
  /usr/bin/coreutils, "/usr/bin/[", /usr/bin/arch, /usr/bin/b2sum, /usr/bin/base32, /usr/bin/base64,
  /usr/bin/basename, /usr/bin/cat, /usr/bin/chgrp, /usr/bin/chmod, /usr/bin/chown, /usr/bin/cksum, /usr/bin/comm,
  /usr/bin/cp, /usr/bin/csplit, /usr/bin/cut, /usr/bin/date, /usr/bin/dd, /usr/bin/df, /usr/bin/dir,
  /usr/bin/dircolors, /usr/bin/dirname, /usr/bin/du, /usr/bin/echo, /usr/bin/env, /usr/bin/expand, /usr/bin/expr,
  /usr/bin/false, /usr/bin/fmt, /usr/bin/fold, /usr/bin/groups, /usr/bin/head, /usr/bin/id, /usr/bin/install,
  /usr/bin/join, /usr/bin/ln, /usr/bin/logname, /usr/bin/ls, /usr/bin/md5sum, /usr/bin/mkdir, /usr/bin/mkfifo,
  /usr/bin/mktemp, /usr/bin/mv, /usr/bin/nice, /usr/bin/nl, /usr/bin/nohup, /usr/bin/nproc, /usr/bin/numfmt,
  /usr/bin/od, /usr/bin/paste, /usr/bin/pr, /usr/bin/printenv, /usr/bin/printf, /usr/bin/pwd, /usr/bin/readlink,
  /usr/bin/realpath, /usr/bin/rm, /usr/bin/rmdir, /usr/bin/seq, /usr/bin/sha1sum, /usr/bin/sha224sum,
  /usr/bin/sha256sum, /usr/bin/sha384sum, /usr/bin/sha512sum, /usr/bin/shuf, /usr/bin/sleep, /usr/bin/sort,
  /usr/bin/split, /usr/bin/stat, /usr/bin/stdbuf, /usr/bin/stty, /usr/bin/sum, /usr/bin/sync, /usr/bin/tac,
  /usr/bin/tail, /usr/bin/tee, /usr/bin/test, /usr/bin/timeout, /usr/bin/touch, /usr/bin/tr, /usr/bin/true,
  /usr/bin/truncate, /usr/bin/tsort, /usr/bin/tty, /usr/bin/uname, /usr/bin/unexpand, /usr/bin/uniq, /usr/bin/unlink,
  /usr/bin/wc, /usr/bin/whoami, /usr/bin/yes,

  # Searching, comparing and editing.
  /usr/bin/grep, /usr/bin/egrep, /usr/bin/fgrep, /usr/bin/rg, /usr/bin/sed, /usr/bin/awk, /usr/bin/gawk,
  /usr/bin/mawk, /usr/bin/find, /usr/bin/xargs, /usr/bin/diff, /usr/bin/diff3, /usr/bin/cmp, /usr/bin/patch,
  /usr/bin/file, /usr/bin/jq, /usr/bin/less, /usr/bin/more, /usr/bin/column, /usr/bin/hexdump, /usr/bin/xxd,
  /usr/bin/rev, /usr/bin/tree,

  # Archives.
  /usr/bin/tar, /usr/bin/gzip, /usr/bin/gunzip, /usr/bin/zcat, /usr/bin/bzip2, /usr/bin/bunzip2, /usr/bin/xz,
  /usr/bin/unxz, /usr/bin/zstd, /usr/bin/zip, /usr/bin/unzip,

  # Processes, the terminal and the machine.
  /usr/bin/ps, /usr/bin/pgrep, /usr/bin/kill, /usr/bin/free, /usr/bin/uptime, /usr/bin/time, /usr/bin/flock,
  /usr/bin/setsid, /usr/bin/getopt, /usr/bin/getconf, /usr/bin/hostname, /usr/bin/locale, /usr/bin/tput,
  /usr/bin/clear, /usr/bin/which, /usr/bin/which.debianutils, /usr/bin/run-parts, /usr/bin/findmnt,
]

read:
  # For ps. The guards still hide the environment, memory and files of processes outside the agent.
  - /proc

  # The system's start-up files. The user's own are left out, since they often export keys.
  - /etc/profile
  - /etc/profile.d
  - /etc/bash.bashrc
  - /etc/bashrc
  - /etc/magic
