# shellcheck shell=bash
# kernel: oldest
# Learning is a loosening: a person grants it, for a time, and what the policy refuses by name stays refused.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

scenario_unlisted_actions_pass_and_are_recorded() {
    echo text >notes
    policy
    start_agent plain practice
    start_agent coder practice --learn 10m
    expect EPERM plain connect "$STRANGER2" 80
    expect EACCES plain exec /usr/bin/true
    expect EACCES plain read "$HERE/notes"
    expect ok coder connect "$STRANGER" 80
    expect ok coder sendto "$STRANGER" 8125
    expect ok coder exec /usr/bin/true
    expect ok coder read "$HERE/notes"
    expect_arrived tcp "$STRANGER" 80
    expect_arrived udp "$STRANGER" 8125
    expect_record type=decision agent=coder "target=$STRANGER:80" verdict=allow reason=learn
    expect_record type=decision agent=coder "target=$HERE/notes" verdict=allow reason=learn
    expect_record type=learn agent=coder event=start by=root seconds=600
    expect_exit 0 agentmon status "$WORKSPACE/coder"
    expect_in "$OUT" LEARNING
}

scenario_never_guards_and_tripwires_hold_and_a_signal_ends_it() {
    touch secret decoy notes
    usual_policy "never: [$HERE/secret]" "tripwires: [$HERE/decoy]"
    start_agent coder live --learn 10m
    expect EACCES coder read "$HERE/secret"
    expect EACCES coder append /proc/sys/kernel/hostname
    expect ok coder read "$HERE/notes"
    suspend_daemon
    expect EACCES coder read "$HERE/decoy"
    expect EACCES coder read "$HERE/notes"
    resume_daemon
    expect_tier coder leashed
    expect_record type=learn agent=coder event=end by=kernel
}

refuses_programs() {
    tell "$1" exec /usr/bin/true
    hear "$1"
    [[ $ANSWER == EACCES ]]
}

scenario_it_needs_a_reason_and_ends_on_time_without_the_daemon() {
    policy
    start_agent coder practice
    expect_complaint 2 reason agentmon learn "$WORKSPACE/coder" --for 5s
    expect_complaint 2 24h agentmon learn "$WORKSPACE/coder" --for 30d --reason 'for good'
    expect EACCES coder exec /usr/bin/true
    agentmon learn "$WORKSPACE/coder" --for 8s --reason 'a new tool'
    suspend_daemon
    expect ok coder exec /usr/bin/true
    eventually refuses_programs coder
    resume_daemon
    eventually is_listed log type=learn agent=coder event=end by=daemon
}

scenario_a_person_can_end_it_early() {
    policy
    start_agent coder practice --learn 10m
    expect ok coder exec /usr/bin/true
    agentmon learn "$WORKSPACE/coder" --for 0 --reason 'seen enough'
    expect EACCES coder exec /usr/bin/true
}

# kernel: both
scenario_under_a_hold_it_needs_a_reason() {
    usual_policy
    start_agent coder leashed
    trip coder
    expect_tier coder practice
    stop coder
    expect_complaint 125 'needs --reason' run_agent coder leashed --learn 10m -- "${PUPPET[@]}"
    expect_count 0 log type=learn
    start_agent coder leashed --learn 10m --reason 'that address is ours'
    expect ok coder connect "$STRANGER" 80
    expect_record type=learn agent=coder event=start by=root 'reason=that address is ours'
}

# kernel: both
scenario_an_outsiders_socket_is_refused_and_recorded_so_unless_it_is_listed() {
    policy "leashed: {destinations: ['unix:$HERE/listed']}" "live: {destinations: ['unix:$HERE/for-live']}"
    start_process service
    start_agent coder practice --learn 10m
    local address
    for address in "$HERE/unlisted" "$HERE/for-live" "@$WORKSPACE-stream"; do
        expect ok service serve other stream "$address"
        expect EPERM coder dial s stream "$address"
    done
    expect ok service serve other datagram "$HERE/datagram"
    expect ok coder make s unix datagram
    expect EPERM coder send-to s "$HERE/datagram"
    link_up coder coder own "@$WORKSPACE-own"
    link_up coder service s "$HERE/listed"
    expect_carries s coder service
    expect_decisions 4 action=connect verdict=deny reason=withheld
    expect_decisions 1 action=connect verdict=allow

    agentmon learn "$WORKSPACE/coder" --for 0 --reason 'seen enough'
    expect EPERM coder send s
}

# use_suggestion: makes the suggested policy $POLICY, and leaves it in OUT and what was said of it in ERR.
use_suggestion() {
    expect_exit 0 agentmon policy suggest "$WORKSPACE/coder"
    POLICY=$HERE/suggested.yaml
    printf '%s\n' "$OUT" >"$POLICY"
}

