# shellcheck shell=bash
# Real tools at leashed, under the policy of `policy init`, and a mirror that has one small package for each of them.

# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"

readonly SITE=mirror.test:8000 SITE_ROOT=/srv/mirror

before_each() {
    ensure_daemon
    ensure_resolver
    prepare_worker
    [[ -d $SITE_ROOT ]] || start_mirror
    export PATH=/opt/conda/bin:/usr/local/bin:$PATH
}

listens() {
    { : <>"/dev/tcp/$1/$2"; } 2>/dev/null
}

# serve ADDRESS PORT COMMAND...: a server in the peer's namespace, until the scenario ends.
serve() {
    nsenter --net=/run/netns/peer "${@:3}" >>"$HERE/.server.stderr" 2>&1 &
    PATIENCE=90 eventually listens "$1" "$2"
}

# It runs until the guest ends.
start_mirror() {
    mkdir $SITE_ROOT
    nsenter --net=/run/netns/peer setsid -f python3 -IS -m http.server --directory $SITE_ROOT "${SITE#*:}" &>"$RUN/mirror.log"
    PATIENCE=90 eventually listens $MIRROR_HOST "${SITE#*:}"
}

# put FILE LINE...
put() {
    [[ $1 != */* || -d ${1%/*} ]] || mkdir -p "${1%/*}"
    printf '%s\n' "${@:2}" >"$1"
}

# attach SOURCE PLACE: shows there what `make test-tools` has installed. A copy would take minutes.
attach() {
    mkdir -p "$2"
    mountpoint -q "$2" || mount --bind "$BUILT/tools/$1" "$2"
}

# tools_policy PRESETS [KEY=ENTRIES...]: the output of `policy init`, with these entries in the first list of each key.
tools_policy() {
    local text addition key
    text=$(agentmon policy init --name "policy-$WORKSPACE" --use "$1")
    for addition in "destinations=$SITE" "${@:2}"; do
        key=${addition%%=*}
        if [[ $key == destinations ]]; then
            [[ $text =~ destinations:\ \[[^]]*\] ]]
            text=${text/"${BASH_REMATCH[0]}"/"destinations: ['${addition#*=}']"}
        else
            text=${text/"$key: ["/"$key: [${addition#*=}, "}
        fi
    done
    echo "$text" >"$POLICY"
    hand_over
}

# use [OPTION...] SCRIPT: a leashed agent runs it to a good end, at no cost. Leaves its output in OUT and ERR.
use() {
    work 0 "${@:1:$#-1}" -- sh -ec "${!#}"
    expect_no_alarm
    expect_decisions 0 signal=true
}
