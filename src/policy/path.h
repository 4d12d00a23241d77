#pragma once

/* Paths as a policy writes them, and as they are once a place has filled in their variables. */

#include <stdbool.h>

#include "agentmon/limits.h"
#include "schema/problem.h"

/* Where an agent runs. */
struct policy_place {
    const char *workdir, *home; /* where one is NULL, a rule that uses it is a problem; a preset's is skipped */
    int root_fd;                /* the agent's root directory; -1 to resolve no links */
    const char *protection;     /* for an agent of `run`: see policy/protection.h */
};

#define MAX_PATTERN_BYTES 1024 /* after the first `*` */

/* Absolute and clean. A pattern is kept as its prefix, up to the first `*`, and the rest. */
struct path {
    bool is_prefix;
    char text[MAX_PATH_BYTES];        /* has no wildcard and no escape; a prefix may end within a name, or in a slash */
    char rest[MAX_PATTERN_BYTES + 1]; /* what follows that `*`. A backslash comes before a plain `*` or backslash */
};

/* Checks the written form, variables and `*` included, and expands it. */
int path_expand(const char *written, struct position at, const struct policy_place *place, struct path *ret,
                struct problem *problem);

/* A place for judging a policy apart from any machine. No written path can spell its directories. */
extern const struct policy_place symbolic_place;

/* Adds the components of `relative` to a path that is not a prefix. -EINVAL for `..`; -ENAMETOOLONG. */
int path_append(struct path *path, const char *relative);

/* Makes `path` the prefix of its entries that begin with `start`, and gives it that rest. -ENAMETOOLONG. */
int path_append_pattern(struct path *path, const char *start, const char *rest);

/* A new path that `path` covers: each `*` is `text`, and each `**` is `depth` components of that name. */
char *path_example(const struct path *path, const char *text, unsigned depth);

/* A copy of `name` in which a policy takes no character for a wildcard. */
char *path_escape(const char *name);

/* The first `?`, `[` or `{` of a written path that has no backslash before it and begins no variable, or 0. */
char path_find_foreign_wildcard(const char *written);

/* The other name that the path has on most systems, such as /usr/bin/sh for /bin/sh. False if there is none. */
bool path_twin(const struct path *path, struct path *ret);
