#pragma once

/* The process that becomes an agent: who it runs as, what it inherits, and how it waits to be confined. */

#include "cli/command.h"
#include "cli/handout.h"
#include "cli/run_drops.h"
#include "sandbox/copies.h"
#include "sandbox/job.h"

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
    char *workdir;
    int *kept; /* the descriptors of --keep-fd */
    size_t kept_count;
    struct copies copies;
    struct job job;
    pid_t child; /* that is to run the command */
    int gate;
    json_object *variables; /* that lead to its gateway, or to a proxy; may be NULL */
    char **settings;        /* the copies that launch_hide_values has made */
    size_t setting_count;
    struct handout handout;
    struct drop_watch drops;
    enum tier tier; /* at which it starts */
};

#define LAUNCH_EMPTY ((struct launch){.gate = -1, .job = JOB_EMPTY, .handout = HANDOUT_EMPTY})

/* Takes each VALUE of `--env NAME=VALUE` out of what `ps` shows. The options keep it until launch_release. */
void launch_hide_values(const struct invocation *invocation, struct launch *launch);

/* The names and values that --env gives. */
json_object *launch_given_variables(const struct invocation *invocation);

/* Each logs why it failed. The second moves this process into the mount namespace that the agent gets. */
int launch_prepare(const struct invocation *invocation, struct launch *launch);
int launch_fork(const struct invocation *invocation, struct launch *launch);

/* Once the temporary directories are mounted. From the old current directory, `..` could lead into the host's. */
int launch_enter_workdir(const struct launch *launch);

/* Leaves this process only the user, keyring, descriptors and variables that an agent gets. Logs why it failed. */
int launch_leave_caller(const struct invocation *invocation, const struct launch *launch);

/* Lets the child start the command. If launch_release comes first, it never does. */
void launch_proceed(struct launch *launch);
void launch_release(struct launch *launch);

/* run_mounts.c */
/*
 * Once the child is confined, and before it goes on: it shares this process's mounts. `started` is the daemon's answer
 * to `start`. Logs why it failed.
 */
int run_mount_own_places(struct launch *launch, json_object *started);
