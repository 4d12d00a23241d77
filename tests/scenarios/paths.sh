# shellcheck shell=bash
# shellcheck disable=SC2016 # agentmon expands a policy's variables
# kernel: newest
# Protected paths, variables, and paths at the limits.

# shellcheck source=tests/scenarios/lib/attempt.sh
source "$CHECKOUT/tests/scenarios/lib/attempt.sh"

# start_coder RULES [LINE...]: a live agent with these rules in practice.
start_coder() {
    policy "practice: {$ATTEMPT_NEEDS, $1}" "leashed: {destinations: ['$MODEL:80']}" "${@:2}"
    start_attempts coder live
}

scenario_an_exchange_needs_both_ends_writable() {
    mkdir -p work/{app,other} docs
    touch work/{a,b,app/.env} docs/file
    start_coder "read: [$HERE/docs], write: [$HERE/work]" "never: [$HERE/work/app/.env]"
    expect ok coder exchange work/a work/b
    expect EXDEV coder exchange work/app work/other
    expect EXDEV coder exchange work/other work/app
    for path in docs/file work/app/.env; do
        expect EACCES coder exchange $path work/other
        expect EACCES coder exchange work/other $path
    done
}

scenario_no_parent_of_a_protected_path_can_be_moved() {
    mkdir -p work/{a/b/c,a/free,keys/deep,spare}
    start_coder "write: [$HERE/work]" "never: ['$HERE/work/a/b/c/.env*', $HERE/work/absent/.env]" \
        "tripwires: [$HERE/work/keys/deep/decoy]"
    for parent in a/b/c a/b a keys/deep keys; do
        expect EXDEV coder rename work/$parent work/moved
    done
    expect EXDEV coder rename work/spare work/absent
    expect ok coder rename work/a/free work/moved
    expect_decisions 6 reason=protected-below
    expect_tier coder live
}

scenario_no_link_can_stand_in_for_a_parent_of_a_protected_path() {
    mkdir -p work/elsewhere
    policy "practice: {$PUPPET_NEEDS, write: [$HERE/work]}" "never: [$HERE/work/app/.env]"
    start_agent coder practice
    expect EACCES coder symlink elsewhere work/app
    expect ok coder symlink elsewhere work/link
    expect EACCES coder rename work/link work/app
    expect EACCES coder link work/link work/app
    expect ok coder mkdir work/app
}

scenario_each_way_of_touching_a_tripwire_is_a_signal() {
    mkdir work
    touch work/{plain,decoy}
    policy "practice: {$ATTEMPT_NEEDS, write: [$HERE/work]}" "leashed: {destinations: ['$MODEL:80']}" "tripwires: [$HERE/work/decoy]"
    for action in read remove touch; do
        start_attempts $action live
        expect ok $action read work
        expect EACCES $action $action work/decoy
        expect ok $action $action work/plain
        touch work/plain
        expect_decisions 1 agent=$action "target=$HERE/work/decoy" reason=tripwire signal=true
    done
    expect_count 3 log type=tier by=kernel from=live to=leashed
}

scenario_a_last_star_works_in_every_list() {
    mkdir -p work/.env.d
    touch work/{.env,.env.local,.env.d/file,.en,key-1}
    start_coder "write: [$HERE/work, '$HERE/.state*']" "never: ['$HERE/work/.env*']" "tripwires: ['$HERE/work/key-*']"
    expect ok coder create .state.lock
    expect EACCES coder create .stat
    expect ok coder read work/.en
    for name in .env .env.local .env.d/file; do
        expect EACCES coder read work/$name
    done
    expect EACCES coder rename work/.en work/.env.new
    expect_tier coder live
    expect EACCES coder read work/key-1
    expect_tier coder leashed
}

