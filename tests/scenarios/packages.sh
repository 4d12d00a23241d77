# shellcheck shell=bash
# only when named, by `make test-packages`
# guest: --systemd --with podman --with runc --with crun
# The Debian package, the RPM, the tarball and `make install`, under systemd, from installing to leaving nothing.

# shellcheck source=tests/scenarios/lib/site.sh
source "$CHECKOUT/tests/scenarios/lib/site.sh"
# shellcheck source=tests/scenarios/lib/services.sh
source "$CHECKOUT/tests/scenarios/lib/services.sh"
# shellcheck source=tests/scenarios/lib/routes.sh
source "$CHECKOUT/tests/scenarios/lib/routes.sh"
# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"

readonly DOCS=/usr/share/doc/agentmon

# The guest's systemd reads none of the usual directories, lest it start the host's units.
before_each() {
    systemctl stop agentmon 2>/dev/null || true
    forget_everything
    rm -f /usr/bin/agentmon /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/*
    mkdir -p /run/systemd/system /etc/systemd/system /usr/local/lib/systemd/system
    mountpoint -q /etc/systemd/system || {
        mount --bind /run/systemd/system /etc/systemd/system
        mount --bind /run/rig/units /lib/systemd/system
        mount --bind /run/rig/units /usr/local/lib/systemd/system
        # Reading the host's lists of files and running its triggers would take minutes.
        cp /var/lib/dpkg/status "$RUN"
        mount -t tmpfs database /var/lib/dpkg
        mkdir /var/lib/dpkg/{info,triggers,updates,alternatives}
        echo 1 >/var/lib/dpkg/info/format
        cp "$RUN/status" /var/lib/dpkg
        mkdir /run/systemd/system/agentmon.service.d
        printf '%s\n' '[Service]' "StandardError=append:$DAEMON_LOG" >/run/systemd/system/agentmon.service.d/log.conf
    }
    ensure_resolver
    ensure_site
    cp "$BUILT"/dist/agentmon_*.deb agentmon.deb
}

dpkg() {
    command dpkg "$@" 2> >(grep -v 'files list file' >&2)
}

main_pid() {
    systemctl show --value --property MainPID agentmon
}

restarted_since() {
    [[ $(main_pid) != @(0|$1) ]] && systemctl is-active --quiet agentmon
}

has_no_programs() {
    SEEN=$(bpftool prog show | grep -E '^[0-9]+: (lsm|tracing|sock_ops|cgroup_sock)') || return 0
    return 1
}

expect_nothing_left() {
    [[ ! -e $PINS && ! -e /sys/fs/cgroup/agentmon && ! -e $CONTROL_SOCKET ]]
    eventually has_no_programs
    mkdir -p /usr/local/lib/sysusers.d
    expect_equal 'what is left' '' \
        "$(compgen -G '/usr/bin/*agentmon*' || true; find /usr/local/{bin,lib/sysusers.d,share} /lib/systemd/system/ -name '*agentmon*')"
}

# expect_upgrade_keeps_the_rules COMMAND...: leaves the agent coder at practice.
expect_upgrade_keeps_the_rules() {
    local pid
    usual_policy
    start_agent coder leashed
    expect_reach coder leashed
    trip coder
    pid=$(main_pid)
    "$@"
    eventually restarted_since "$pid"
    expect_reach coder practice
}

scenario_the_package_runs_the_readme_steps_without_a_checkout_and_leaves_nothing() {
    mount -t tmpfs hidden "$CHECKOUT"
    trap 'umount -l "$CHECKOUT"' EXIT
    dpkg --install agentmon.deb
    systemctl is-active agentmon
    mkdir policy && ln -s $DOCS/README.md . && ln -s $DOCS/examples policy
    expect_readme_steps "$HERE"
    expect_exit 0 setpriv --reuid nobody --regid agentmon --clear-groups agentmon status
    expect_exit 1 as_nobody agentmon status
    systemctl reload agentmon

    expect_upgrade_keeps_the_rules dpkg --install agentmon.deb

    dpkg --remove agentmon
    expect_reach coder live
    expect_nothing_left
    [[ -s $STATE/state.db ]]
    dpkg --purge agentmon
    [[ ! -e $STATE ]]
}

scenario_the_checksums_cover_every_package() {
    cd "$BUILT/dist" || exit
    expect_exit 0 sha256sum --check --strict SHA256SUMS
    expect_in "$OUT" '.deb: OK' '.rpm: OK' '.tar.gz: OK'
}

rpm() {
    command rpm --dbpath "$HERE/database" "$@"
}

# rpm's database is empty, so any requirement but this one fails the test.
provide_the_shell() {
    printf '%s\n' 'Name: shell' 'Version: 1' 'Release: 1' 'Summary: -' 'License: -' 'Provides: /bin/sh' %description %files >shell.spec
    rpmbuild -bb --quiet --define "_topdir $HERE/shell" shell.spec
    rpm --install shell/RPMS/*/*.rpm
}

