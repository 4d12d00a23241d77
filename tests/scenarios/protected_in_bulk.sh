# shellcheck shell=bash
# only when named
# slow
# What `run` protects, beside real npm and in a large tree.
# shellcheck source=tests/scenarios/lib/work.sh
source "$CHECKOUT/tests/scenarios/lib/work.sh"

before_each() {
    ensure_daemon
    prepare_worker
}

scenario_npm_installs_a_package_that_has_env_files_and_settings() {
    local version
    for version in 1 2; do
        mkdir -p package/.vscode
        echo "{\"name\": \"tool\", \"version\": \"$version.0.0\"}" >package/package.json
        echo "$version" | tee package/.env >package/.vscode/settings.json
        tar czf "tool-$version.tgz" package
    done
    rm -r package
    echo '{"name": "project"}' >package.json
    starter_policy shell,node
    hand_over
    # To replace a package, npm first moves the old one aside.
    for version in 1 2; do
        work 0 --env NPM_CONFIG_UPDATE_NOTIFIER=false -- npm install --offline --no-audit "./tool-$version.tgz"
        expect_equal version "$version" "$(<node_modules/tool/.env)"
        expect_not_in "$ERR" 'left files'
    done
    expect_no_alarm
}

scenario_a_new_hook_is_found_among_a_hundred_thousand_files() {
    mount -t tmpfs -o nr_inodes=200k tree "$PWD"
    cd "$PWD" || exit
    python3 -IS -c 'import os
for number in range(2500):
    directory = "%d/%d" % divmod(number, 50)
    os.makedirs(directory)
    for name in range(40):
        os.mknod("%s/file-%d" % (directory, name))'
    starter_policy shell,git
    expect_exit 0 run_agent coder leashed -- sh -ec 'cd 49/49; git init -q; echo >.git/hooks/post-merge'
    expect_in "$ERR" "$PWD/49/49/.git/hooks/post-merge: it is run by git"
    expect_not_in "$ERR" 'did not reach'
}
