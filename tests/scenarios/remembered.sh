# shellcheck shell=bash
# kernel: newest
# The kernel remembers the steps that it has matched, and whose a cgroup is. Each file is opened many times before what
# changes its verdict.

# shellcheck source=tests/scenarios/lib/sockets.sh
source "$CHECKOUT/tests/scenarios/lib/sockets.sh"

# expect_always OUTCOME AGENT ACTION...: often enough to be remembered.
expect_always() {
    expect "$1" "$2" repeat 20 "${@:3}"
}

# start_reader RULES [LINE...]
start_reader() {
    policy "practice: {$PUPPET_NEEDS, $1}" "${@:2}"
    start_agent reader practice
}

scenario_a_renamed_file_or_directory_is_judged_by_its_new_path() {
    mkdir -p open/inner closed
    touch open/{file,inner/file} closed/other
    start_reader "read: [$HERE/open]" "never: [$HERE/open/secret]"
    expect_always ok reader read open/inner/file
    expect_always EACCES reader read closed/other
    mv open/inner closed/inner
    mv closed/other open/other
    expect_always EACCES reader read closed/inner/file
    expect_always ok reader read open/other
    expect_always ok reader read open/file
    mv open/file open/secret
    expect_always EACCES reader read open/secret
    mv open shut
    mv closed open
    expect_always EACCES reader read shut/other
    expect_always ok reader read open/inner/file
}

scenario_a_moved_or_bound_mount_is_judged_by_where_it_is_now() {
    mkdir -p open/{disk,view} closed/{disk,view}
    mount -t tmpfs none open/disk
    mkdir open/disk/inner
    mount -t tmpfs none open/disk/inner
    touch open/disk/{file,inner/file}
    start_reader "read: [$HERE/open]"
    expect_always ok reader read open/disk/file
    expect_always ok reader read open/disk/inner/file
    beside reader mount --move open/disk closed/disk
    expect_always EACCES reader read closed/disk/file
    expect_always EACCES reader read closed/disk/inner/file
    beside reader mount --bind closed/disk open/view
    expect_always ok reader read open/view/file
    expect_always EACCES reader read closed/disk/file
}

scenario_a_detached_mount_is_outside_the_root() {
    mkdir -p open/disk
    mount -t tmpfs none open/disk
    touch open/disk/file
    policy "practice: {$PUPPET_NEEDS, read: [$HERE/open, /file]}"
    cd open/disk || return
    start_agent reader practice
    cd "$HERE" || return
    expect_always ok reader read file
    beside reader umount --lazy open/disk
    expect_always EACCES reader read file
    expect_decisions 20 reason=outside-root
}

scenario_a_demotion_and_a_promotion_count_at_the_next_open() {
    touch file
    policy "leashed: {destinations: ['$MODEL:80'], read: [$HERE/file]}"
    start_agent reader leashed
    expect_always ok reader read file
    suspend_daemon
    trip reader
    expect_always EACCES reader read file
    resume_daemon
    agentmon promote "$WORKSPACE/reader" --reason 'a false alarm'
    expect_always ok reader read file
}

scenario_a_change_of_policy_counts_at_the_next_open_and_so_does_its_return() {
    mkdir open
    touch open/file
    start_reader "read: [$HERE/open]"
    for _ in 1 2; do
        expect_always ok reader read open/file
        policy "practice: {$PUPPET_NEEDS, read: [$HERE/open]}" "never: [$HERE/open/file]"
        agentmon policy apply "$POLICY"
        expect_always EACCES reader read open/file
        kill_daemon
        start_daemon
        expect_always EACCES reader read open/file
        policy "practice: {$PUPPET_NEEDS, read: [$HERE/open]}"
        agentmon policy apply "$POLICY" --reason 'as before'
    done
}

scenario_one_agents_rules_are_not_remembered_for_another() {
    mkdir first second
    touch {first,second}/file
    for name in first second; do
        policy "practice: {$PUPPET_NEEDS, read: [$HERE/$name]}"
        start_agent $name practice
    done
    for _ in 1 2; do
        expect_always ok first read first/file
        expect_always EACCES second read first/file
        expect_always ok second read second/file
        expect_always EACCES first read second/file
    done
}