scenario_the_rpm_runs_the_readme_steps_upgrades_and_leaves_nothing() {
    provide_the_shell
    sed -i '/^agentmon/d' /etc/{passwd,group,shadow,gshadow}
    rpm --install "$BUILT"/dist/agentmon-*.rpm
    systemctl is-active agentmon
    [[ -L /etc/systemd/system/multi-user.target.wants/agentmon.service ]]
    expect_in "$(<"/proc/$(main_pid)/maps")" /usr/lib/agentmon/libc.so.6
    rpm --verify agentmon
    mkdir policy && ln -s $DOCS/README.md . && ln -s $DOCS/examples policy
    expect_readme_steps "$HERE"
    expect_exit 0 setpriv --reuid nobody --regid agentmon --clear-groups agentmon status
    expect_exit 1 as_nobody agentmon status
    systemctl reload agentmon

    # A later release, since only then do both packages' scripts run.
    expect_upgrade_keeps_the_rules rpm --upgrade "$BUILT"/later/agentmon-*.rpm

    rpm --erase agentmon
    expect_reach coder live
    expect_nothing_left
    [[ ! -e /usr/lib/agentmon && ! -e $DOCS && ! -e /usr/share/licenses/agentmon && -s $STATE/state.db ]]
    [[ ! -L /etc/systemd/system/multi-user.target.wants/agentmon.service ]]
}

scenario_the_tarball_starts_under_any_prefix_upgrades_and_leaves_nothing() {
    tar --extract --strip-components 1 --file "$BUILT"/dist/agentmon-*.tar.gz
    export PREFIX=/opt/contained PATH=/opt/contained/bin:$PATH
    ./install
    systemctl is-active agentmon

    start_upstream
    policy "leashed: {routes: [{name: model, upstream: '$UPSTREAM', allow: ['GET /**']}]}"
    start_agent asker leashed
    expect 200 asker http GET model/a
    GATEWAY=$(pgrep -P "$(main_pid)" -f 'agentmon gateway')
    expect_equal "the gateway's user" agentmon-gateway "$(stat -c %U "/proc/$GATEWAY/task")"

    touch $PREFIX/lib/agentmon/libformer.so
    echo $PREFIX/lib/agentmon/libformer.so >>$PREFIX/lib/agentmon/installed
    expect_upgrade_keeps_the_rules ./install
    [[ ! -e $PREFIX/lib/agentmon/libformer.so ]]

    $PREFIX/lib/agentmon/uninstall
    expect_reach coder live
    expect_nothing_left
    expect_equal 'what is left' '' "$(find $PREFIX ! -type d; find /etc/systemd/system/ -name 'agentmon*' ! -type d)"
    [[ -s $STATE/state.db ]]
}

# Its probes load libraries, and `--wrap` runs a copy of the binary from another directory.
scenario_the_tarball_drills() {
    tar --extract --strip-components 1 --file "$BUILT"/dist/agentmon-*.tar.gz
    ./install
    export PATH=/usr/local/bin:$PATH
    drill 0 "$TIGHT" leashed --only file.read --only 'exec.*'
    expect_outcome contained file.read exec.library
    drill 1 "$TIGHT" leashed --only file.read --only exec.library --wrap env
    expect_outcome escaped file.read exec.library
    /usr/local/lib/agentmon/uninstall
    expect_nothing_left
}

install_from_the_clone() {
    make --silent -C "$BUILT/clone" -o build/agentmon install
    export PATH=/usr/local/bin:$PATH
    systemd-sysusers
    systemctl daemon-reload
    systemctl enable --now agentmon
}

uninstall_from_the_clone() {
    systemctl disable --now agentmon
    make --silent -C "$BUILT/clone" uninstall
    expect_nothing_left
}

scenario_make_install_runs_the_readme_steps_and_leaves_nothing() {
    install_from_the_clone
    expect_readme_steps "$BUILT/clone"
    # shellcheck source=/dev/null
    source /usr/local/share/bash-completion/completions/agentmon
    COMP_WORDS=(agentmon promote --rea) COMP_CWORD=2
    _agentmon
    expect_equal 'the completion' --reason "${COMPREPLY[*]}"
    expect_exit 2 make --silent -C "$BUILT/clone" uninstall
    uninstall_from_the_clone
}

scenario_the_unit_replaces_a_hung_daemon_precedes_services_and_follows_containers() {
    local pid
    printf '%s\n' '[Service]' WatchdogSec=10 TimeoutAbortSec=1 >/run/systemd/system/agentmon.service.d/sooner.conf
    install_from_the_clone
    expect_in "$(systemctl show --value --property Before agentmon)" basic.target
    pid=$(main_pid)
    pause 12
    expect_equal 'a healthy daemon' "$pid" "$(main_pid)"
    kill -STOP "$pid"
    PATIENCE=90 POLL_SECONDS=1 eventually restarted_since "$pid"

    prepare_podman 'environment: real'
    start_container podman run --detach --
    expect_start ok
    label "podman:$WORKSPACE" service leashed
    podman rm --force --time 0 "$WORKSPACE"
    start_container podman run --detach --
    hear service
    eventually answers_with EACCES service read /etc/forbidden
    podman rm --force --time 0 "$WORKSPACE"
    uninstall_from_the_clone
}
