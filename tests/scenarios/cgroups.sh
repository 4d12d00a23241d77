# shellcheck shell=bash
# kernel: oldest
# An agent is a whole cgroup subtree, and nothing outside one is ever refused.

scenario_any_descendant_cgroup_belongs_to_the_agent() {
    usual_policy
    start_agent coder leashed
    nested=$(cgroup_of coder)/a/b/c
    mkdir -p "$nested"
    start_process child "$nested"
    expect ok child connect "$MODEL" 80
    expect EACCES child read /etc/shadow
    trip child
    expect_reach coder practice
    expect_record type=decision agent=coder "pid=${PIDS[child]}" "target=$STRANGER:80"
}

scenario_a_bystander_is_never_refused_or_recorded() {
    usual_policy "tripwires: [/usr/bin/uname, '$STRANGER2:80']" "never: [$HERE/secret]"
    start_agent coder practice
    new_cgroup
    start_process neighbour "$CGROUP"
    start_process on-the-root
    for bystander in neighbour on-the-root; do
        expect ok $bystander connect "$STRANGER2" 80
        expect ok $bystander sendto "$STRANGER6" 8125
        expect ok $bystander exec /usr/bin/uname
        expect ok $bystander append secret
        expect_decisions 0 "pid=${PIDS[$bystander]}"
    done
    expect EACCES coder read secret
    expect_alerts 0
}

scenario_each_agent_has_its_own_policy() {
    policy "leashed: {destinations: ['$MODEL:80']}"
    start_agent first live
    policy "leashed: {destinations: ['$MIRROR:80']}"
    start_agent second live
    expect ok first connect "$MODEL" 80
    expect EPERM first connect "$MIRROR" 80
    expect ok second connect "$MIRROR" 80
    expect EPERM second connect "$MODEL" 80
}

scenario_a_process_left_in_the_background_stays_confined() {
    policy "practice: {use: [base], programs: [/bin/sh, /usr/bin/cat], write: [$HERE/work]}"
    mkdir work
    mkfifo work/go
    echo open >work/file
    echo secret >file
    # shellcheck disable=SC2016 # for the agent's shell
    run_agent shell practice -- sh -c '(read -r _ <work/go; cat work/file file; echo "exit $?") >work/result 2>&1 & echo $$ >work/pid' &
    eventually test -s work/pid
    eventually process_is_gone "$(<work/pid)"
    catch_up
    echo >work/go
    eventually file_has work/result exit
    expect_in "$SEEN" open 'file: Permission denied'
}