# Names are compared a word at a time, up to a length; a rule's steps are cut at another.
scenario_names_that_differ_only_in_their_last_byte_or_length_are_told_apart() {
    local length stem stems=() rules=''
    for length in 6 7 8 15 16 23 24 25 26 29 30 31 32 39 40; do
        printf -v stem '%0*d' "$length" 0
        touch "$stem"{,a,b,aa}
        stems+=("$stem") rules+="$HERE/${stem}a, "
    done
    start_reader "read: [$rules]"
    for stem in "${stems[@]}"; do
        expect_always ok reader read "${stem}a"
        for name in "$stem"{,b,aa}; do expect EACCES reader read "$name"; done
    done
}

scenario_more_names_than_are_remembered_each_keep_their_verdict() {
    local number
    touch file{1..600}
    start_reader "read: [$(printf "$HERE/file%s, " {1..600..2})]"
    for number in {1..600} {1..100}; do
        if ((number % 2)); then expect ok reader read "file$number"; else expect EACCES reader read "file$number"; fi
    done
}

scenario_a_verdict_is_the_same_at_each_depth() {
    local path=open rules=''
    for _ in {1..28}; do
        path+=/d
        mkdir -p $path
        touch $path/{file,secret}
        rules+="$HERE/$path/secret, "
    done
    start_reader "read: [$HERE/open]" "never: [$rules]"
    while [[ $path != open ]]; do
        expect ok reader repeat 2 read "$path/file"
        expect EACCES reader repeat 2 read "$path/secret"
        path=${path%/d}
    done
}

scenario_a_process_is_confined_from_its_label_and_free_from_its_unlabel() {
    touch file
    policy
    new_cgroup
    mkdir "$CGROUP/inner"
    start_process reader "$CGROUP/inner"
    for _ in 1 2; do
        expect_always ok reader read file
        label "$CGROUP" reader practice
        expect_always EACCES reader read file
        kill_daemon
        start_daemon
        expect_always EACCES reader read file
        agentmon unlabel "$CGROUP" --reason retired
    done
    expect_always ok reader read file
}

scenario_a_released_process_is_not_taken_for_the_agent_that_comes_after() {
    local released
    touch file
    policy
    new_cgroup first
    released=$CGROUP
    start_process first "$CGROUP"
    new_cgroup second
    start_process second "$CGROUP"
    label "$released" first practice
    expect_always EACCES first read file
    expect_always ok second read file
    agentmon unlabel "$released" --reason retired
    label "$CGROUP" second practice
    expect_always ok first read file
    expect_always EACCES second read file
}

scenario_a_moved_process_is_judged_by_the_cgroup_that_it_is_in() {
    touch first second
    for name in first second; do
        policy "practice: {$PUPPET_NEEDS, read: [$HERE/$name]}"
        new_cgroup $name
        label "$CGROUP" $name practice
    done
    new_cgroup free
    start_process reader "$CGROUP"
    for _ in 1 2; do
        expect_always ok reader read second
        move_to "${CGROUP%free}first" reader
        expect_always ok reader read first
        expect_always EACCES reader read second
        move_to "${CGROUP%free}second" reader
        expect_always EACCES reader read first
        expect_always ok reader read second
        move_to "$CGROUP" reader
        expect_always ok reader read first
    done
}

# A connected socket's datagrams pass no hook but the packet programs.
scenario_a_bystanders_packets_are_judged_from_its_label() {
    policy "live: {destinations: ['udp://$MODEL:9100']}"
    start_remote far
    new_cgroup
    mkdir "$CGROUP/inner"
    start_process talker "$CGROUP/inner"
    for socket in "$MODEL" "$MIRROR"; do
        expect ok far serve "$socket" datagram "$socket:9100"
        expect ok talker dial "$socket" datagram "$socket:9100"
        expect ok talker send "$socket"
        expect ok far echo "$socket"
        expect ok talker receive "$socket"
        expect ok talker send "$socket"
    done
    label "$CGROUP" talker live
    suspend_daemon
    for socket in "$MODEL" "$MIRROR"; do expect ok far echo "$socket"; done
    expect 8 talker drain "$MODEL"
    expect 0 talker drain "$MIRROR"
    expect ok talker send "$MODEL"
    expect EPERM talker send "$MIRROR"
    resume_daemon
}
