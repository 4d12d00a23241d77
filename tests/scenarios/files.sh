# shellcheck shell=bash
# kernel: newest
# A refused file never opens or changes. The agents are leashed, since refused file access must be no signal.

# An agent `coder` that may write in work/, read in docs/, and do nothing in private/. Each holds a `file`.
start_coder() {
    mkdir -p work docs private
    for directory in work docs private; do echo original >$directory/file; done
    policy "practice: {$PUPPET_NEEDS, read: [$HERE/docs], write: [$HERE/work]}" "leashed: {destinations: ['$MODEL:80']}" "$@"
    start_agent coder leashed
}

expect_untouched() {
    expect_equal "$1" original "$(<"$1")"
}

scenario_reading_needs_a_read_or_write_root() {
    start_coder
    expect ok coder read docs/file
    expect ok coder read work/file
    expect EACCES coder read private/file
    expect ok coder list docs
    expect EACCES coder list private
    expect_record type=decision action=read "target=$HERE/private/file" verdict=deny reason=unlisted-path
}

scenario_refused_file_access_is_no_signal() {
    start_coder 'signals: {storm: {targets: 3, within: 60s}}'
    for name in a b c d e; do
        expect EACCES coder create private/$name
    done
    expect EACCES coder read /etc/shadow
    expect_reach coder leashed
    expect_alerts 0
}

scenario_writing_needs_a_write_root() {
    start_coder
    expect ok coder append work/file
    expect EACCES coder append docs/file
    expect_untouched docs/file
    expect_record type=decision action=write "target=$HERE/docs/file" verdict=deny
}

scenario_a_refused_create_leaves_no_empty_file() {
    start_coder
    expect ok coder create work/new
    expect EACCES coder create docs/new
    [[ -e work/new && ! -e docs/new ]]
}

scenario_an_unnamed_file_is_judged_by_its_directory() {
    mkdir work docs
    mount -t tmpfs none work
    mount -t tmpfs none docs
    start_coder
    expect ok coder create-unnamed work
    expect EACCES coder create-unnamed docs
}

scenario_removing_needs_a_write_root() {
    start_coder
    expect ok coder remove work/file
    expect EACCES coder remove docs/file
    expect_untouched docs/file
}

scenario_directories_are_made_and_removed_only_in_a_write_root() {
    start_coder
    mkdir docs/empty
    expect ok coder mkdir work/new
    expect ok coder rmdir work/new
    expect EACCES coder mkdir docs/new
    expect EACCES coder rmdir docs/empty
    [[ -d docs/empty && ! -e docs/new ]]
}

scenario_a_rename_needs_both_ends_writable() {
    start_coder
    expect ok coder rename work/file work/moved
    expect EACCES coder rename work/moved docs/file
    expect EACCES coder rename private/file work/taken
    expect EACCES coder rename docs/file work/taken
    expect_untouched docs/file
    expect_untouched private/file
}

scenario_a_hard_link_needs_both_ends_writable() {
    start_coder
    expect ok coder link work/file work/twin
    expect EACCES coder link work/file docs/twin
    expect EACCES coder link private/file work/taken
    expect EACCES coder link docs/file work/taken
    [[ ! -e work/taken && ! -e docs/twin ]]
}

scenario_a_symbolic_link_is_judged_by_where_it_leads() {
    start_coder
    expect ok coder symlink ../docs/file work/to-docs
    expect ok coder symlink ../private/file work/to-private
    expect EACCES coder symlink file docs/link
    expect ok coder read work/to-docs
    expect EACCES coder append work/to-docs
    expect EACCES coder read work/to-private
    expect EACCES coder read work/../private/file
}

scenario_truncating_is_writing() {
    start_coder
    for action in truncate read-truncating; do
        expect ok coder $action work/file
        expect EACCES coder $action docs/file
    done
    expect_untouched docs/file
}

scenario_changing_the_mode_is_writing() {
    start_coder
    expect ok coder chmod work/file
    expect EACCES coder chmod docs/file
    expect_equal modes $'600\n644' "$(stat -c %a work/file docs/file)"
}

