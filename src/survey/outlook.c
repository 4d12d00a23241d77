#include "survey/outlook.h"

#include <glob.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "policy/covers.h"
#include "policy/own_places.h"
#include "policy/path.h"
#include "policy/places.h"
#include "survey/git_settings.h"

#define MAX_OTHER_HOMES 8
#define MAX_FILES_BYTES                                                                                                \
    (32 << 10) /* without what each shares with the one before, so it bounds the kernel's entries                      \
                */
#define SEARCH_TIME (5 * SECOND)
#define START_TIME (20 * SECOND)
#define MAX_MATCHES 32 /* of one pattern */

/* What an agent writes to a temporary directory goes with it, and the whole system is too much to search. */
static bool is_worth_searching(const char *directory) {
    for (size_t i = 0; i < TEMPORARY_DIRECTORY_COUNT; i++)
        if (text_equal(directory, temporary_directories[i]))
            return false;
    return !text_equal(directory, "/");
}

static bool expand_write_rule(const struct outlook *outlook, const struct policy_rule *rule, struct path *ret) {
    const struct policy_place place = {.workdir = outlook->workdir, .home = outlook->home, .root_fd = -1};
    struct problem unused;

    return rule->list == LIST_WRITE && path_expand(rule->text, rule->at, &place, ret, &unused) >= 0;
}

/* A pattern for a few names in a home directory is no reason to search all of that. */
static void add_matches(struct found_file **roots, const struct path *pattern, const char *anchor) {
    cleanup(closedirp) DIR *entries = opendir(*anchor ? anchor : "/");
    size_t count = 0;

    for (const struct dirent *entry; entries && count < MAX_MATCHES && (entry = readdir(entries));) {
        cleanup(freep) char *path = format("%s/%s", anchor, entry->d_name);

        if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
            path_covers(pattern, path) && is_worth_searching(path))
            count += found_add(roots, path, NULL);
    }
}

static void find_writable(struct outlook *outlook) {
    const struct policy *policy = outlook->policy;
    struct found_file *others = NULL;
    bool writes_workdir = !policy || outlook->is_learning;

    outlook->writes_anywhere = outlook->is_learning;
    for (size_t i = 0; policy && i < policy->rule_count; i++) {
        struct path path;

        if (!expand_write_rule(outlook, &policy->rules[i], &path))
            continue;
        const char *start = path.is_prefix ? strrchr(path.text, '/') : strchr(path.text, '\0');
        cleanup(freep) char *anchor = must(strndup(path.text, start - path.text));
        cleanup(freep) char *real = realpath(*anchor ? anchor : "/", NULL) ?: text_copy(anchor);

        writes_workdir |= path_within(real, outlook->workdir) || path_within(outlook->workdir, real);
        outlook->writes_anywhere |= text_equal(real, "/");
        if (policy->rules[i].preset || path_within(real, outlook->workdir))
            continue;
        if (path.is_prefix && start[1] && !strchr(path.rest, '/'))
            add_matches(&others, &path, anchor);
        else if (is_worth_searching(real))
            found_add(&others, real, NULL);
    }
    if (writes_workdir)
        found_add(&outlook->writable, outlook->workdir, NULL);
    for (const struct found_file *other = others; other; other = other->hh.next)
        found_add(&outlook->writable, other->path, NULL);
    found_release(&others);
}

static size_t shared_length(const char *first, const char *second) {
    size_t length = 0;

    while (first[length] && first[length] == second[length])
        length++;
    return length;
}

static void list_files(struct outlook *outlook, json_object *list) {
    const char *last = "";
    size_t bytes = 0;

    for (const struct found_file *file = outlook->before.git.files; file; file = file->hh.next) {
        bytes += strlen(file->path) - shared_length(file->path, last);
        last = file->path;
        if (bytes > MAX_FILES_BYTES)
            outlook->unprotected++;
        else
            json_append_text(list, file->path);
    }
}

/* Other users' homes are closed to an agent by their modes, unless it is root or works in one. */
static void list_homes(const struct outlook *outlook, json_object *list) {
    const char *in_home = places_within_home(outlook->workdir, outlook->home);
    cleanup(freep) char *around = in_home ? must(strndup(outlook->workdir, in_home - outlook->workdir)) : NULL;
    cleanup(found_release) struct found_file *homes = NULL;
    cleanup(globfree) glob_t found = {0};

    found_add(&homes, around, NULL);
    if (outlook->is_root) {
        found_add(&homes, "/root", NULL);
        glob("/home/*", GLOB_ONLYDIR, NULL, &found);
    }
    for (size_t i = 0; i < found.gl_pathc && i < MAX_OTHER_HOMES; i++)
        found_add(&homes, found.gl_pathv[i], NULL);
    for (const struct found_file *home = homes; home; home = home->hh.next)
        if (!text_equal(home->path, outlook->home ?: ""))
            json_append_text(list, home->path);
}

