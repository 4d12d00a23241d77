# Rust and Cargo, from the system, rustup or the official image. It names no registry.

# rustc links with cc, and build scripts compile C. Cargo stops if it cannot read git's configuration.
use: [git, c-build]

programs: [
  "/usr/bin/cargo*", "/usr/bin/rust*", /usr/bin/clippy-driver, /usr/lib/rustlib, "/usr/lib/rust-*",
  "${HOME}/.cargo/bin", "${HOME}/.rustup/toolchains", /usr/local/cargo/bin, /usr/local/rustup/toolchains,

  # Build scripts, macros and tests.
  "${WORKDIR}/**/target", "/tmp/rustdoctest*",
]

# Not the user's config.toml or credentials.toml, which can hold a token.
read:
  - ${HOME}/.cargo/bin
  - ${HOME}/.rustup

write:
  - ${HOME}/.cargo/registry
  - ${HOME}/.cargo/git
  - ${HOME}/.cargo/.package-cache
  - ${HOME}/.cargo/.package-cache-mutate
