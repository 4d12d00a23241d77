# shellcheck shell=bash
# only when named, by `make test-packages`
# The tarball on a system that has a static busybox and nothing else: no C library, no loader, no systemd.

# shellcheck source=tests/scenarios/lib/other_root.sh
source "$CHECKOUT/tests/scenarios/lib/other_root.sh"

before_each() {
    local root=/mnt/$WORKSPACE
    mkdir -p "$root"/{bin,etc}
    cp $BUSYBOX "$root/bin"
    chroot "$root" /bin/busybox --install -s /bin
    printf '%s\n' root:x:0:0::/:/bin/sh ann:x:1000:1000::/:/bin/sh >"$root/etc/passwd"
    printf '%s\n' root:x:0: ann:x:1000: staff:x:50:ann >"$root/etc/group"
    enter_root "$root"
    unpack_the_tarball
}

files_of_the_root() {
    find "$ROOT" ! -type d | sort
}

scenario_it_enforces_and_leaves_nothing() {
    local before
    before=$(files_of_the_root)
    expect_exit 0 inside unpacked/install
    expect_in "$OUT" 'Have your init system run: /usr/local/bin/agentmon daemon'
    expect_exit 0 agentmon doctor
    start_daemon
    expect_enforcement

    expect_exit 1 inside /usr/local/lib/agentmon/uninstall
    expect_exit 0 agentmon status
    stop_daemon
    expect_exit 0 inside /usr/local/lib/agentmon/uninstall
    [[ ! -e $PINS ]]
    expect_equal 'the files' "$before" "$(files_of_the_root)"
}

# trust_only BUNDLE: where the system keeps its authorities.
trust_only() {
    rm -rf "$ROOT"/etc/{ssl,pki}
    install -D -m 644 "$CERTIFICATE" "$ROOT$1"
}

scenario_routes_and_alerts_trust_the_authorities_of_each_distribution() {
    local bundle
    inside unpacked/install
    start_daemon
    configure "alerts: {webhooks: [{url: 'https://wiki.test/'}]}"
    busybox_policy "leashed: {routes: [{name: wiki, upstream: 'https://wiki.test', allow: ['GET /']}]}"
    # shellcheck disable=SC2016 # the agent's shell expands it
    local fetch='wget -qO- "$AGENTMON_GATEWAY/wiki/"'
    in_agent 1 "$fetch"
    expect_in "$ERR" 502
    expect_exit 1 agentmon alerts --test
    for bundle in /etc/ssl/{certs/ca-certificates.crt,ca-bundle.pem,cert.pem} \
        /etc/pki/{ca-trust/extracted/pem/tls-ca-bundle.pem,tls/certs/ca-bundle.crt}; do
        trust_only "$bundle"
        in_agent 0 "$fetch"
        expect_equal "the reply with $bundle" wiki.test "$OUT"
        expect_exit 0 agentmon alerts --test
    done
}

scenario_it_finds_accounts_and_keeps_its_libraries_to_itself() {
    inside unpacked/install
    # SUSE's default, and a module that is not there.
    printf '%s\n' 'passwd: sss compat' 'group: sss compat' >"$ROOT/etc/nsswitch.conf"
    start_daemon
    busybox_policy "leashed: {destinations: ['$MODEL:80']}"
    in_agent 0 'id; env' --user ann
    expect_in "$OUT" 'uid=1000(ann)' '50(staff)'
    expect_not_in "$OUT" LD_

    mkdir foreign
    echo broken | tee foreign/lib{c.so.6,elf.so.1} >/dev/null
    expect_exit 0 inside env "LD_LIBRARY_PATH=$HERE/foreign" agentmon status
}

scenario_a_user_installs_it_in_a_directory_of_their_own() {
    install -d -o 1000 home
    expect_exit 1 inside su ann -c unpacked/install
    expect_in "$ERR" 'run this as root, or set PREFIX'
    expect_complaint 1 'absolute path' inside env PREFIX=home unpacked/install
    expect_complaint 1 'absolute path' inside env 'PREFIX=/a b' unpacked/install
    expect_complaint 1 'was not installed' inside unpacked/lib/agentmon/uninstall

    inside su ann -c "PREFIX=$HERE/home unpacked/install"
    rm -r unpacked
    expect_exit 0 inside su ann -c 'home/bin/kubectl-agentmon policy init'
    expect_in "$OUT" practice:
    [[ -s home/share/man/man1/agentmon-run.1 && -s home/share/doc/agentmon/CHANGELOG.md ]]
    file_has home/share/licenses/agentmon/libraries/README glibc
    file_has home/share/licenses/agentmon/libraries/libc6 'GNU Lesser General Public'
    inside su ann -c home/lib/agentmon/uninstall
    expect_equal 'what is left' '' "$(find home ! -type d)"
}
