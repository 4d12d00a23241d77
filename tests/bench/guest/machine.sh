# shellcheck shell=bash
# Prepares the throwaway machine: two roots, a peer, cgroups, and the same rules for AppArmor and for agentmon.

readonly SCRATCH=/run/bench CGROUPS=/sys/fs/cgroup RESOLVER=10.99.0.53
readonly HUGE_PAGE_COLLECTOR=/sys/kernel/mm/transparent_hugepage/khugepaged
# Its path is in each record, so the figures would otherwise depend on where the checkout lies.
readonly WORKER=/usr/bin/bench-work
# Agents and the bystander lie equally deep, so that no lookup is spared.
readonly DAEMON=$CGROUPS/services/agentmon BYSTANDER=$CGROUPS/services/bystander AGENTS=$CGROUPS/agents

# /work is a mount of its own in both, as a volume is.
make_roots() {
    local part
    for part in '' /work; do
        mkdir -p "$SCRATCH/tmpfs$part"
        mount -t tmpfs bench "$SCRATCH/tmpfs$part"
    done
    if selected real; then tar -C $SCRATCH/tmpfs -xf "$PROGRAMS/root.tar"; else
        tar -C $SCRATCH/tmpfs -xf "$PROGRAMS/root.tar" --exclude repository --exclude gcc --exclude 'python*'
    fi
    mknod -m 666 $SCRATCH/tmpfs/dev/null c 1 3
    mknod -m 666 $SCRATCH/tmpfs/dev/urandom c 1 9
    echo "nameserver $RESOLVER" | tee /etc/resolv.conf >$SCRATCH/tmpfs/etc/resolv.conf
    for part in '' /work; do
        mkdir -p "$SCRATCH/overlayfs$part" "$SCRATCH/layers$part"/{upper,scratch}
        mount -t overlay -o "lowerdir=$SCRATCH/tmpfs$part,upperdir=$SCRATCH/layers$part/upper,workdir=$SCRATCH/layers$part/scratch" \
            bench "$SCRATCH/overlayfs$part"
    done
}

start_peer() {
    ip -batch - <<END
netns add bench
link add bench type veth peer name inside netns bench
address add 10.98.0.1/24 dev bench
link set bench up
route add 10.99.0.0/16 via 10.98.0.2
END
    ip -netns bench -batch - <<END
address add 10.98.0.2/24 dev inside
link set inside up
link set lo up
address add $RESOLVER dev lo
route add local 10.99.0.0/16 dev lo
END
    nsenter --net=/run/netns/bench "$PROGRAMS/peer" >&2
    nsenter --net=/run/netns/bench dnsmasq --conf-file=/dev/null --no-resolv --no-hosts --pid-file --bind-interfaces \
        --listen-address=$RESOLVER --address=/bench.test/10.99.0.1 --address=/bench.test/fd99::1
}

profile() {
    cat <<'END'
profile bench {
    /usr/** rmix,
    /etc/** r,
    /{dev,tmp,work/project}/{,**} rwlk,
    network inet,
    network inet6,
    network netlink,
    unix,
    signal,
}
END
}

# policy NAME [MORE-PATHS [MORE-DESTINATIONS]]: ten rules, and caps that are counted but never reached.
policy() {
    cat >"$SCRATCH/$1.yaml" <<END
metadata: {name: $1}
spec:
  practice:
    programs: [/usr/bin, /usr/lib/gcc]
    read: [/usr, /etc, ${2-}]
    write: [/dev, /tmp, /work/project]
  live:
    destinations: ['10.99.0.0/16:80-81', '*.bench.test:443', ${3-}]
    limits: {connectsPerMinute: 1000000000, execsPerMinute: 1000000000, sendPerMinute: 1Ti}
  quiet: ['unix:/var/run/nscd/socket']
END
}

prepare_machine() {
    mkdir -p $SCRATCH $DAEMON $BYSTANDER $AGENTS
    echo +memory | tee $CGROUPS/{.,services,agents}/cgroup.subtree_control >/dev/null
    # It wakes every ten seconds, and its millions of instructions would fall on whichever row is running.
    [[ ! -d $HUGE_PAGE_COLLECTOR ]] || echo 86400000 >$HUGE_PAGE_COLLECTOR/scan_sleep_millisecs
    install "$PROGRAMS/work" $WORKER
    make_roots
    start_peer
    profile | "$APPARMOR_PARSER" --quiet --config-file /dev/null --skip-cache --replace
}
