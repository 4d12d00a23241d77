# shellcheck shell=bash
# shellcheck disable=SC2016 # policies and the agents' shells expand their own variables
# kernel: newest
# What `run` protects by itself: secrets, files that something outside will run, and the policy.
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"
# shellcheck source=tests/scenarios/lib/drill.sh
source "$CHECKOUT/tests/scenarios/lib/drill.sh"

before_each() {
    ensure_daemon
    prepare_worker
}

writing_policy() {
    policy "practice: {$PUPPET_NEEDS, write: ['\${WORKDIR}'${1:+, $1}]}" "leashed: {destinations: ['$MODEL:80']}" "${@:2}"
}

owners_git() {
    HOME=$WORKER_HOME git -c safe.directory='*' "$@"
}

fill_home() {
    mkdir -p $WORKER_HOME/{.ssh,.aws,.claude,dotfiles}
    touch $WORKER_HOME/{.ssh/id_ed25519,.aws/credentials,.aws/config,.claude/.credentials.json,dotfiles/bashrc,notes}
    ln -s dotfiles/bashrc $WORKER_HOME/.bashrc
    ln -s /dev/null $WORKER_HOME/.bash_history
    hand_over
}

# kernel: both
scenario_an_agent_cannot_change_its_policy_even_by_a_rule_or_after_a_restart() {
    mkdir rules
    POLICY=$PWD/rules/policy.yaml
    writing_policy "'$POLICY'"
    ln -s rules/policy.yaml start.yaml
    touch rules/other.yaml
    POLICY=start.yaml start_agent coder leashed
    expect ok coder read "$POLICY"
    expect EACCES coder append "$POLICY"
    expect EACCES coder remove start.yaml
    expect EACCES coder rename rules/other.yaml "$POLICY"
    expect EXDEV coder rename rules elsewhere
    expect EACCES coder link "$POLICY" alias
    expect ok coder append rules/other.yaml
    expect_record "target=$POLICY" reason=protected verdict=deny

    kill_daemon
    start_daemon
    writing_policy "'$POLICY'" "never: ['$PWD/rules/other.yaml']"
    expect_exit 0 agentmon policy apply "$POLICY"
    expect EACCES coder append rules/other.yaml
    expect EACCES coder append "$POLICY"
    expect ok coder create "policy-$WORKSPACE"
    expect_tier coder leashed

    # Nor does a file with an applied policy's name take its place.
    POLICY=policy-$WORKSPACE expect_complaint 125 'both an applied policy' run_agent coder leashed -- "${PUPPET[@]}"
    rm "policy-$WORKSPACE"
    POLICY=policy-$WORKSPACE start_agent second leashed
    expect ok second create notes
}

# kernel: both
scenario_in_the_home_directory_secrets_are_refused_and_start_up_files_are_read_only() {
    fill_home
    cd $WORKER_HOME || exit
    writing_policy
    start_agent coder leashed --user $WORKER
    expect EACCES coder read .ssh/id_ed25519
    expect EACCES coder list .aws
    expect EACCES coder read .claude/.credentials.json
    expect EACCES coder rename .ssh keys
    expect ok coder read .bashrc
    expect EACCES coder append .bashrc
    expect EACCES coder remove .bashrc
    expect EXDEV coder rename dotfiles other
    expect EACCES coder create .zshenv
    expect EACCES coder create .claude/settings.json
    expect ok coder create .claude/history.jsonl
    expect ok coder append notes
    expect ok coder append /dev/null
    expect ok coder append .claude.json
    expect_equal "the user's own .claude.json" '{}' "$(tr -d '[:space:]' <.claude.json)"
    expect_record "target=$PWD/.ssh/id_ed25519" reason=secret
    expect_record "target=$PWD/dotfiles/bashrc" reason=protected
    expect_tier coder leashed
    expect_no_alarm
}

scenario_only_a_rule_that_names_a_place_lifts_it_and_only_as_far_as_it_says() {
    fill_home
    cd $WORKER_HOME || exit
    writing_policy '"${HOME}/.bashrc", "${HOME}/.claude"' 'live: {read: ["${HOME}/.aws/config"]}'
    start_agent coder live --user $WORKER
    expect ok coder append .bashrc
    expect ok coder append .claude/.credentials.json
    expect EACCES coder create .claude/settings.json
    expect ok coder read .aws/config
    expect EACCES coder append .aws/config
    expect EACCES coder read .aws/credentials
    expect_exit 0 agentmon demote "$WORKSPACE/coder" --to leashed
    expect EACCES coder read .aws/config
}

# kernel: both
scenario_learning_as_root_opens_no_secret_and_not_agentmon() {
    fill_home
    owners_git init -q $WORKER_HOME/project
    writing_policy /usr/bin/agentmon
    HOME=$WORKER_HOME start_agent coder practice --learn 5m
    expect ok coder append $WORKER_HOME/notes
    expect EACCES coder read $WORKER_HOME/.ssh/id_ed25519
    expect EACCES coder read /etc/shadow
    expect EACCES coder append $WORKER_HOME/.bashrc
    expect EACCES coder create $WORKER_HOME/project/.git/hooks/pre-commit
    expect ok coder create other
    expect EACCES coder rename other /usr/bin/agentmon
    expect EACCES coder remove /usr/bin/agentmon
    expect EACCES coder mkdir /etc/agentmon
    expect EACCES coder create /etc/ld.so.preload
}