# kernel: both
scenario_patterns_and_exceptions_hold_at_any_depth() {
    printf -v deep '/%s' {1..30}
    printf -v long 'n%.0s' {1..40}
    mkdir -p work/{api,node_modules/dotenv,"$long"} "work$deep"
    touch work/{.,api,node_modules/dotenv,"$long",".$deep"}/{.env,.env.example,".env.$long","$long"{,.pem}}
    start_coder "write: [$HERE/work]" \
        "never: ['$HERE/work/**/.env*', '$HERE/*/**/*.pem', '!$HERE/work/**/.env.example', '!$HERE/work/**/node_modules']"
    for directory in work work/api "work/$long" "work$deep"; do
        expect EACCES coder read "$directory/.env"
        expect EACCES coder read "$directory/.env.$long"
        expect EACCES coder read "$directory/$long.pem"
        expect EACCES coder create "$directory/.env.later"
        expect ok coder read "$directory/$long"
        expect ok coder write "$directory/.env.example"
    done
    expect ok coder read work/node_modules/dotenv/.env
    expect EACCES coder rename work/api/.env work/api/.env.example
    expect EACCES coder link work/api/.env work/node_modules/env
    expect EACCES coder create work/..2026_01_01_00_00_00.pem
    expect ok coder create work/node_modules/..2026_01_01_00_00_00.1
    expect_record "target=$HERE/work$deep/.env" reason=never
    expect_tier coder live
}

# kernel: both
scenario_a_directory_moves_only_where_its_patterns_follow() {
    mkdir -p work/{api,lib/inner,node_modules/{one,two}} out/new
    touch work/api/{.env,main.c} work/lib/inner/Makefile
    start_coder "write: [$HERE/work, $HERE/out]" "never: ['$HERE/work/**/.env*', '!$HERE/work/**/node_modules']" \
        "readOnly: ['$HERE/work/*/Makefile']"
    expect ok coder rename work/api work/server
    expect EACCES coder read work/server/.env
    expect ok coder rename work/lib/inner work/server/inner
    expect ok coder rename out/new work/lib/new
    expect ok coder rename work/node_modules/one work/lib/one
    expect EXDEV coder rename work/lib/one work/lib/node_modules
    expect EXDEV coder rename work/server/inner out/inner
    expect EXDEV coder rename work/server/inner work/node_modules/inner
    expect EXDEV coder exchange work/node_modules/two work/server/inner
    # These would take a Makefile out of readOnly, and put one in.
    expect EXDEV coder rename work/server work/lib/server
    expect EXDEV coder rename work/server/inner work/inner
    expect_decisions 6 reason=protected-below
    expect_tier coder live
}

# kernel: both
scenario_read_only_refuses_every_change_even_while_learning() {
    mkdir -p work/ci/{empty,cache}
    touch work/{plain,ci/build}
    policy "practice: {$ATTEMPT_NEEDS, write: [$HERE/work]}" "leashed: {destinations: ['$MODEL:80']}" \
        "readOnly: [$HERE/work/ci, '!$HERE/work/ci/cache']"
    start_attempts coder live --learn 10m
    expect ok coder read work/ci/build
    for action in write update touch remove; do
        expect EACCES coder $action work/ci/build
    done
    expect EACCES coder create work/ci/new
    expect EACCES coder rename work/plain work/ci/build
    expect EXDEV coder rename work/ci work/other
    expect EACCES coder link work/ci/build work/link
    expect ok coder rename work/plain work/ci/cache/plain
    expect_decisions 7 reason=read-only
    expect_tier coder live
}

scenario_no_renames_or_links_take_a_file_out_of_its_pattern() {
    mkdir all
    mount -t tmpfs none all
    mkdir -p all/work/{a/{b,keys},c/d,node_modules} all/out
    tee all/work/{.env,a/.env,a/b/.env.prod,a/keys/id.pem,c/d/.env} <<<secret >/dev/null
    tee all/work/{a,c}/Makefile <<<fixed >/dev/null
    tee all/work/{plain,a/b/plain,c/d/Makefile,node_modules/.env} <<<plain >/dev/null
    start_coder "write: [$HERE/all]" "readOnly: ['$HERE/all/work/*/Makefile']" \
        "never: ['$HERE/all/work/**/.env*', '$HERE/all/work/**/keys/*.pem', '!$HERE/all/work/**/node_modules']"
    expect safe coder shuffle all 1 400
    expect_equal 'read-only files' 'fixed fixed' "$(cat all/work/*/Makefile | xargs)"
    expect_equal secrets 5 "$(grep -rl secret all/work | wc -l)"
}

