#pragma once

/*
 * Who is at which tier, and why. No I/O and no clock: times are arguments, in nanoseconds since boot. Whatever changes
 * is marked `changed`, for the caller to carry into the kernel and the store.
 */

#include <stdbool.h>
#include <stdint.h>
#include <uthash.h>

#include "agentmon/limits.h"
#include "base/clock.h"
#include "tiers/tier.h"

#define MAX_INCIDENTS 10000
#define SLOW_STORM_TARGETS 100
#define DEFAULT_SWARM_AGENTS 3
#define DEFAULT_SWARM_WITHIN (5 * MINUTE)

enum trigger {
    TRIGGER_SIGNAL,
    TRIGGER_STORM,
    TRIGGER_SWARM,
    TRIGGER_SLOW_STORM,
    TRIGGER_DRILL,
    TRIGGER_ENFORCEMENT, /* the host itself can no longer be relied on */
    TRIGGER_RECORD,      /* its disk is full or failing, or pruning took evidence */
    TRIGGER_UNCONFINED,  /* a labelled unit or container ran before it was confined */
    TRIGGER_STATE,       /* agentmon's own files, pins or config were lost or changed */
};

/* What an incident cost one agent: from its tier before the first drop to its tier after the last. */
struct move {
    char *agent;
    enum tier from, to;
};

struct incident {
    uint64_t id;
    char *key; /* WORKSPACE/PATTERN */
    char *workspace, *pattern;
    enum trigger trigger;
    char *reason;       /* what opened it, in an agent's own bytes; NULL if an earlier release stored it */
    struct move *moves; /* of the first MAX_AGENTS that fell */
    size_t move_count;
    char **agents; /* the first MAX_AGENTS names */
    size_t agent_count;
    size_t agents_told; /* the observer's */
    uint64_t count;     /* of signals */
    uint64_t opened_at; /* wall time, set by the observer */
    bool acknowledged;
    /* Pods have joined it, so the cluster sends its alert and names it. Neither is stored here. */
    bool is_shared;
    char *shared_id; /* NULL until the cluster has it */
    char own_id[sizeof("18446744073709551615")];
    unsigned references; /* from holds and agents: it is over once it is acknowledged and has none */
    bool changed;
    struct incident *prev, *next;
    UT_hash_handle by_id, by_key;
};

struct hold {
    char *key; /* WORKSPACE/WORKLOAD */
    char *workspace, *workload;
    enum tier tier; /* TIER_NONE once lifted */
    enum tier granted;
    /* A timed promotion lets new agents start this high until then. It is not stored. */
    enum tier lent_to;
    uint64_t lent_until;
    struct incident *incident;
    bool changed;
    UT_hash_handle hh;
};

#define ALL_WORKSPACES "*"

struct lockdown {
    char *workspace; /* or ALL_WORKSPACES */
    char *by, *reason;
    bool frozen;
    bool is_for_pods; /* the cluster's: it covers no other agent, and is not stored here */
    uint64_t since;   /* wall time, set by the observer */
    UT_hash_handle hh;
};

/* A timed promotion: when it ends, and what the agent goes back to. */
struct loan {
    uint64_t until; /* 0 if there is none */
    enum tier tier, granted;
};

struct agent {
    char *name, *workspace, *workload;
    char *pod_uid; /* NULL unless it is a pod */
    struct {
        uint64_t since;
        unsigned patterns;
        bool has_asked, is_admitted;
    } sharing; /* the pod observer's */
    enum tier tier, granted;
    uint64_t lowered_at;   /* 0 if it has not been, in this epoch */
    enum tier locked_from; /* what it has again once no lockdown covers it; TIER_NONE if none does */
    uint16_t epoch;        /* counts promotions */
    bool frozen;
    bool unlocking; /* loosened within its epoch; the caller clears this once that is in force */
    struct loan loan;
    uint64_t settle, storm_within;
    bool swarm_only_alerts, hold_only_agent;
    bool is_drill; /* it falls like any other, but leaves no hold, joins no swarm and opens no incident */
    bool waiting;  /* labelled, and not running now */
    uint64_t started_at, ended_at;
    struct incident *incident;

    char *fell_for[TIER_COUNT - 1];        /* the pattern that took it to each tier */
    uint32_t excused[MAX_EXCUSED_TARGETS]; /* what the hooks must not take another tier for */
    unsigned excused_count;
    bool witnesses_changed;
    struct witness *witnesses; /* by pattern, oldest first */
    struct refused_target {
        uint64_t at;
        uint32_t id;
    } refused[SLOW_STORM_TARGETS]; /* the latest distinct ones, newest first */

    bool changed;
    void *owner; /* the caller's */
    struct agent *prev, *next;
};

/* The reasons for changes of tier that are neither drops nor promotions. The first two go on with a person's words. */
#define LOCKDOWN_REASON "lockdown: "
#define LIFT_REASON "lockdown lifted: "
#define HOLD_REASON "its workload is on hold"
#define EXPIRY_REASON "its promotion has run out"

struct cause {
    const char *by, *reason;
    struct incident *incident;
    uint64_t until; /* makes a promotion a timed one */
};

struct tiers_observer {
    /* The new tier is agent_own_tier(). */
    void (*tier_changed)(void *context, const struct agent *agent, enum tier from, const struct cause *cause);
    void (*incident_changed)(void *context, struct incident *incident, bool opened);
    void (*lockdown_changed)(void *context, struct lockdown *lockdown, bool lifted);
    void *context;
};

/* Hears what other nodes need to know of pods, and nothing of other agents. It must not change tiers meanwhile. */
struct pod_observer {
    /* A drop that was made at `at`, even if the pod was that low already. */
    void (*lowered)(void *context, const struct agent *agent, enum tier to, const struct cause *cause, uint64_t at);
    /* Its own tier has gone down, for whatever cause. */
    void (*fell)(void *context, const struct agent *agent, enum tier from, const struct cause *cause);
    void (*joined)(void *context, const struct agent *agent, struct incident *incident);
    /* At most once a second for a witness. */
    void (*witnessed)(void *context, const struct witness *witness, const char *pattern);
    void (*ended)(void *context, const struct agent *agent);
    void *context; /* NULL if there is none */
};

struct tiers {
    struct tiers_observer observer;
    struct pod_observer pod_observer;
    unsigned swarm_agents;
    uint64_t swarm_within;

    struct agent *agents;
    struct agent *ended; /* kept while a swarm could still count them */
    struct hold *holds;
    struct lockdown *lockdowns, *pod_lockdowns;
    bool lockdowns_changed;
    struct incident *incidents;
    struct incident *incidents_by_id;
    struct incident *incidents_by_key; /* the newest of each: the older ones take nobody new */
    uint64_t last_incident_id;
    struct pattern *patterns;
};

#define tell_of_pod(tiers, agent, news, ...)                                                                           \
    do {                                                                                                               \
        if ((agent)->pod_uid && (tiers)->pod_observer.context)                                                         \
            (tiers)->pod_observer.news((tiers)->pod_observer.context, __VA_ARGS__);                                    \
    } while (0)

void tiers_init(struct tiers *tiers, struct tiers_observer observer);
void tiers_release(struct tiers *tiers);

/* Forgets what is too old to matter. Holds and incidents that are `changed` are kept, until they have been stored. */
void tiers_expire(struct tiers *tiers, uint64_t now);
