#pragma once

/* Finds the files from which git takes commands, wherever a repository says that they lie. */

#include "survey/found.h"

struct git_survey {
    const char *workdir, *home;  /* the second may be NULL */
    struct found_file *writable; /* borrowed: the directories besides `workdir` that the agent may write */
    bool writes_anywhere, is_after_run;

    struct found_file *files;
    struct found_file *shared_scripts; /* each script that the user's or the system's config names, as written */
    struct found_file *shared_hooks;   /* each core.hooksPath of the user's or the system's config, as written */
    struct found_file *own_hooks;      /* what may be run of the hooks of the repository that holds `workdir` */
    struct found_file *to_search;      /* directories in which git keeps those of submodules and worktrees */
    struct found_file *obeyed;         /* each config, hook and script, where `files` may have only its directory */
    struct found_file *tracking;       /* the branches of the repository that holds `workdir` that have an upstream */
    char *own_directory;               /* where that repository has its config and its branches, or NULL */
    bool has_repository, has_push_default, has_foreign_worktree;
    bool is_cut_short; /* a config says more than is read */
};

/* First this: the system's and the user's config, and the repository that holds `workdir`. Returns its top, or NULL. */
char *git_survey_begin(struct git_survey *survey);

/* For a directory with an entry `.git`. */
void git_survey_add_worktree(struct git_survey *survey, const char *top);

/* For a directory with an entry `HEAD`, `config` or `gitdir`. False if it is not one of git's, whole or damaged. */
bool git_survey_add_directory(struct git_survey *survey, const char *directory);

void git_survey_release(struct git_survey *survey);