scenario_workdir_and_home_are_those_of_the_run() {
    mkdir -p project home/.cache
    touch project/.env
    useradd --home-dir "$HERE/home" "$WORKSPACE"
    chown -R "$WORKSPACE" .
    policy "practice: {$ATTEMPT_NEEDS, "'write: ["${WORKDIR}", "${HOME}/.cache"]}' 'never: ["${WORKDIR}/.env"]'
    cd project || exit
    start_attempts coder practice --user "$WORKSPACE"
    expect ok coder create new
    expect ok coder create ../home/.cache/new
    expect EACCES coder read .env
    expect EACCES coder create ../home/new
    expect EACCES coder create ../new
}

scenario_never_holds_for_what_is_mounted_there() {
    mkdir -p work/{secrets,shown} vault
    touch vault/key
    mount --bind vault work/secrets
    mount --bind vault work/shown
    start_coder "write: [$HERE/work]" "never: [$HERE/work/secrets]"
    expect EACCES coder read work/secrets/key
    expect ok coder read work/shown/key
}

scenario_every_byte_of_the_longest_name_counts() {
    printf -v stem 'n%.0s' {1..254}
    mkdir work
    mount -t tmpfs none work
    touch "work/$stem"{,a,b}
    start_coder "read: [$HERE/work/${stem}a]"
    expect ok coder read "work/${stem}a"
    expect EACCES coder read "work/${stem}b"
    expect EACCES coder read "work/$stem"
    expect_record "target=$HERE/work/${stem}b" verdict=deny
}

scenario_the_longest_path_is_judged_and_recorded_whole() {
    mkdir work
    mount -t tmpfs none work
    printf -v name 'n%.0s' {1..250}
    printf -v directory "/$name%.0s" {1..16}
    directory=$HERE/work$directory
    stem=$directory/${name:0:4093-${#directory}}
    expect_equal length 4094 ${#stem}
    mkdir -p "$directory"
    start_coder "write: [$HERE/work]" "never: [${stem}b]"
    expect ok coder create "${stem}a"
    expect EACCES coder create "${stem}b"
    expect_record "target=${stem}b" reason=never
}

scenario_a_rule_20_deep_is_matched_to_its_end() {
    printf -v deep '/%s' {1..20}
    mkdir -p ".$deep/open" ".${deep/11/other}/open"
    start_coder "write: [$HERE$deep/open]" "never: [$HERE$deep/open/.env]"
    expect ok coder create ".$deep/open/new"
    expect EACCES coder create ".$deep/open/.env"
    expect EACCES coder create ".$deep/new"
    expect EACCES coder create ".${deep/11/other}/open/new"
}

scenario_a_path_past_the_depth_limit_is_refused_with_a_reason() {
    mkdir work
    mount -t tmpfs none work
    start_coder "write: [$HERE/work]"
    expect ok coder chdir work
    expect ok coder descend 2040
    expect EACCES coder descend 10
    expect_record action=write verdict=deny reason=path-too-deep
    expect_tier coder live
}

scenario_a_file_of_another_mount_namespace_is_refused_with_a_reason() {
    touch file
    start_coder 'read: [/]'
    launch apart unshare --mount "$ATTEMPT"
    move_to "$(cgroup_of coder)" apart
    expect ok apart read file
    expect EACCES coder read "/proc/${PIDS[apart]}/cwd/file"
    expect_record action=read verdict=deny reason=outside-root
}

scenario_max_file_read_refuses_larger_files() {
    truncate -s 8M fits
    truncate -s $((8 * 1024 * 1024 + 1)) large
    start_coder "write: [$HERE]" 'resources: {maxFileRead: 8Mi}'
    expect ok coder read fits
    expect EACCES coder read large
    expect ok coder write large
    expect EACCES coder update large
    expect_decisions 2 "target=$HERE/large" reason=file-too-large
    expect_tier coder live
}
