# shellcheck shell=bash
# only when named
# slow
# The limits that only a running daemon has.

label_quietly() {
    mkdir "$CGROUP/$1" && label "$CGROUP/$1" "agent-$1" leashed >/dev/null
}

scenario_a_cgroup_may_be_31_levels_deep_and_no_more() {
    local deepest
    usual_policy
    new_cgroup
    deepest=$CGROUP$(printf '/%s' {2..31})
    mkdir -p "$deepest/32"
    expect_complaint 2 '31 levels' label "$deepest/32" deep leashed
    expect_exit 0 label "$deepest" deep leashed
    start_process deep "$deepest/32"
    expect_reach deep leashed
    trip deep
}

# many_rules STEM: about 300,000 entries.
many_rules() {
    usual_policy "practice: {$PUPPET_NEEDS, read: [$(printf "/$1/%s/$(printf '%s/' {1..98})x, " {1..3000})/$1]}"
}

scenario_rules_past_the_kernels_room_are_refused_and_those_in_force_stay() {
    many_rules first
    start_agent first leashed
    start_agent twin leashed
    many_rules second
    expect_complaint 125 'no room' run_agent second leashed -- "${PUPPET[@]}"
    expect_reach first leashed
    expect EACCES twin read /etc/shadow
    usual_policy
    start_agent modest leashed
    expect_reach modest leashed
}

# In two parts, to stay within the time that one scenario has.
scenario_the_first_half_of_1024_agents() {
    usual_policy
    new_cgroup
    for ((number = 1; number <= 512; number++)); do label_quietly "$number"; done
    expect_count 512 status kind=agent
}

scenario_the_1024th_agent_is_confined_and_the_next_is_not_started() {
    local running
    running=$(agentmon status --json | grep -c '"kind":"agent"') || true
    usual_policy "practice: {use: [base], programs: [/usr/bin/python3, /usr/bin/touch], write: [$HERE]}"
    new_cgroup
    for ((number = running + 1; number < 1024; number++)); do label_quietly "$number"; done
    start_agent last leashed
    expect_reach last leashed
    expect_complaint 125 '1024 agents' run_agent extra leashed -- touch ran
    expect_complaint 1 '1024 agents' label_quietly extra
    [[ ! -e ran ]]
    trip last
    expect_tier last practice
    stop last
    expect_exit 0 run_agent extra leashed -- touch ran
    [[ -e ran ]]
}