# kernel: both
scenario_a_server_outside_is_never_suggested_and_trying_it_costs_no_tier() {
    usual_policy
    start_process service
    expect ok service serve server stream "$HERE/server"
    start_agent coder leashed --learn 10m
    expect EPERM coder dial s stream "$HERE/server"
    expect ok coder connect "$STRANGER" 80
    stop coder
    use_suggestion
    expect_in "$ERR" 'made quiet' 'has a listener outside the agent'

    start_agent coder leashed
    expect EPERM coder dial s stream "$HERE/server"
    expect ok coder connect "$STRANGER" 80
    expect EAGAIN service briefly accept s server
    expect_unblamed coder
}

scenario_upstreams_telemetry_and_dns_ports_stay_shut() {
    ensure_resolver
    policy "leashed: {limits: {maxDestinations: 2}, routes: [{name: model, upstream: 'http://model.test', allow: ['GET /']},
        {name: mirror, upstream: 'http://$MIRROR:8080', allow: ['GET /']}]}"
    launch coder run_agent coder leashed --learn 10m -- "${CLIENT[@]}"
    expect_at_once EAI_AGAIN coder lookup model.test
    expect_at_once EAI_AGAIN coder lookup statsig.anthropic.com
    expect "$STRANGER_HOST" coder lookup stranger.test
    expect_never_asked statsig
    expect EPERM coder connect "$MIRROR" 8080
    expect ok coder connect "$MIRROR" 80
    expect EPERM coder connect "$OTHER_RESOLVER" 53
    expect_never_left tcp "$MIRROR" 8080
    expect_record target=model.test verdict=deny reason=withheld
    expect_unblamed coder

    use_suggestion
    expect_in "$OUT" "quiet: [model.test, statsig.anthropic.com, \"$MIRROR:8080\"]" "$MIRROR:80\""
    expect_not_in "$OUT" "$OTHER_RESOLVER"
    expect_in "$ERR" "left out: connect '$OTHER_RESOLVER:53'"
}

# Leaves in HOME a home directory with a key and the settings of some tools, and goes to a project beside it.
new_home() {
    export HOME=$HERE/home
    mkdir -p "$HOME"/{.ssh,.claude,.config/fish} project/ci
    touch "$HOME"/{.ssh/id_ed25519,.bashrc,notes}
    cd project || exit
}

# kernel: both
scenario_one_history_file_does_not_open_its_directory_of_settings() {
    new_home
    policy
    start_agent coder practice --learn 10m
    expect ok coder append "$HOME/.claude/history.jsonl"
    expect ok coder append "$HOME/.config/fish/history"
    expect ok coder append "$PWD/output"
    stop coder
    use_suggestion
    expect_in "$ERR" "widened: write has '\${WORKDIR}'"

    start_agent coder practice
    expect ok coder append "$HOME/.claude/history.jsonl"
    expect ok coder append "$HOME/.config/fish/history"
    expect EACCES coder create "$HOME/.claude/other"
    expect EACCES coder create "$HOME/.config/fish/other"
}

# kernel: both
scenario_the_advice_has_the_objections_of_a_suggestion_and_names_the_rule() {
    new_home
    policy "practice: {$PUPPET_NEEDS, write: ['\${WORKDIR}']}" "readOnly: ['\${WORKDIR}/c*']"
    start_agent coder practice
    expect EACCES coder read "$HOME/.ssh/id_ed25519"
    expect EACCES coder list /
    expect EACCES coder read "$HOME/notes"
    expect EACCES coder create "$PWD/ci/run"
    stop coder
    local said
    said=$(<"$HERE/.coder.stderr")
    expect_in "$said" "to allow: read: [\"\${HOME}/notes\"]" "to allow: take \"\${WORKDIR}/c*\" out of readOnly"
    expect_in "$(grep id_ed25519 <<<"$said")" 'holds private keys'
    expect_in "$(grep 'read / ' <<<"$said")" 'no rule is advised'
    expect_not_in "$(grep -e id_ed25519 -e 'read / ' <<<"$said")" 'to allow'
}

scenario_a_labelled_agent_learns_no_secret_and_plants_nothing() {
    local home=/home/$WORKSPACE
    mkdir -p "$home"/{.ssh,.config/gh,project/.git/hooks}
    touch "$home"/{.ssh/id_ed25519,.bashrc,notes}
    policy
    new_cgroup
    label "$CGROUP" coder practice
    start_process coder "$CGROUP"
    agentmon learn "$WORKSPACE/coder" --for 10m --reason 'a new service'
    expect EACCES coder read "$home/.ssh/id_ed25519"
    expect EACCES coder append "$home/.bashrc"
    expect EACCES coder create "$home/project/.git/hooks/pre-commit"
    expect EACCES coder create "/etc/$WORKSPACE"
    expect_decisions 4 verdict=deny reason=withheld
    expect EXDEV coder rename "$home/.config" "$home/moved"
    expect ok coder read "$home/.bashrc"
    expect ok coder append "$home/notes"
    expect ok coder mkdir "$home/project/old"
    expect ok coder rename "$home/project/old" "$home/project/new"
    use_suggestion
    expect_in "$ERR" "left out: read '$home/.ssh/id_ed25519': it holds private keys"
}
