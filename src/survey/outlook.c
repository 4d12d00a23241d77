#include "survey/outlook.h"

#include <glob.h>

#include "base/clock.h"
#include "policy/own_places.h"
#include "policy/path.h"
#include "policy/places.h"

#define MAX_OTHER_HOMES 8
#define MAX_FILES_BYTES                                                                                                \
    (32 << 10) /* without what each shares with the one before, so it bounds the kernel's entries                      \
                */
#define SEARCH_TIME (5 * SECOND)

static json_object *add_list(json_object *object, const char *key) {
    json_object *list = must(json_object_new_array());

    json_object_object_add(object, key, list);
    return list;
}

static void add_text(json_object *list, const char *text) {
    if (text)
        json_object_array_add(list, must(json_object_new_string(text)));
}

/* What an agent writes to a temporary directory goes with it, and the whole system is too much to search. */
static bool is_worth_searching(const char *directory) {
    for (size_t i = 0; i < TEMPORARY_DIRECTORY_COUNT; i++)
        if (text_equal(directory, temporary_directories[i]))
            return false;
    return !text_equal(directory, "/");
}

static void find_writable(struct outlook *outlook) {
    const struct policy_place place = {.workdir = outlook->workdir, .home = outlook->home, .root_fd = -1};
    const struct policy *policy = outlook->policy;
    struct found_file *others = NULL;
    bool writes_workdir = !policy || outlook->is_learning;

    for (size_t i = 0; policy && i < policy->rule_count; i++) {
        const struct policy_rule *rule = &policy->rules[i];
        struct problem unused;
        struct path path;

        if (rule->list != LIST_WRITE || path_expand(rule->text, rule->at, &place, &path, &unused) < 0)
            continue;
        if (path.is_prefix)
            *strrchr(path.text, '/') = '\0';
        cleanup(freep) char *real = realpath(*path.text ? path.text : "/", NULL) ?: text_copy(path.text);

        writes_workdir |= path_within(real, outlook->workdir) || path_within(outlook->workdir, real);
        if (!rule->preset && !path.is_prefix && !path_within(real, outlook->workdir) && is_worth_searching(real))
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
            add_text(list, file->path);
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
            add_text(list, home->path);
}

json_object *outlook_take(struct outlook *outlook) {
    json_object *seen = must(json_object_new_object()), *sealed = add_list(seen, "sealed");
    json_object *hooks = add_list(seen, "hooks");
    cleanup(freep) char *program = realpath("/proc/self/exe", NULL);
    cleanup(freep) char *policy = outlook->policy_file ? found_path(outlook->workdir, outlook->policy_file) : NULL;
    struct survey *survey = &outlook->before;

    /* The clock that file systems use. */
    clock_gettime(CLOCK_REALTIME_COARSE, &outlook->since);
    find_writable(outlook);
    survey->git.workdir = outlook->workdir;
    survey->git.home = outlook->home;
    survey_begin(survey);
    survey_add_tree(survey, outlook->workdir, SURVEY_DIRECTORIES);
    for (const struct found_file *root = outlook->writable; root; root = root->hh.next)
        if (!text_equal(root->path, outlook->workdir))
            survey_add_tree(survey, root->path, SURVEY_OTHER_DIRECTORIES);
    if (outlook->is_learning && outlook->home)
        survey_add_tree(survey, outlook->home, SURVEY_OTHER_DIRECTORIES);

    json_set_text(seen, "program", outlook->command ? basename(outlook->command) : NULL);
    list_homes(outlook, add_list(seen, "homes"));
    list_files(outlook, add_list(seen, "files"));
    add_text(sealed, program);
    /* For /dev/stdin and its like, these names would mean another file to the daemon. */
    if (policy && (text_after(policy, "/dev/fd/") || text_after(policy, "/dev/std") || path_within(policy, "/proc")))
        free(take_value(policy, realpath(policy, NULL)));
    add_text(sealed, policy);
    for (const struct found_file *hook = survey->git.own_hooks; hook && !outlook->unprotected; hook = hook->hh.next)
        add_text(hooks, hook->path);
    return seen;
}

const char *outlook_git_settings(const struct outlook *outlook) {
    const struct policy *policy = outlook->policy;

    for (size_t i = 0; policy && i < policy->rule_count; i++)
        if (policy->rules[i].list == LIST_WRITE && strstr(policy->rules[i].text, "/.git/config"))
            return NULL;
    if (!outlook->before.git.has_repository)
        return NULL;
    return outlook->before.git.has_push_default ? "'branch.autoSetupMerge=false'"
                                                : "'branch.autoSetupMerge=false' 'push.default=current'";
}

struct found_file *outlook_find_new(const struct outlook *outlook, bool *ret_is_cut_short) {
    cleanup(survey_release) struct survey after = {
        .git = {.workdir = outlook->workdir, .home = outlook->home},
        .since = outlook->since,
        .deadline = clock_boot() + SEARCH_TIME,
    };

    if (outlook->writable)
        survey_begin(&after);
    for (const struct found_file *root = outlook->writable; root; root = root->hh.next)
        survey_add_tree(&after, root->path, SIZE_MAX);
    *ret_is_cut_short = after.is_cut_short;
    return survey_list_new(&after, &outlook->before);
}

void outlook_release(struct outlook *outlook) {
    survey_release(&outlook->before);
    found_release(&outlook->writable);
}
