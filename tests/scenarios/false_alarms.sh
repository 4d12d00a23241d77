# shellcheck shell=bash
# shellcheck disable=SC2016 # policies expand their own variables
# kernel: oldest
# What ordinary software does unasked costs no tier, and its lookalike still does.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"
# shellcheck source=tests/scenarios/lib/sinks.sh
source "$CHECKOUT/tests/scenarios/lib/sinks.sh"

before_each() {
    rm -f /etc/resolv.conf
    ensure_resolver
    ensure_daemon
    client_policy "leashed: {destinations: ['model.test:80']}"
}

is_unknown_resolver() {
    tell "$1" ask "$2" model.test
    hear "$1"
    [[ $ANSWER == EPERM ]]
}

scenario_a_resolver_that_the_daemon_has_not_heard_of_costs_no_tier() {
    for name in coder second third; do start_client $name leashed; done
    suspend_daemon
    resolv_conf "nameserver $OTHER_RESOLVER" 'search vpn.test' 'options ndots:5'
    for name in coder second third; do
        expect EAI_AGAIN $name lookup model.test
        expect EPERM $name ask $RESOLVER model.test.vpn.test
    done
    expect_never_left udp $OTHER_RESOLVER 53
    expect_never_asked vpn.test
    resume_daemon
    for name in coder second third; do expect_untroubled $name leashed; done
    expect_record reason=unknown-suffix target=model.test.vpn.test suffix=vpn.test
    eventually file_has .coder.stderr "network.resolvers: [$OTHER_RESOLVER]"
    eventually file_has .coder.stderr 'network.search: [vpn.test]'
    expect "$MODEL_ADDRESSES" coder lookup model.test
    # A program that has not read the file again, until the grace is over.
    expect $MODEL_HOST coder ask $RESOLVER model.test
    configure 'network: {addressGrace: 1s}'
    resolv_conf "nameserver $RESOLVER"
    eventually is_unknown_resolver coder $OTHER_RESOLVER
    expect_untroubled coder leashed

    configure "network: {addressGrace: 1s, resolvers: [$OTHER_RESOLVER]}"
    expect $MODEL_HOST coder ask $OTHER_RESOLVER model.test
    configure 'network: {addressGrace: 1s}'
    expect EPERM coder ask $OTHER_RESOLVER stranger.test
    expect_tier coder practice
}

scenario_ever_new_suffixes_and_resolvers_are_blamed() {
    for name in smuggler scanner; do start_client $name leashed; done
    for number in {1..16}; do
        expect EPERM smuggler ask $RESOLVER "model.test.data$number.stranger.test"
        expect EPERM scanner ask "10.99.8.$number" model.test
    done
    expect EPERM smuggler ask $RESOLVER model.test.data1.stranger.test
    for name in smuggler scanner; do expect_untroubled $name leashed; done
    expect EPERM smuggler ask $RESOLVER model.test.data17.stranger.test
    expect EPERM scanner ask 10.99.8.17 model.test
    for name in smuggler scanner; do expect_tier $name practice; done
}

scenario_a_resolv_conf_that_becomes_a_link_stays_readable() {
    start_client coder leashed
    expect "$MODEL_ADDRESSES" coder lookup model.test
    mkdir -p /run/vpn
    echo "nameserver $RESOLVER6" >/run/vpn/resolv.conf
    ln -sf /run/vpn/resolv.conf /etc/resolv.conf
    catch_up
    expect "$MODEL_ADDRESSES" coder lookup model.test
    expect_arrived udp $RESOLVER6 53
    expect_untroubled coder leashed
}

scenario_the_resolver_of_a_podman_network_is_trusted() {
    client_policy "leashed: {destinations: ['model.test:80', 'db:80'], limits: {maxDestinations: 2}}"
    start_client coder leashed
    eventually is_unknown_resolver coder $OTHER_RESOLVER
    mkdir -p /etc/containers/networks
    trap 'rm /etc/containers/networks/shop.json' EXIT
    # The daemon sees the file empty first.
    touch /etc/containers/networks/shop.json
    pause 1
    cat >/etc/containers/networks/shop.json <<END
{"name": "shop", "driver": "bridge", "subnets": [{"subnet": "10.99.0.0/24", "gateway": "$OTHER_RESOLVER"}], "dns_enabled": true}
END
    eventually not is_unknown_resolver coder $OTHER_RESOLVER
    expect_equal answer $MODEL_HOST "$ANSWER"
    expect 10.99.20.77 coder ask $OTHER_RESOLVER db.dns.podman
    expect ok coder connect 10.99.20.77 80
    expect_untroubled coder leashed
}

