name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: apt-get -qq update && apt-get -qq install ca-certificates
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  package:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: scripts/deps
      - run: make -j"$(nproc)" deb image
      - uses: actions/upload-artifact@v4
        with:
          name: agentmon
          path: |
            build/deb/agentmon_*.deb
            build/agentmon-image.tar
          if-no-files-found: error
