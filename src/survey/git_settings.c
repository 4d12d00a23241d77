#include "survey/git_settings.h"

#include <ctype.h>
#include <limits.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "survey/git_config.h"

#define REMOTE_BRANCHES "refs/remotes/origin/"
#define MAX_BRANCHES 100
#define MAX_ENTRIES 2000

struct branches {
    const struct git_survey *survey;
    struct found_file *names;
    size_t entries_read;
};

/* A name stands between quotes, and before the first `=` of its setting. */
static bool is_plain(const char *name) {
    for (const char *letter = name; *letter; letter++)
        if (iscntrl((unsigned char)*letter) || strchr("'= ", *letter))
            return false;
    return *name && strlen(name) <= NAME_MAX;
}

static void add_branch(struct branches *branches, const char *name) {
    if (HASH_COUNT(branches->names) < MAX_BRANCHES && is_plain(name) && !text_equal(name, "HEAD") &&
        !found_has(branches->survey->tracking, name))
        found_add(&branches->names, name, NULL);
}

/* `start` is empty, or ends in a slash. */
static void add_loose(struct branches *branches, const char *start) {
    cleanup(freep) char *directory = format("%s/" REMOTE_BRANCHES "%s", branches->survey->own_directory, start);
    cleanup(closedirp) DIR *entries = strlen(start) < NAME_MAX ? opendir(directory) : NULL;

    for (const struct dirent *entry; entries && branches->entries_read++ < MAX_ENTRIES && (entry = readdir(entries));) {
        cleanup(freep) char *name = format("%s%s%s", start, entry->d_name, entry->d_type == DT_DIR ? "/" : "");

        if (*entry->d_name != '.')
            (entry->d_type == DT_DIR ? add_loose : add_branch)(branches, name);
    }
}

static void add_packed(struct branches *branches) {
    cleanup(freep) char *path = format("%s/packed-refs", branches->survey->own_directory), *text = git_file_read(path);

    for (char *rest = text; rest;) {
        const char *name = text_after(strchrnul(strsep(&rest, "\n"), ' '), " " REMOTE_BRANCHES);

        if (name)
            add_branch(branches, name);
    }
}

char *git_settings_for(const struct git_survey *survey) {
    struct branches branches = {.survey = survey};
    struct buffer out = {0};

    buffer_add_text(&out, "'branch.autoSetupMerge=false'");
    if (!survey->has_push_default)
        buffer_add_text(&out, " 'push.default=current'");
    /* Or `git gc` would fail at the files of a worktree that is not the agent's. */
    if (survey->has_foreign_worktree)
        buffer_add_text(&out,
                        " 'gc.worktreePruneExpire=never' 'gc.reflogExpire=never' 'gc.reflogExpireUnreachable=never'");
    if (survey->own_directory) {
        add_loose(&branches, "");
        add_packed(&branches);
    }
    for (const struct found_file *name = branches.names; name; name = name->hh.next)
        buffer_printf(&out, " 'branch.%s.remote=origin' 'branch.%s.merge=refs/heads/%s'", name->path, name->path,
                      name->path);
    found_release(&branches.names);
    return out.bytes;
}
