#pragma once

/* A managed agent is an agent together with its slot in the kernel and its cgroup. */

#include "agentmon/agent.h"
#include "control/protocol.h"
#include "host/resources.h"
#include "node/node.h"

#define RUN_CGROUP "/agentmon" /* the parent of those that `run` makes */

/* See missed_starts.c. */
struct missed_start {
    uint64_t since; /* wall time; 0 if there is none */
    char *cgroup;   /* NULL if it has none of its own */
    const char *reason;
    bool is_untold;
};

struct managed_agent {
    struct agent *agent; /* NULL once it has ended; the slot is kept until its events are written */
    struct agent_spec spec;
    char *policy_name;
    struct fields identity;                  /* how its record lines begin */
    uint64_t cgroup_id;                      /* 0 while there is no such cgroup */
    bool has_cut_sockets;                    /* or may have: its tier fell, or a hook stopped a connection */
    uint64_t last_event;                     /* a ring position past all its events, once it has ended */
    uint64_t losses_queued, losses_buffered; /* its totals, as far as they have come on their way into the record */
    uint64_t reserve_used;                   /* by its lines, since the disk became full */
    uint64_t raised_at;      /* boot time of a promotion or a lift that the kernel has yet to hear of, or 0 */
    uint64_t signal_seen_at; /* boot time of the latest that an event has told of */
    struct resource_limits limits;
    uint64_t lifetime;
    char *limit_problem;    /* why a limit is not in force */
    const char *end_reason; /* why the daemon has killed it */
    bool is_frozen;         /* by the daemon */
    bool has_successor;     /* its container's name has passed to another, while it still runs */
    bool is_unheeded;       /* the daemon acts on none of its signals, for a drill to show what the kernel does alone */
    bool shares_host_network;  /* of a pod, once the API has said so */
    char *image;               /* a pod's, once the API has named it */
    uint64_t newest_container; /* the cgroup id of the last of a pod's containers whose links were read */
    enum tier recorded_tier;   /* by lines that the store lacks; TIER_NONE once that has been taken in */
    bool was_forgotten;        /* by the kernel, while it ran: at a reboot, or with the pins */
    bool was_bound;            /* by this daemon */
    unsigned given_files_kept; /* how many were still open at the last look */
    struct missed_start missed_start;
    struct known_values secret_values; /* of `run --env`, and through `also` the credentials */
    UT_hash_handle by_pod;
};

/* The agents by slot, with NULL in a free one. No slot from the end on is in use. */
struct managed_agent *const *node_slots(const struct node *node);
struct managed_agent *const *node_slots_end(const struct node *node);

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define for_each_managed(node, name)                                                                                   \
    for (struct managed_agent *const *each_ = node_slots(node), *name; each_ < node_slots_end(node); each_++)          \
        if ((name = *each_))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns its `run`, which tells it from all agents that had its name before. The caller frees it. */
char *agent_spec_run(const struct agent_spec *spec);

/* Sets `identity`. */
void managed_name_in_record(struct managed_agent *managed);

/* A slot that no agent has, or MAX_AGENTS. */
unsigned node_free_slot(const struct node *node);

/* Gives it its serial and its seed. */
void agent_spec_draw(struct agent_spec *spec);

/* Takes over the spec. `policy` is NULL if it can no longer be read. */
struct managed_agent *managed_new(struct node *node, struct agent *agent, struct agent_spec *spec,
                                  const struct policy *policy);
void managed_free(struct node *node, struct managed_agent *managed);

/* Ends its agent, and nothing else. */
void managed_drop_agent(struct node *node, struct managed_agent *managed);

/* Only one whose agent has not ended. */
struct managed_agent *managed_of_pod(const struct node *node, const char *uid);

/* Also one whose agent has ended. */
struct managed_agent *managed_of_serial(const struct node *node, uint64_t serial);
struct managed_agent *managed_of_event(const struct node *node, const struct event *event);

/*
 * A pod's agent has the pod's name, its namespace as workspace, and as `granted` the lower of its label and its
 * policy's approval. It is `waiting` from when the API lists it until its first process runs.
 */
#define POD_SOURCE "pod:"

/* NULL unless it is a pod's. */
static inline const char *agent_spec_pod_uid(const struct agent_spec *spec) {
    return text_after(spec->source ?: "", POD_SOURCE);
}

static inline const char *managed_pod_uid(const struct managed_agent *managed) {
    return agent_spec_pod_uid(&managed->spec);
}

static inline bool agent_spec_is_drill(const struct agent_spec *spec) {
    return !spec->labelled && text_equal(spec->source ?: "", DRILL_SOURCE);
}

/* However its drill ends, a probe does not stay. */
#define DRILL_LIFETIME MINUTE

/* From here on its lines have this name for its policy. */
void managed_name_policy(struct managed_agent *managed, const char *name);

/* Keeps what the daemon itself needs of the policy. */
void managed_take_policy(struct node *node, struct managed_agent *managed, const struct policy *policy);
