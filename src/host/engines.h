#pragma once

/* What container engines say of their containers. A container's source is ENGINE:NAME. */

#include <stdbool.h>
#include <stdint.h>

#include "schema/problem.h"

enum engine {
    ENGINE_PODMAN,
    ENGINE_DOCKER,
    ENGINE_CONTAINERD, /* its names are NAMESPACE/ID, and give the cgroup, so there is nothing to follow */
    ENGINE_NONE,
};

#define FOLLOWED_ENGINES ENGINE_CONTAINERD

struct container {
    char *source; /* under its name, though it was asked for by id */
    char *id;
    char *cgroup;           /* where it runs, or else will; NULL if it runs in no cgroup of its own */
    uint64_t started_at;    /* wall time of its latest start, or 0 */
    unsigned shared_places; /* the common places in which its settings show it the host's files */
};

void container_release(struct container *container);

const char *engine_name(enum engine engine);

/* ENGINE_NONE if `source` is NULL, or begins with no engine's name. `ret_name` may be NULL. */
enum engine engine_of(const char *source, const char **ret_name);

/* Whether the engine could have a container of that name. No such name can pass for an option. */
bool engine_accepts_name(enum engine engine, const char *name);

/* A followed engine's command lines. They point to the arguments. */
struct engine_command {
    const char *words[16];
};

struct engine_command engine_inspect_command(enum engine engine, const char *name);

/* Prints the name of each container that is created, renamed or started from that time on, one a line. */
struct engine_command engine_events_command(enum engine engine, const char *since);

/*
 * Reads the answer to engine_inspect_command. Docker's does not say whether systemd makes the cgroup of a container
 * that is not running; `systemd_by_default` does. Fails with -EBADMSG.
 */
int container_parse(enum engine engine, const char *answer, bool systemd_by_default, struct container *ret);

/* Asks the engine, and waits. On failure, `problem` says why. */
int container_find(enum engine engine, const char *name, struct container *ret, struct problem *problem);
