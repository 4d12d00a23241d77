# Go, from the system or from go.dev. It names no module proxy.

# Go asks git for the revision that it builds, and compiles parts of its own library with the C compiler.
use: [git, c-build]

programs: [
  /usr/bin/go, /usr/bin/gofmt, "/usr/lib/go*", /usr/local/go, /usr/local/bin/go,

  # `go test` and `go run` start what they have built, from a directory with a random name or from the cache.
  "/tmp/go-build*", "${HOME}/.cache/go-build",
]

write:
  - ${HOME}/.cache/go-build
  - ${HOME}/go/pkg

# Go reports its use there, if the user has turned that on.
quiet:
  - telemetry.go.dev
