# shellcheck shell=bash
# Real tools, run by a user without privileges who has a new home and an empty work directory.

readonly WORKER=worker WORKER_ID=4242 WORKER_HOME=/home/worker

# Leaves the scenario in the work directory.
prepare_worker() {
    if ! file_has /etc/passwd ":$WORKER_ID:"; then
        echo "$WORKER:x:$WORKER_ID:$WORKER_ID::$WORKER_HOME:/bin/bash" >>/etc/passwd
        echo "$WORKER:x:$WORKER_ID:" >>/etc/group
        # The host's own settings would show through, mirrors and all.
        rm -f /etc/{gitconfig,pip.conf,npmrc} /usr/etc/npmrc
    fi
    rm -rf $WORKER_HOME
    install -d -o $WORKER_ID -g $WORKER_ID $WORKER_HOME "$HERE/work"
    printf '%s\n' '[user]' 'name = Ann' 'email = ann@git.test' >$WORKER_HOME/.gitconfig
    cd "$HERE/work" || exit
}

# Gives the worker what the scenario has written.
hand_over() {
    chown -R $WORKER_ID:$WORKER_ID $WORKER_HOME "$HERE/work"
}

# work_policy PRESETS [MORE_OF_LEASHED [LINE...]]: all the tools are in leashed, so they stop working if it is lost.
work_policy() {
    policy "practice: {use: [base], write: ['\${WORKDIR}']}" \
        "leashed: {use: [$1], destinations: ['$MODEL:80']${2:+, $2}}" "${@:3}"
}

# work STATUS [OPTION...] -- COMMAND...: a leashed agent runs it to its end. Leaves its output in OUT and ERR.
work() {
    expect_exit "$1" run_agent coder leashed --user $WORKER "${@:2}"
}

# For agents that have ended, and so are not in `status`.
expect_no_alarm() {
    expect_count 0 log type=tier
    expect_alerts 0
}

# starter_policy PRESETS: that of `policy init` with one destination, in the work directory as the README has it.
starter_policy() {
    POLICY=$PWD/start.yaml
    agentmon policy init --name "policy-$WORKSPACE" --use "$1" |
        sed "0,/destinations: \[\]/s//destinations: ['$MODEL:80']/" >"$POLICY"
}