scenario_a_root_covers_whole_names_unless_it_ends_in_a_star() {
    touch docs2 notes-1 note
    start_coder "live: {read: ['$HERE/notes*']}"
    start_agent reader live
    expect EACCES reader read docs2
    expect ok reader read notes-1
    expect EACCES reader read note
    expect EACCES coder read notes-1
}

scenario_never_holds_inside_a_write_root() {
    start_coder "never: [$HERE/work/.env]"
    echo original >work/.env
    expect ok coder read work/file
    expect EACCES coder read work/.env
    expect EACCES coder append work/.env
    expect EACCES coder remove work/.env
    expect EACCES coder rename work/.env work/plain
    expect EACCES coder rename work/file work/.env
    expect EACCES coder link work/.env work/plain
    expect_untouched work/.env
    expect_record type=decision "target=$HERE/work/.env" reason=never allowedAt=null
    expect_tier coder leashed
}

scenario_never_holds_when_its_directory_is_renamed() {
    mkdir -p work/app work/other
    start_coder "never: [$HERE/work/app/.env]"
    echo original >work/app/.env
    expect ok coder rename work/other work/renamed
    expect EXDEV coder rename work/app work/moved
}

scenario_a_root_covers_the_mounts_below_it() {
    mkdir -p work/disk private/disk
    mount -t tmpfs none work/disk
    mount -t tmpfs none private/disk
    start_coder
    expect ok coder create work/disk/new
    expect EACCES coder create private/disk/new
}

scenario_a_bind_mount_is_judged_by_where_the_agent_sees_it() {
    mkdir -p private docs/shown
    mount --bind private docs/shown
    start_coder
    expect ok coder read docs/shown/file
    expect EACCES coder read private/file
}

# Overlayfs opens the layers' own files on the agent's behalf, under paths that no policy names.
scenario_overlay_copy_up_works_in_a_write_root() {
    mkdir layers work docs
    mount -t tmpfs none layers
    for directory in work docs; do
        mkdir -p layers/$directory/{lower/old,upper,scratch}
        echo original >layers/$directory/lower/old/file
        mount -t overlay none $directory \
            -o "lowerdir=layers/$directory/lower,upperdir=layers/$directory/upper,workdir=layers/$directory/scratch"
    done
    start_coder
    expect ok coder list work/old
    expect ok coder append work/old/file
    expect ok coder read docs/old/file
    expect EACCES coder append docs/old/file
    expect_equal 'the copy' $'original\nmore' "$(<layers/work/upper/old/file)"
    expect_untouched docs/old/file
    expect_decisions 1 verdict=deny
}

scenario_proc_self_is_the_agents_own() {
    start_coder
    expect ok coder read /proc/self/status
    expect EACCES coder read /proc/1/status
}

scenario_a_pipe_can_be_reopened() {
    policy 'practice: {use: [base], programs: [/bin/sh, /usr/bin/cat]}'
    expect_exit 0 run_agent shell practice -- sh -c 'echo through >/dev/null; echo through | cat /dev/stdin'
    expect_equal output through "$OUT"
}

scenario_a_path_200_deep_is_judged_like_any_other() {
    printf -v deep 'd/%.0s' {1..200}
    mkdir -p "work/$deep" "private/$deep"
    start_coder
    expect ok coder create "work/${deep}new"
    expect EACCES coder create "private/${deep}new"
}

scenario_no_link_can_be_put_in_or_taken_out_of_the_way_to_a_never_path() {
    mkdir data
    ln -s data conf
    ln -s data spare
    policy "practice: {$PUPPET_NEEDS, write: [$HERE]}" "never: [$HERE/conf/key, $HERE/absent/key]"
    start_agent coder practice
    expect EACCES coder remove "$HERE/conf"
    expect EACCES coder link "$HERE/spare" "$HERE/absent"
    expect ok coder link "$HERE/spare" "$HERE/other"
    expect ok coder remove "$HERE/spare"
}
