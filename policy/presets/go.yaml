# Go, from the system or from go.dev. It names no module proxy.
programs: [
  /usr/bin/go, /usr/bin/gofmt, "/usr/lib/go*", /usr/local/go, /usr/local/bin/go,

  # `go test` and `go run` start what they have built, from a directory with a random name or from the cache.
  "/tmp/go-build*", "${HOME}/.cache/go-build",
]

read:
  - ${HOME}/.config/go/env

write:
  - ${HOME}/.cache/go-build
  - ${HOME}/go/pkg

# Go looks for a C compiler, and reports its use only if told to.
quiet:
  - telemetry.go.dev
