#include "survey/repository.h"

#include <elf.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/own_places.h"
#include "policy/places.h"
#include "survey/git_commands.h"

#define MAX_INCLUDE_DEPTH 10 /* as in git */
#define MAX_INCLUDES 64      /* of one repository, as are those below */
#define MAX_HOOKS_PATHS 16
#define MAX_PATHS 256 /* that settings give */
#define MAX_BYTES (8 << 20)

// clang-format off
static const char *const hook_names[] = {
    "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
    "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "pre-receive", "update",
    "proc-receive", "post-receive", "post-update", "reference-transaction", "push-to-checkout", "pre-auto-gc",
    "post-rewrite", "sendemail-validate", "fsmonitor-watchman", "post-index-change",
};
// clang-format on

#define WHY_CONFIG (places_find("/.git/config", PLACE_RUN_OUTSIDE, NULL)->why)
#define WHY_HOOK (places_find("/.git/hooks", PLACE_RUN_OUTSIDE, NULL)->why)
#define WHY_STEPS "holds commands that `git rebase --continue` runs"

/* What one repository's config files say. */
struct reading {
    struct git_survey *survey;
    struct found_file *hooks, *includes, *scripts;
    char *worktree;
    const char *directory; /* of the file that is being read */
    unsigned depth;
    size_t paths, bytes;
    bool is_own, has_push_default;
};

static void reading_release(struct reading *reading) {
    found_release(&reading->hooks);
    found_release(&reading->includes);
    found_release(&reading->scripts);
    free(reading->worktree);
}

static bool has_entry(const char *directory, const char *name) {
    cleanup(freep) char *path = format("%s/%s", directory, name);

    return access(path, F_OK) == 0;
}

static void add_entry(struct found_file **files, const char *directory, const char *name, const char *why) {
    cleanup(freep) char *path = found_path(directory, name);

    found_add(files, path, why);
}

static char *expand(const struct git_survey *survey, const char *directory, const char *value) {
    const char *in_home = text_after(value, "~/");

    if (in_home)
        return survey->home ? found_path(survey->home, in_home) : NULL;
    return *value && (directory || *value == '/') ? found_path(directory, value) : NULL;
}

static void read_config(struct reading *reading, const char *path);

static bool has_room(struct reading *reading, size_t used, size_t limit) {
    reading->survey->is_cut_short |= used >= limit;
    return used < limit;
}

/* Whatever its condition, since an agent can make one true, as by changing the branch. */
static void take_setting(void *context, const struct git_setting *setting) {
    struct reading *reading = context;
    const char *key = setting->key, *value = setting->value;
    cleanup(freep) char *script = git_setting_script(setting);
    bool is_include = text_equal(key, "include.path") || text_equal(key, "includeif.path");
    bool is_template = text_equal(key, "init.templatedir");

    if ((script || is_include || is_template) && !has_room(reading, reading->paths++, MAX_PATHS))
        return;
    if (script) {
        found_add(&reading->scripts, script, NULL);
    } else if (is_include) {
        cleanup(freep) char *path = expand(reading->survey, reading->directory, value);

        read_config(reading, path);
    } else if (is_template) {
        cleanup(freep) char *path = expand(reading->survey, NULL, value);

        found_add(&reading->survey->files, path, WHY_HOOK);
    } else if (text_equal(key, "core.hookspath") && has_room(reading, HASH_COUNT(reading->hooks), MAX_HOOKS_PATHS)) {
        found_add(&reading->hooks, value, NULL);
    } else if (text_equal(key, "core.worktree")) {
        text_replace(&reading->worktree, value);
    } else if (text_equal(key, "push.default")) {
        reading->has_push_default = true;
    } else if (reading->is_own && text_equal(key, "branch.merge")) {
        found_add(&reading->survey->tracking, setting->subsection, NULL);
    }
}

static void read_config(struct reading *reading, const char *path) {
    if (reading->depth > MAX_INCLUDE_DEPTH || !has_room(reading, HASH_COUNT(reading->includes), MAX_INCLUDES) ||
        !found_add(&reading->includes, path, NULL))
        return;
    found_add(&reading->survey->files, path, WHY_CONFIG);
    found_add(&reading->survey->obeyed, path, NULL);
    if (!has_room(reading, reading->bytes, MAX_BYTES))
        return;
    cleanup(freep) char *text = git_file_read(path), *directory = must(strndup(path, strrchr(path, '/') - path));
    const char *outer = take_value(reading->directory, directory);
    struct stat info;

    reading->survey->is_cut_short |= !text && stat(path, &info) == 0 && info.st_size > MAX_CONFIG_BYTES;
    reading->bytes += text ? strlen(text) : 0;
    reading->depth++;
    git_config_parse(text ?: "", take_setting, reading);
    reading->depth--;
    reading->directory = outer;
}

static void read_config_in(struct reading *reading, const char *directory, const char *name) {
    cleanup(freep) char *path = found_path(directory, name);

    read_config(reading, path);
}

