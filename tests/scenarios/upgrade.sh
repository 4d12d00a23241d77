# shellcheck shell=bash
# kernel: oldest
# Another release takes over. tests/soak/reshape makes its stand-in, whose maps have other layouts.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

# Leaves the number of attached programs in LINKS.
count_links() {
    LINKS=$(bpftool link show | grep -c '^[0-9]')
}

has_links() {
    count_links
    SEEN=$LINKS
    ((LINKS == $1))
}

# Leaves the directory of today's pins in CURRENT.
find_pins() {
    local layouts=("$PINS"/v*)
    expect_equal 'pinned layouts' 1 ${#layouts[@]}
    CURRENT=${layouts[0]}
}

# kernel: matrix
scenario_a_release_that_fails_to_load_leaves_the_old_programs() {
    local before
    usual_policy
    start_agent coder live
    stop_daemon
    before=$(find "$PINS" -printf '%i %p\n')
    # Enough descriptors for the maps, but not for the programs.
    expect_exit 1 prlimit --nofile=64 "$BUILT/programs/agentmon-reshaped" daemon
    expect_in "$ERR" "does not take agentmon's BPF programs"
    expect_equal pins "$before" "$(find "$PINS" -printf '%i %p\n')"
    expect_reach coder live
    trip coder
    expect EACCES coder read /etc/shadow
    start_daemon
    expect_tier coder live
}

scenario_a_newer_layout_is_refused_and_left_in_force() {
    usual_policy
    start_agent coder live
    stop_daemon
    find_pins
    mv "$CURRENT" "$PINS/v999"
    trap 'mv "$PINS/v999" "$CURRENT"' EXIT
    expect_complaint 1 newer timeout 100 agentmon daemon
    [[ ! -e $CURRENT ]]
    expect_reach coder live
    trip coder
}

# Agents that keep trying until the file `upgraded` appears.
start_restless_agents() {
    start_agent fell-before leashed
    start_agent fell-during leashed
    start_agent caller live
    start_agent reader live
    trip fell-before
    stop_daemon
    expect EACCES fell-during exec /usr/bin/uname
    tell caller repeat-until upgraded connect "$STRANGER2" 80
    tell reader repeat-until upgraded read /etc/shadow
    tell fell-during repeat-until upgraded connect "$MODEL" 80
}

check_restless_agents() {
    touch upgraded
    hear caller && expect_equal 'connects during the upgrade' EPERM "$ANSWER"
    hear reader && expect_equal 'reads during the upgrade' EACCES "$ANSWER"
    hear fell-during && expect_equal 'connects of a dropped agent during the upgrade' EPERM "$ANSWER"
    expect_never_left tcp "$STRANGER2" 80
    expect_reach fell-before practice
    expect_reach caller live
    expect_count 2 status tier=practice granted=leashed
    expect_count 1 log type=tier agent=fell-during
    expect_exit 0 agentmon promote "$WORKSPACE/fell-during" --reason reviewed
    expect_reach fell-during leashed
}

start_connected_agent() {
    start_remote far
    start_agent coder live
    expect ok coder exec /usr/bin/getent ahostsv4 model.test
    link_up coder far by-name "$MODEL_HOST:9000"
    link_up coder far idle "$MIRROR:9000"
}

check_connected_agent() {
    expect_carries by-name coder far
    expect ok coder connect "$MODEL_HOST" 80
    expect EPERM caller connect "$MODEL_HOST" 80
    # A connection that the new programs did not know would be judged, and recorded, again.
    expect_decisions 1 agent=coder "target=$MODEL_HOST:9000"
    # This one has had no packet since, and yet the daemon knows what it needs.
    agentmon demote "$WORKSPACE/coder"
    expect ECONNABORTED coder receive idle
}

# While both sets of LSM programs are attached, as after a kill in mid-upgrade.
check_overlap() {
    expect ok coder repeat 3 exec /usr/bin/true
    expect EACCES coder exec /usr/bin/uname
    expect_decisions 3 agent=coder action=exec target=/usr/bin/true
    expect_decisions 1 agent=coder action=exec target=/usr/bin/uname
}

scenario_changed_layouts_are_converted_with_no_gap_and_nothing_lost() {
    local links
    ensure_resolver
    policy "leashed: {destinations: ['$MODEL:80']}" "quiet: ['$STRANGER2:80']" \
        "live: {destinations: ['$MIRROR:80', '$MIRROR:9000', 'model.test:80', 'model.test:9000']," \
        "  programs: [/usr/bin/getent, /usr/bin/true]}"
    start_connected_agent
    start_restless_agents
    count_links && links=$LINKS
    find_pins
    # A second pin keeps the old program for execs attached for as long as this scenario likes.
    trap 'rm -f /sys/fs/bpf/kept' EXIT
    bpftool link pin pinned "$CURRENT"/links-*/exec_check /sys/fs/bpf/kept
    mv "$CURRENT" "$PINS/v0"
    start_reshaped_daemon
    [[ -d $CURRENT && ! -e $PINS/v0 ]]
    expect_in "$(<"$DAEMON_LOG")" 'the map '{settings,rules,histories,traffics,addresses,sockets,hellos,dialogues},
    check_restless_agents
    eventually has_links $((links + 1))
    check_overlap
    rm /sys/fs/bpf/kept
    eventually has_links "$links"
    check_connected_agent
    expect_exit 0 agentmon log verify
}
