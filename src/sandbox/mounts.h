#pragma once

/* A mount namespace for an agent, and mounts that no link can redirect. */

#include <sys/types.h>

/* Whom an agent runs as. */
struct owner {
    uid_t uid;
    gid_t gid;
};

/*
 * Gives this process, and the children that it starts from now on, a mount namespace with no terminal in it. A caller
 * that is not root gets a user namespace for that. Logs why it failed.
 */
int mounts_enter(void);

/* The rest return a negative errno. A path lies beneath `directory`, and returns -ELOOP if it leads through a link. */
int mounts_open(int directory, const char *path, int flags);

/* Opens a directory, and first makes what is missing of it. */
int mounts_make_directory(int directory, const char *path, mode_t mode, struct owner owner);

/* Shows `source`, with the mounts below it, at `target`. Set-id bits and devices do not work there. */
int mounts_bind(int source, int target);
