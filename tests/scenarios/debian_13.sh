# shellcheck shell=bash
# only when named, by `make test-debian-13`
# On Debian 13's files: what its compilers made of a fresh clone, and the tarball beside a newer C library than its own.

# shellcheck source=tests/scenarios/lib/other_root.sh
source "$CHECKOUT/tests/scenarios/lib/other_root.sh"

before_each() {
    enter_root "$BUILT/debian-13/root"
    file_has "$ROOT/etc/os-release" 'VERSION_ID="13"'
    rm -f "$ROOT/usr/local/bin/agentmon"
}

scenario_a_fresh_clone_enforces() {
    install "$BUILT/debian-13/clone/build/agentmon" "$ROOT/usr/local/bin"
    expect_exit 0 agentmon doctor
    start_daemon
    expect_enforcement
}

scenario_the_tarball_enforces() {
    unpack_the_tarball
    inside unpacked/install
    inside getent group agentmon
    inside getent passwd agentmon-gateway
    start_daemon
    expect_enforcement
}