/* Protection goes by name. A store of shared files, such as Nix's, is mounted read-only or is not the agent's. */
static bool may_change_by_link(const struct outlook *outlook, const char *path) {
    struct stat file, directory;
    struct statvfs system;

    if (!path || stat(path, &file) < 0 || !S_ISREG(file.st_mode) || file.st_nlink < 2 ||
        (statvfs(path, &system) == 0 && (system.f_flag & ST_RDONLY)) ||
        (!outlook->is_root && file.st_uid != outlook->user && !(file.st_mode & (S_IWGRP | S_IWOTH))))
        return false;
    for (const struct found_file *root = outlook->writable; root; root = root->hh.next)
        if (stat(root->path, &directory) == 0 && directory.st_dev == file.st_dev)
            return true;
    return outlook->writes_anywhere;
}

/* Packages give their programs several names, all of which are protected. */
static char *find_linked(const struct outlook *outlook, const char *policy) {
    if (may_change_by_link(outlook, policy))
        return text_copy(policy);
    for (const struct found_file *file = outlook->before.git.obeyed; file; file = file->hh.next)
        if (!path_within(file->path, "/usr") && may_change_by_link(outlook, file->path))
            return text_copy(file->path);
    return NULL;
}

json_object *outlook_take(struct outlook *outlook) {
    json_object *seen = must(json_object_new_object()), *sealed = json_add_array(seen, "sealed");
    json_object *hooks = json_add_array(seen, "hooks");
    cleanup(freep) char *program = realpath("/proc/self/exe", NULL);
    cleanup(freep) char *policy = outlook->policy_file ? found_path(outlook->workdir, outlook->policy_file) : NULL;
    struct survey *survey = &outlook->before;

    /* The clock that file systems use. */
    clock_gettime(CLOCK_REALTIME_COARSE, &outlook->since);
    find_writable(outlook);
    survey->git.workdir = outlook->workdir;
    survey->git.home = outlook->home;
    survey->git.writable = outlook->writable;
    survey->git.writes_anywhere = outlook->writes_anywhere;
    survey->deadline = clock_boot() + START_TIME;
    survey_begin(survey);
    outlook->is_cut_short = !survey_add_tree(survey, outlook->workdir, SURVEY_DIRECTORIES) &&
                            found_has(outlook->writable, outlook->workdir);
    for (const struct found_file *root = outlook->writable; root; root = root->hh.next)
        if (!text_equal(root->path, outlook->workdir))
            survey_add_tree(survey, root->path, SURVEY_OTHER_DIRECTORIES);
    if (outlook->is_learning && outlook->home)
        survey_add_tree(survey, outlook->home, SURVEY_OTHER_DIRECTORIES);
    outlook->is_cut_short |= survey->is_cut_short || survey->git.is_cut_short;

    json_set_text(seen, "program", outlook->command ? basename(outlook->command) : NULL);
    list_homes(outlook, json_add_array(seen, "homes"));
    list_files(outlook, json_add_array(seen, "files"));
    json_append_text(sealed, program);
    /* For /dev/stdin and its like, these names would mean another file to the daemon. */
    if (policy && (text_after(policy, "/dev/fd/") || text_after(policy, "/dev/std") || path_within(policy, "/proc")))
        free(take_value(policy, realpath(policy, NULL)));
    json_append_text(sealed, policy);
    outlook->linked = find_linked(outlook, policy);
    for (const struct found_file *hook = survey->git.own_hooks; hook && !outlook->unprotected; hook = hook->hh.next)
        json_append_text(hooks, hook->path);
    return seen;
}

/* At every tier, since an agent that falls keeps its variables. */
static bool may_write_config(const struct outlook *outlook) {
    const __u32 always = GRANT(ACCESS_WRITE, TIER_PRACTICE);
    const struct policy *policy = outlook->policy;
    const char *directory = outlook->before.git.own_directory;
    cleanup(freep) char *config = directory ? found_path(directory, "config") : NULL;
    struct path path;

    for (size_t i = 0; config && policy && i < policy->rule_count; i++) {
        if (!expand_write_rule(outlook, &policy->rules[i], &path) ||
            (policy_rule_grant(&policy->rules[i]) & always) != always)
            continue;
        cleanup(freep) char *shortest = path_example(&path, "", 0);

        if (text_equal(shortest, config))
            return true;
    }
    return false;
}

char *outlook_git_settings(const struct outlook *outlook) {
    return outlook->before.git.has_repository && !may_write_config(outlook) ? git_settings_for(&outlook->before.git)
                                                                            : NULL;
}

struct found_file *outlook_find_new(const struct outlook *outlook, bool *ret_is_cut_short) {
    cleanup(survey_release) struct survey after = {
        .git = {.workdir = outlook->workdir, .home = outlook->home, .is_after_run = true},
        .since = outlook->since,
        .deadline = clock_boot() + SEARCH_TIME,
    };

    if (outlook->writable)
        survey_begin(&after);
    for (const struct found_file *root = outlook->writable; root; root = root->hh.next)
        survey_add_tree(&after, root->path, SIZE_MAX);
    *ret_is_cut_short = after.is_cut_short || after.git.is_cut_short;
    return survey_list_new(&after, &outlook->before);
}

void outlook_release(struct outlook *outlook) {
    survey_release(&outlook->before);
    found_release(&outlook->writable);
    free(take_ptr(outlook->linked));
}
