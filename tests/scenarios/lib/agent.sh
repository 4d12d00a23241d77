# shellcheck shell=bash
# Policies, and agents that stay alive to be told what to try next. puppet.py lists the actions.

readonly PUPPET=(/usr/bin/python3 -IS /usr/local/lib/puppet.py)
readonly PUPPET_NEEDS='use: [base], programs: [/usr/bin/python3]'
declare -A ORDERS ANSWERS PIDS LAUNCHERS

# policy LINE...: writes $POLICY from the lines of a spec. Unless a line says otherwise, practice can run the puppet.
policy() {
    [[ $* == *practice:* ]] || set -- "practice: {$PUPPET_NEEDS}" "$@"
    {
        printf '%s\n' 'apiVersion: agentmon.io/v1' 'kind: AgentPolicy' "metadata: {name: policy-$WORKSPACE}" 'spec:'
        printf '  %s\n' "$@"
    } >"$POLICY"
}

# usual_policy [LINE...]: leashed reaches the model, and live the mirror too.
usual_policy() {
    policy "leashed: {destinations: ['$MODEL:80']}" "live: {destinations: ['$MIRROR:80']}" "$@"
}

# run_agent NAME TIER [OPTION...] -- COMMAND...
run_agent() {
    agentmon run --policy "$POLICY" --workspace "$WORKSPACE" --name "$1" --tier "${@:2}"
}

# launch NAME COMMAND...: the command must print its pid, then answer each line that it reads with one line.
launch() {
    local name=$1 orders answers
    local pipe=$RUN/$WORKSPACE-$name-${EPOCHREALTIME/./}
    mkfifo "$pipe".{orders,answers}
    "${@:2}" <"$pipe.orders" >"$pipe.answers" 2>>"$HERE/.$name.stderr" &
    LAUNCHERS[$name]=$!
    exec {orders}>"$pipe.orders" {answers}<"$pipe.answers"
    ORDERS[$name]=$orders ANSWERS[$name]=$answers
    hear "$name"
    PIDS[$name]=$ANSWER
}

# start_agent NAME TIER [OPTION...]
start_agent() {
    launch "$1" run_agent "$@" -- "${PUPPET[@]}"
}

# start_as ALIAS WORKLOAD TIER: one more agent of a workload.
start_as() {
    launch "$1" run_agent "$2" "$3" -- "${PUPPET[@]}"
}

# new_cgroup [NAME]: leaves its directory in CGROUP.
new_cgroup() {
    CGROUP=/sys/fs/cgroup/$WORKSPACE-${1:-service}
    mkdir "$CGROUP"
}

# label CGROUP NAME TIER
label() {
    agentmon label "$1" --policy "$POLICY" --workspace "$WORKSPACE" --name "$2" --tier "$3"
}

# start_process NAME [CGROUP]: a puppet that agentmon did not start.
start_process() {
    launch "$1" "${PUPPET[@]}"
    [[ -z ${2-} ]] || move_to "$2" "$1"
}

# move_to CGROUP NAME
move_to() {
    echo "${PIDS[$2]}" >"$1/cgroup.procs"
}

cgroup_of() {
    local line
    line=$(<"/proc/${PIDS[$1]}/cgroup")
    echo "/sys/fs/cgroup${line##*0::}"
}

# beside NAME COMMAND...: runs it outside the agent, but among its mounts. The guest passes no later mount on to those.
beside() {
    nsenter --target "${PIDS[$1]}" --mount --wdns="$PWD" "${@:2}"
}

# is_frozen NAME [0]
is_frozen() {
    file_has "$(cgroup_of "$1")/cgroup.events" "frozen ${2-1}"
}

stop() {
    tell "$1" exit
    wait "${LAUNCHERS[$1]}"
}

# tell NAME ACTION...
tell() {
    local IFS=$'\t'
    printf '%s\n' "${*:2}" >&"${ORDERS[$1]}"
}

# hear NAME: leaves the next answer in ANSWER.
hear() {
    read -r -u "${ANSWERS[$1]}" ANSWER || fail "$1 ended without an answer"
}

# expect OUTCOME NAME ACTION...: the outcome is `ok` or an errno's name.
expect() {
    tell "${@:2}"
    hear "$2"
    expect_equal "${*:2}" "$1" "$ANSWER"
}

# trip NAME: a leashed agent tries an address that no policy lists.
trip() {
    expect EPERM "$1" connect "$STRANGER" 80
}

# expect_reach NAME TIER: what the kernel, rather than `status`, takes an agent's tier under usual_policy to be.
expect_reach() {
    local at_model=EPERM at_mirror=EPERM
    [[ $2 == practice ]] || at_model=ok
    [[ $2 != live ]] || at_mirror=ok
    expect $at_model "$1" connect "$MODEL" 80
    # At leashed, asking for more may itself be a signal.
    [[ $2 == leashed ]] || expect $at_mirror "$1" connect "$MIRROR" 80
}
