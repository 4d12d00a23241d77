# Python 3 and pip, from the system or from an official image. It names no package index.
programs: [
  /usr/bin/python, /usr/local/bin/python, "/usr/bin/python3*", "/usr/local/bin/python3*", /usr/bin/pip,
  /usr/local/bin/pip, "/usr/bin/pip3*", "/usr/local/bin/pip3*",
  "/usr/libexec/platform-python*",

  # The test runner, as distributions and pip install it.
  "/usr/bin/pytest*", /usr/local/bin/pytest,

  # The standard library asks these about the machine, and scripts begin with env.
  /usr/bin/env, /usr/bin/uname, /sbin/ldconfig, /sbin/ldconfig.real,

  # uv asks the loader for the C library's version, and so does pip on Alpine. It starts only programs that are listed.
  /lib64/ld-linux-x86-64.so.2, /lib/ld-linux-aarch64.so.1, "/lib/ld-musl-*",
]

read:
  - /etc/pip.conf
  - /etc/xdg/pip
  - /etc/alpine-release
  - /etc/redhat-release
  - ${HOME}/.local/lib/python3*

write:
  - ${HOME}/.cache/pip

# pip runs these only to describe the machine to the index.
quiet:
  - /usr/bin/lsb_release
  - /usr/bin/rustc
  - /usr/local/cargo/bin/rustc
  - ${HOME}/.cargo/bin/rustc
