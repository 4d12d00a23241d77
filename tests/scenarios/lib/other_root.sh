# shellcheck shell=bash
# agentmon and its agents on another system's files: a mount namespace with another root, and the guest's kernel and network.

# shellcheck source=tests/scenarios/lib/site.sh
source "$CHECKOUT/tests/scenarios/lib/site.sh"
# shellcheck source=tests/scenarios/lib/routes.sh
source "$CHECKOUT/tests/scenarios/lib/routes.sh"

readonly BUSYBOX=/run/rig/busybox

# enter_root DIR: from here on `inside COMMAND...` and `agentmon` run there. The scenario's directory is shared.
enter_root() {
    ROOT=$(realpath "$1")
    forget_everything
    ensure_resolver
    ensure_site
    rm -rf /etc/agentmon
    mkdir -p "$STATE" /etc/agentmon "$ROOT"/{proc,sys,dev,run,srv,tmp,former,usr/local/bin,etc/agentmon,"$STATE"} "$HERE/bin"
    cp /etc/resolv.conf "$ROOT/etc"
    cp $BUSYBOX "$ROOT/usr/local/bin"
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --mount $BUSYBOX sh -ec '
        mount --bind "$1" "$1"
        for shared in /proc /sys /dev /run /srv /etc/agentmon "$2"; do mount --rbind "$shared" "$1$shared"; done
        cd "$1" && pivot_root . former && umount -l /former
        touch "$3/entered"
        exec sleep 1d' sh "$ROOT" "$STATE" "$HERE" &
    eventually test -e "$HERE/entered"
    # shellcheck disable=SC2016 # the scripts expand them
    {
        printf '#!/bin/sh\nPATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin exec nsenter --mount=/proc/%d/ns/mnt --wdns="$PWD" "$@"\n' $! >bin/inside
        printf '#!/bin/sh\nexec inside agentmon "$@"\n' >bin/agentmon
    }
    chmod +x bin/*
    PATH=$HERE/bin:$PATH
}

# in_agent STATUS SCRIPT [OPTION...]: leaves its output in OUT and ERR.
in_agent() {
    expect_exit "$1" run_agent coder leashed "${@:3}" -- /usr/local/bin/busybox sh -c "$2"
}

# busybox_policy LINE...
busybox_policy() {
    policy "practice: {use: [base], programs: [/usr/local/bin/busybox], read: [$HERE/open]}" "$@"
}

# A file, a program and a destination, each refused beside a twin that is allowed.
expect_enforcement() {
    mkdir open
    echo plain >open/file
    echo hush >closed
    cp $BUSYBOX open/true
    busybox_policy "leashed: {destinations: ['mirror.test:80']}"
    in_agent 0 "cat open/file && wget -qO- http://mirror.test/"
    expect_in "$OUT" plain "$MIRROR_HOST"
    expect_arrived tcp "$MIRROR_HOST" 80
    in_agent 1 "wget -qO- http://$STRANGER/"
    expect_in "$ERR" 'Operation not permitted' 'dropped leashed -> practice'
    expect_never_left tcp "$STRANGER" 80
    expect_alerts 1
    in_agent 1 'cat closed'
    expect_in "$ERR" 'Permission denied'
    inside open/true
    in_agent 126 open/true
    expect_in "$ERR" 'Permission denied'
    expect_exit 0 agentmon log verify
}

unpack_the_tarball() {
    inside tar -xzf - <"$(echo "$BUILT"/dist/agentmon-*.tar.gz)"
    mv agentmon-* unpacked
}