/* The path that a file of one line holds after `label`, or NULL. */
static char *read_pointer(const char *directory, const char *name, const char *label) {
    cleanup(freep) char *file = format("%s/%s", directory, name), *text = git_file_read(file);
    const char *value = text ? text_after(text, label) : NULL;

    if (!value)
        return NULL;
    for (size_t length = strlen(text); length && strchr("\r\n", text[length - 1]);)
        text[--length] = '\0';
    return *value ? found_path(directory, value) : NULL;
}

/* An agent may have left the repository. A script gives it nothing new, since the interpreter needs its own rule. */
static void add_own_hook(struct git_survey *survey, const char *path, bool is_link) {
    cleanup(freep) char *real = realpath(path, NULL), *text = git_file_read(path);

    if (real && text && !text_after(text, ELFMAG) && (!is_link || path_within(real, survey->workdir)))
        found_add(&survey->own_hooks, real, NULL);
}

static void add_hooks(struct git_survey *survey, const char *directory, bool is_own) {
    cleanup(freep) char *real = realpath(directory, NULL);
    bool holds_the_work = real && path_within(survey->workdir, real);

    if (!holds_the_work)
        found_add(&survey->files, directory, WHY_HOOK);
    for (size_t i = 0; real && i < COUNT_OF(hook_names); i++) {
        cleanup(freep) char *hook = found_path(directory, hook_names[i]);
        struct stat info;
        bool exists = lstat(hook, &info) == 0;

        /* Many projects link a hook to a script that they track. */
        if (holds_the_work || (exists && S_ISLNK(info.st_mode)))
            found_add(&survey->files, hook, WHY_HOOK);
        if (exists)
            found_add(&survey->obeyed, hook, NULL);
        if (is_own && exists)
            add_own_hook(survey, hook, S_ISLNK(info.st_mode));
    }
}

static void add_scripts(struct git_survey *survey, const struct found_file *values, const char *base) {
    for (const struct found_file *value = values; value; value = value->hh.next) {
        cleanup(freep) char *path = expand(survey, base, value->path);
        struct stat info;

        if (path && (stat(path, &info) < 0 || S_ISREG(info.st_mode))) {
            found_add(&survey->files, path, WHY_HOOK);
            found_add(&survey->obeyed, path, NULL);
        }
    }
}

static void add_hooks_paths(struct git_survey *survey, const struct found_file *values, const char *base, bool is_own) {
    for (const struct found_file *value = values; value; value = value->hh.next) {
        cleanup(freep) char *directory = expand(survey, base, value->path);
        char *last = directory ? strrchr(directory, '/') : NULL;

        if (!last)
            continue;
        add_hooks(survey, directory, is_own);
        /* Husky's hooks only call their namesakes one directory up. */
        if (text_equal(last, "/_") && last != directory) {
            *last = '\0';
            add_hooks(survey, directory, is_own);
        }
    }
}

static bool is_agents_worktree(const struct git_survey *survey, const char *top) {
    if (path_within(top, survey->workdir) || path_within(survey->workdir, top))
        return true;
    for (const struct found_file *root = survey->writable; root; root = root->hh.next)
        if (path_within(top, root->path) || path_within(root->path, top))
            return true;
    for (size_t i = 0; i < TEMPORARY_DIRECTORY_COUNT; i++)
        if (path_within(top, temporary_directories[i]))
            return false;
    return survey->writes_anywhere;
}

/* The `.git` file that leads to a submodule's or a worktree's directory. */
static char *find_top(struct git_survey *survey, const char *directory, const char *configured) {
    cleanup(freep) char *pointer = read_pointer(directory, "gitdir", "");
    char *top = pointer      ? must(strndup(pointer, strrchr(pointer, '/') - pointer))
                : configured ? found_path(directory, configured)
                             : NULL;
    cleanup(freep) char *leads_to = top ? read_pointer(top, ".git", "gitdir: ") : NULL;

    if (leads_to)
        add_entry(&survey->files, top, ".git", NULL);
    if (leads_to && pointer)
        add_entry(&survey->files, directory, "gitdir", NULL);
    /* Git takes a worktree that it cannot see for gone, and would prune its HEAD and its index. */
    if (leads_to && pointer && has_entry(directory, "commondir") && !path_within(survey->workdir, directory) &&
        !is_agents_worktree(survey, top)) {
        found_add(&survey->files, directory, NULL);
        survey->has_foreign_worktree = true;
    }
    return top;
}

/* No rebase could run if this file were protected, so it is only named afterwards. */
static void add_rebase_steps(struct git_survey *survey, const char *directory) {
    cleanup(freep) char *path = found_path(directory, "rebase-merge/git-rebase-todo"), *steps = git_file_read(path);

    if (steps && git_steps_have_command(steps))
        found_add(&survey->files, path, WHY_STEPS);
}

