#pragma once

/* Looks through the directories that an agent can write, for files that something outside it will run. */

#include <stdint.h>
#include <time.h>

#include "survey/repository.h"

#define SURVEY_DIRECTORIES 2000 /* before a run, in the work directory */
#define SURVEY_OTHER_DIRECTORIES 200
#define SURVEY_GITS_DIRECTORIES 2000 /* before a run, of all submodules and worktrees */

struct survey {
    struct git_survey git; /* its `files` are all that were found */

    struct timespec since;             /* after a run: when that began */
    uint64_t deadline;                 /* boot time, or 0 */
    struct found_file *unreadable;     /* after a run: directories that were closed during it */
    const struct found_file *searched; /* the last of `to_search` that has been read */
    size_t gits_read;                  /* directories within git's own */
    bool is_cut_short;
};

/* The repository around the work directory, whether or not its files exist yet. Comes first. */
void survey_begin(struct survey *survey);

/*
 * Reads at most `limit` directories, nearest first, and follows no link and enters no mount. Before a run it leaves out
 * node_modules. After one it leaves out directories that cannot hold anything new. False if there were more than
 * `limit`.
 */
bool survey_add_tree(struct survey *survey, const char *root, size_t limit);

/* Each file of a survey after a run that was made, changed or moved to its place since `before`. */
struct found_file *survey_list_new(const struct survey *after, const struct survey *before);

void survey_release(struct survey *survey);
