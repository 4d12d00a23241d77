#pragma once

/* What `run` sees before it starts an agent, and what is new when that has ended. */

#include "base/json.h"
#include "policy/policy.h"
#include "survey/survey.h"

struct outlook {
    /* The caller sets these. Each pointer but the first may be NULL, and only the first two must outlast the start. */
    const char *workdir, *home;
    const struct policy *policy;
    const char *policy_file, *command;
    uid_t user;
    bool is_root, is_learning;

    struct survey before;
    struct found_file *writable; /* the directories that are searched at the end */
    struct timespec since;
    bool writes_anywhere;
    bool is_cut_short;  /* the search before the start met a limit */
    char *linked;       /* a protected file that the agent might change under another name, or NULL */
    size_t unprotected; /* files that were found, and are more than one agent's rules may hold */
};

/* Returns the `protection` that policy/protection.h describes. */
json_object *outlook_take(struct outlook *outlook);

/* The value of GIT_CONFIG_PARAMETERS with which git does without writing its config, or NULL if it needs none. */
char *outlook_git_settings(const struct outlook *outlook);

/* The caller releases them. Sets `ret_is_cut_short` if there was not time to look everywhere. */
struct found_file *outlook_find_new(const struct outlook *outlook, bool *ret_is_cut_short);

void outlook_release(struct outlook *outlook);
