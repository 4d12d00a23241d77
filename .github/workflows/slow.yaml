# Every suite that is too slow for each push: see docs/testing.md.
name: Slow suites
on:
  schedule:
    - cron: "23 2 * * 1,4"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  suite:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target:
          - test-matrix KERNELS=6.1
          - test-matrix KERNELS=6.12
          - test-matrix KERNELS=6.18
          - test-matrix KERNELS=newest
          - test-matrix KERNELS=6.12-no-lsm
          - test-slow
          - test-sanitized
          - test-drill
          - test-docker
          - test-sdks
          - test-tools
          - test-power
          - soak
          - test-kube
          - test-packages
          - test-debian-13
          - test-release
          - fuzz FUZZ_SECONDS=300
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # test-debian-13 mounts, in a namespace of its own. BPF is loaded only in guests.
      options: --init ${{ matrix.target == 'test-debian-13' && '--cap-add SYS_ADMIN --security-opt apparmor=unconfined' || '' }}
    timeout-minutes: 240
    steps:
      # Without git the checkout would be no repository, and some suites clone it.
      - run: apt-get -qq update && apt-get -qq install ca-certificates git bzip2
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: scripts/deps
      - run: make ${{ matrix.target }}
