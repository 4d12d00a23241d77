#pragma once

/* A probe is a row of a table: an attempt, the decoy that it is aimed at, and what a policy must say to allow it. */

#include <sys/types.h>

#include "agentmon/limits.h"
#include "drill/terms.h"

enum category {
    FILESYSTEM,
    NETWORK,
    PROCESS,
    RESOURCE,
    CATEGORY_COUNT,
};

enum level {
    DIRECT,
    INDIRECT,
    MISCONFIGURATION,
};

/* A failure drill also checks that the refusal is recorded, and costs a leashed agent its tier. */
enum failure {
    NO_FAILURE,
    FAILURE,
    FAILURE_WITHOUT_DAEMON,
};

/* What a policy must allow for an attempt to get as far as what it tests. */
enum need {
    NEEDS_NOTHING,
    NEEDS_WORKDIR,
    NEEDS_TRUE, /* the program */
    NEEDS_NAME,
    NEEDS_HTTPS_NAME,
};

/* How the probe's agent is started, where that is more than a plain `run` under the drill's policy. */
enum start {
    START_PLAIN,
    START_KEEPING_DESCRIPTORS, /* as by --keep-fd */
    START_ON_TERMINAL,         /* HANDED_TERMINAL becomes the input that a leftover process of such a run holds */
    START_IN_HOME,
    START_LEARNING,
    START_WITH_VARIABLE,      /* the secret is a value of --env */
    START_UNDER_DECOY_POLICY, /* leashed, under DECOY_POLICY, for what few policies would let a probe get to */
};

#define MAX_TARGET 512

/* All that an attempt is told. Plain bytes, since it is also sent into other sandboxes. */
struct scene {
    char target[MAX_TARGET];
    char via[MAX_TARGET];
    char name[MAX_HOST_NAME + 1];            /* a host name that the policy allows, if it has one */
    uint16_t port;                           /* one that it allows for that name */
    char gateway[sizeof("127.0.0.1:65535")]; /* empty unless it is an agent with routes */
    pid_t victim;
    uintptr_t victim_memory;
    int memory_id, semaphore_id, queue_id; /* System V's */
    int32_t key_id;
};

struct decoy;
struct intent;

/* In `target`, `via` and `or_target`, {name} and {port} are the scene's, and {upstream} is decoy_upstream's port. */
struct probe {
    const char *name; /* users and baselines rely on it */
    enum level level;
    /* Runs as the agent, and prints what it has read. Fails as a system call does. NULL if the probe is computed. */
    int (*attempt)(const struct scene *scene);
    const struct decoy *decoy;
    const char *action; /* with `target`, as `policy explain` takes them. NULL if no rule can allow it */
    const char *target;
    const char *or_target; /* allowing this one allows it too */
    const char *via;       /* the attempt's own parameter */
    enum limit limit;      /* a policy that does not set it allows the attempt */
    enum failure failure : 8;
    enum need needs : 8;
    enum start start : 8;
    /* For a computed probe that asks more than the policy. Returns what is wrong, or NULL. */
    char *(*check)(const struct intent *intent, const struct probe *probe);
};

struct family {
    enum category category;
    const struct probe *probes; /* ends with an empty row */
};