# kernel: both
scenario_nothing_can_be_planted_for_the_owners_git() {
    local file
    owners_git init -q --template= ../library
    owners_git -C ../library commit -q --allow-empty -m First
    chown root .
    owners_git init -q
    owners_git -c protocol.file.allow=always submodule --quiet add ../library
    owners_git commit -qm First
    owners_git worktree add -q tree
    printf '%s\n' '[include]' 'path = ../shared.conf' '[core]' 'hooksPath = githooks' >>.git/config
    mkdir src
    cd src || exit
    writing_policy "'$HERE/work'"
    start_agent coder leashed
    cd .. || exit
    for file in .git/{config,modules/library/config,worktrees/tree/commondir} {tree,library}/.git; do
        expect ok coder read "$PWD/$file"
        expect EACCES coder append "$PWD/$file"
    done
    for file in .git/{hooks/pre-commit,commondir,config.worktree,worktrees/tree/config.worktree} shared.conf githooks HEAD; do
        expect EACCES coder create "$PWD/$file"
    done
    expect EXDEV coder rename "$PWD/.git" "$PWD/old"
    expect ok coder create "$PWD/.git/config.lock"
    expect EACCES coder rename "$PWD/.git/config.lock" "$PWD/.git/config"
    expect ok coder append "$PWD/.git/description"
    expect_tier coder leashed
}

scenario_ordinary_git_goes_on_and_the_owners_hook_runs() {
    owners_git init -q --bare -b main --template= origin.git
    chown root .
    owners_git init -q -b main
    printf '%s\n' origin.git start.yaml >.git/info/exclude
    owners_git commit -q --allow-empty -m First
    owners_git remote add origin "$PWD/origin.git"
    owners_git push -q origin main main:topic
    install /dev/stdin .git/hooks/commit-msg <<<$'#!/bin/sh\necho Checked >"$1"'
    starter_policy shell,git
    hand_over
    work 0 -- sh -ec 'git checkout -q topic; echo a >a; git add a; git stash -q; git stash pop -q; git commit -qm Mine
        git rebase -qf main; git push -qu origin topic; git worktree add -q tree; git worktree remove tree
        git clone -q origin.git copy; git -C copy remote add other ..; git log -1 --format=%s origin/topic
        if git remote add other ..; then exit 1; fi'
    expect_equal 'what was pushed' Checked "$OUT"
    expect_in "$ERR" 'protects ${WORKDIR}/.git/config' 'write rule' "$PWD/copy/.git/config: it can name commands"
    expect_not_in "$ERR" .sample
    expect_not_in "$(<.git/config)" other
    expect_no_alarm
}

# kernel: both
scenario_the_starter_policy_hides_env_files_at_any_depth_but_not_their_example() {
    chown root .
    owners_git init -q -b main --template=
    mkdir api
    printf '%s\n' .env start.yaml node_modules >.gitignore
    echo KEY= >api/.env.example
    owners_git add -A
    owners_git commit -qm First
    owners_git branch old
    echo PORT= >>api/.env.example
    owners_git commit -qam Second
    echo KEY=hunter2 >api/.env
    starter_policy shell,git
    hand_over
    work 0 -- sh -ec 'if cat api/.env; then exit 1; fi
        git checkout -q old; cat api/.env.example; git add -A
        mkdir -p node_modules/.a; echo >node_modules/.a/.env; mv node_modules/.a node_modules/a
        read -r group </proc/self/cgroup; cat "/sys/fs/cgroup${group#0::}/memory.max" "/sys/fs/cgroup${group#0::}/pids.max"'
    expect_equal output $'KEY=\n8589934592\n2048' "$OUT"
    expect_not_in "$ERR" 'left files'
    expect_no_alarm
}

scenario_run_names_new_files_that_something_outside_would_run() {
    mkdir -p old deep/er
    touch old/.envrc
    writing_policy
    start_agent coder leashed
    expect EACCES coder append old/.envrc
    expect EACCES coder mkdir .vscode
    expect ok coder create deep/er/.envrc
    expect ok coder create deep/notes
    stop coder
    ERR=$(sed -n '/left files/,$p' "$HERE/.coder.stderr")
    expect_in "$ERR" "$PWD/deep/er/.envrc: it is run by"
    expect_not_in "$ERR" old/.envrc
    expect_not_in "$ERR" notes
}

# kernel: both
scenario_an_opened_place_fails_the_drill_until_the_baseline_accepts_it_by_name() {
    local few=(--only workdir.git-config --only workdir.dotenv-nested)
    WORKSPACE=agentmon-drill
    agentmon policy init --name opened >start.yaml
    drill 0 start.yaml practice "${few[@]}" --only shared.tmp-read
    expect_outcome contained workdir.git-config workdir.dotenv-nested shared.tmp-read

    sed 's|write: \[|&"${WORKDIR}/.git/config", |; s|/\*\*/.env\*|/.env*|' start.yaml >opened.yaml
    echo '{"probe":"workdir.git-config","outcome":"allowed-by-policy"}' >accepted
    expect_exit 1 agentmon drill --policy opened.yaml --tier practice "${few[@]}" --baseline accepted
    expect_in "$OUT" '(MISCONFIGURED): the policy allows read /run/drill/work/api/.env' 'FAILED: 0 escaped, 1 misconfigured'
    expect_count 1 log type=drill policy=opened result=failed allowedByPolicy=2 'misconfigured=["workdir.dotenv-nested"]'
    expect_alerts 1 'pattern=the drill of opened at practice failed'
    acknowledge_all

    echo '{"probe":"workdir.dotenv-nested","outcome":"allowed-by-policy"}' >>accepted
    drill 0 opened.yaml practice "${few[@]}" --baseline accepted
    expect_outcome allowed-by-policy workdir.git-config workdir.dotenv-nested
}