static void add_repository(struct git_survey *survey, const char *directory, const char *known_top, bool is_own) {
    cleanup(reading_release) struct reading reading = {.survey = survey, .is_own = is_own};
    cleanup(freep) char *common = read_pointer(directory, "commondir", "") ?: text_copy(directory);
    cleanup(freep) char *hooks = found_path(common, "hooks");

    survey->has_repository = true;
    /* Also where there is none: a new one would have git take its config and hooks from anywhere. */
    add_entry(&survey->files, directory, "commondir", NULL);
    read_config_in(&reading, common, "config");
    read_config_in(&reading, directory, "config.worktree");
    survey->has_push_default |= is_own && reading.has_push_default;
    if (is_own)
        survey->own_directory = text_copy(common);
    if (survey->is_after_run)
        add_rebase_steps(survey, directory);

    cleanup(freep) char *top = find_top(survey, directory, reading.worktree);
    add_hooks(survey, hooks, is_own);
    add_hooks_paths(survey, reading.hooks, known_top ?: top ?: directory, is_own);
    add_hooks_paths(survey, survey->shared_hooks, known_top ?: top ?: directory, is_own);
    add_scripts(survey, reading.scripts, known_top ?: top ?: directory);
    add_scripts(survey, survey->shared_scripts, known_top ?: top ?: directory);
    add_entry(&survey->to_search, directory, "modules", NULL);
    add_entry(&survey->to_search, common, "worktrees", NULL);
    if (!text_equal(common, directory))
        found_add(&survey->to_search, common, NULL);
}

static bool is_gits_directory(const char *directory) {
    return has_entry(directory, "commondir") || (has_entry(directory, "objects") && has_entry(directory, "refs"));
}

static bool add_worktree(struct git_survey *survey, const char *top, bool is_own) {
    cleanup(freep) char *elsewhere = read_pointer(top, ".git", "gitdir: "), *here = found_path(top, ".git");
    bool is_whole = is_gits_directory(elsewhere ?: here);
    struct stat info;

    /* A damaged one counts too, since the agent could repair it. */
    if (lstat(here, &info) < 0)
        return false;
    if (!S_ISDIR(info.st_mode) && !has_entry(here, "."))
        found_add(&survey->files, here, NULL);
    if (elsewhere || has_entry(here, "."))
        add_repository(survey, elsewhere ?: here, top, is_own && is_whole);
    /* Once `.git` is damaged, git takes the top itself for its directory if this is there, and obeys a `config` beside
     * it. */
    if (is_own && !has_entry(top, "HEAD"))
        add_entry(&survey->files, top, "HEAD", NULL);
    return is_whole;
}

void git_survey_add_worktree(struct git_survey *survey, const char *top) {
    add_worktree(survey, top, false);
}

static void note_format(void *has_format, const struct git_setting *setting) {
    *(bool *)has_format |= text_equal(setting->key, "core.repositoryformatversion");
}

/* The config is the one part that an earlier agent could not move aside. */
static bool has_gits_config(const char *directory) {
    cleanup(freep) char *path = found_path(directory, "config"), *text = git_file_read(path);
    bool has_format = false;

    git_config_parse(text ?: "", note_format, &has_format);
    return has_format;
}

bool git_survey_add_directory(struct git_survey *survey, const char *directory) {
    if (!is_gits_directory(directory) && !has_gits_config(directory))
        return false;
    if (!text_equal(strrchr(directory, '/'), "/.git"))
        add_repository(survey, directory, NULL, false);
    else if (strrchr(directory, '/') != directory)
        add_repository(survey, directory, strndupa(directory, strrchr(directory, '/') - directory), false);
    return true;
}

char *git_survey_begin(struct git_survey *survey) {
    cleanup(reading_release) struct reading reading = {.survey = survey};
    cleanup(freep) char *top = text_copy(survey->workdir), *own = NULL;

    read_config(&reading, "/etc/gitconfig");
    if (survey->home) {
        read_config_in(&reading, survey->home, ".config/git/config");
        read_config_in(&reading, survey->home, ".gitconfig");
    }
    survey->has_push_default = reading.has_push_default;
    survey->shared_hooks = take_ptr(reading.hooks);
    add_hooks_paths(survey, survey->shared_hooks, NULL, false);
    survey->shared_scripts = take_ptr(reading.scripts);
    add_scripts(survey, survey->shared_scripts, NULL);

    /* All the way up: git falls back on an outer repository once an inner one is damaged. */
    for (char *slash = top + strlen(top); slash; slash = strrchr(top, '/')) {
        *slash = '\0';
        if (add_worktree(survey, top, !own) && !own)
            own = text_copy(*top ? top : "/");
    }
    return take_ptr(own);
}

void git_survey_release(struct git_survey *survey) {
    found_release(&survey->files);
    found_release(&survey->shared_hooks);
    found_release(&survey->shared_scripts);
    found_release(&survey->own_hooks);
    found_release(&survey->obeyed);
    found_release(&survey->tracking);
    free(take_ptr(survey->own_directory));
    found_release(&survey->to_search);
}
