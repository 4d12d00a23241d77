#pragma once

/* The process that becomes an agent: who it runs as, what it inherits, and how it waits to be confined. */

#include <sys/types.h>

#include "cli/command.h"
#include "cli/handout.h"

/* As `env` has them. */
enum {
    EXIT_RUN_FAILED = 125,
    EXIT_CANNOT_START = 126,
    EXIT_NOT_FOUND = 127
};

struct launch {
    uid_t uid;
    gid_t gid;
    char *user, *home; /* NULL for a uid without an account */
    bool switches_user;
    pid_t child;
    int gate;
    json_object *variables; /* that lead to its gateway; may be NULL */
    char **settings;        /* the copies that launch_hide_values has made */
    size_t setting_count;
    struct handout handout;
};

/* Takes each VALUE of `--env NAME=VALUE` out of what `ps` shows. The options keep it until launch_release. */
void launch_hide_values(const struct invocation *invocation, struct launch *launch);

/* The names and values that --env gives. */
json_object *launch_given_variables(const struct invocation *invocation);

/* Both log why they failed. */
int launch_prepare(const struct invocation *invocation, struct launch *launch);
int launch_fork(const struct invocation *invocation, struct launch *launch);

/* Leaves this process only the variables that an agent gets. */
void launch_set_environment(const struct invocation *invocation, const struct launch *launch);

/* Lets the child start the command. If launch_release comes first, it never does. */
void launch_proceed(struct launch *launch);
void launch_release(struct launch *launch);
