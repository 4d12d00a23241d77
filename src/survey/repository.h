#pragma once

/* Finds the files from which git takes commands, wherever a repository says that they lie. */

#include "survey/found.h"

struct git_survey {
    const char *workdir, *home; /* the second may be NULL */
    struct found_file *files;
    struct found_file *shared_hooks; /* each core.hooksPath of the user's or the system's config, as written */
    struct found_file *own_hooks;    /* what may be run of the hooks of the repository that holds `workdir` */
    struct found_file *to_search;    /* directories in which git keeps those of submodules and worktrees */
    bool has_repository, has_push_default;
};

/* First this: the system's and the user's config, and the repository that holds `workdir`. Returns its top, or NULL. */
char *git_survey_begin(struct git_survey *survey);

/* For a directory with an entry `.git`. */
void git_survey_add_worktree(struct git_survey *survey, const char *top);

/* For a directory with an entry `HEAD`. False if git would not take it for one of its own. */
bool git_survey_add_directory(struct git_survey *survey, const char *directory);

void git_survey_release(struct git_survey *survey);