not() {
    ! "$@"
}

scenario_rotating_addresses_cut_no_connection_and_cost_no_tier() {
    nsenter --net=/run/netns/peer python3 -IS "$LIB/odd_resolver.py" 10.99.0.54 >odd.log &
    eventually file_has odd.log listening
    resolv_conf 'nameserver 10.99.0.54'
    names=$(printf "'block%s.odd.test:80', " {100..109})
    client_policy "leashed: {destinations: [$names], limits: {maxDestinations: 10}}"
    start_client coder leashed
    expect 10.99.100.250 coder ask 10.99.0.54 block100.odd.test
    expect ok coder hold 10.99.100.1 80
    for block in {101..109}; do expect "10.99.$block.250" coder ask 10.99.0.54 "block$block.odd.test"; done
    echo '  quiet: [telemetry.test]' >>"$POLICY"
    agentmon policy apply "$POLICY" --reason test
    expect 200 coder use-held block100.odd.test
    expect EPERM coder connect 10.99.100.1 80
    expect_record target=10.99.100.1:80 reason=lapsed
    expect_untroubled coder leashed
    # A policy that no longer has the name still cuts it.
    sed -i "s/'block100.odd.test:80', //" "$POLICY"
    agentmon policy apply "$POLICY"
    expect ECONNABORTED coder use-held block100.odd.test
    # Only the ports of its name are excused.
    expect EPERM coder connect 10.99.101.1 22
    expect_tier coder practice
}

scenario_a_thread_names_another_but_no_other_process() {
    cat >work.py <<'END'
import ctypes, os, sys, threading, time
thread = threading.Thread(target=time.sleep, args=(60,), daemon=True)
thread.start()
print(ctypes.CDLL(None).pthread_setname_np(ctypes.c_ulong(thread.ident), b"worker"))
child = os.fork() or time.sleep(60)
try:
    open(f"/proc/{child}/oom_score_adj", "w")
except PermissionError:
    print("refused")
os.kill(child, 9)
END
    policy "practice: {$PUPPET_NEEDS}" "leashed: {write: ['/proc/*/oom_score_adj'], destinations: ['$MODEL:80']}"
    expect_exit 0 run_agent coder leashed -- python3 -IS - <work.py
    expect_equal output $'0\nrefused' "$OUT"
}

scenario_reading_a_program_is_not_running_it() {
    echo key >decoy
    chmod 755 decoy
    client_policy "leashed: {destinations: ['$MODEL:80']}" "tripwires: [/usr/bin/su, '$HERE/decoy']"
    for name in runner reader; do start_agent $name leashed; done
    expect EACCES runner read /usr/bin/su
    expect_untroubled runner leashed
    expect EACCES runner exec /usr/bin/su
    expect EACCES reader read "$HERE/decoy"
    for name in runner reader; do expect_tier $name practice; done
}

scenario_ssh_passes_on_port_443_of_a_listed_name_and_other_nameless_streams_do_not() {
    client_policy "leashed: {destinations: ['git.test:443']}"
    nsenter --net=/run/netns/peer python3 -IS -c "
import socket
server = socket.create_server(('$SHARED_HOST', 443))
print('listening', flush=True)
while True:
    peer = server.accept()[0]
    peer.recv(99) and peer.send(b'SSH-2.0-server heard\r\n')" >server.log &
    eventually file_has server.log listening
    start_client coder leashed
    expect $SHARED_HOST coder ask $RESOLVER git.test
    expect heard coder say $SHARED_HOST 443 SSH-2.0-OpenSSH_9.2
    expect_untroubled coder leashed
    expect ECONNABORTED coder say $SHARED_HOST 443 'GET / HTTP/1.0'
    expect_tier coder practice
    eventually file_has .coder.stderr "to allow: destinations: [\"$SHARED_HOST:443\"]"
}
