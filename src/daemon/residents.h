#pragma once

/* A resident is an agent together with its slot in the kernel and its cgroup. */

#include "agentmon/agent.h"
#include "agentmon/event.h"
#include "daemon/daemon.h"
#include "daemon/doors.h"
#include "daemon/missed_starts.h"
#include "host/resources.h"
#include "policy/policy.h"
#include "record/fields.h"

#define RUN_CGROUP "/agentmon" /* the parent of those that `run` makes */

struct resident {
    struct agent *agent; /* NULL once it has ended; the slot is kept until its events are written */
    struct placement placement;
    char *policy_name;
    struct fields identity;                 /* how its record lines begin */
    uint64_t cgroup_id;                     /* 0 while there is no such cgroup */
    bool has_cut_sockets;                   /* or may have: its tier fell, or a hook stopped a connection */
    uint64_t last_event;                    /* a ring position past all its events, once it has ended */
    uint64_t losses_noted, losses_buffered; /* its totals, as far as they have come on their way into the record */
    uint64_t reserve_used;                  /* by its lines, since the disk became full */
    uint64_t raised_at;      /* boot time of a promotion or a lift that the kernel has yet to hear of, or 0 */
    uint64_t signal_seen_at; /* boot time of the latest that an event has told of */
    struct resource_limits limits;
    uint64_t lifetime;
    char *limit_problem;    /* why a limit is not in force */
    const char *end_reason; /* why the daemon has killed it */
    bool is_frozen;         /* by the daemon */
    bool has_successor;     /* its container's name has passed to another, while it still runs */
    bool is_unheeded;       /* the daemon acts on none of its signals, for a drill to show what the kernel does alone */
    char *image;            /* a pod's, once the API has named it */
    uint64_t newest_container; /* the cgroup id of the last of a pod's containers whose links were read */
    enum tier recorded_tier;   /* by lines that the store lacks; TIER_NONE once that has been taken in */
    bool was_forgotten;        /* by the kernel, while it ran: at a reboot, or with the pins */
    bool was_bound;            /* by this daemon */
    unsigned given_files_kept; /* how many were still open at the last look */
    struct missed_start missed_start;
    struct door door;
    struct known_values secret_values; /* of `run --env`, and through `also` the credentials */
    UT_hash_handle by_pod;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define for_each_resident(daemon, name)                                                                                \
    for (struct resident *const *each_ = (daemon)->residents, *name;                                                   \
         each_ < (daemon)->residents + (daemon)->slots_in_use; each_++)                                                \
        if ((name = *each_))
/* NOLINTEND(bugprone-macro-parentheses) */

/* residents.c */

void fields_identity(struct fields *fields, const char *workspace, const char *workload, const char *agent);

/* `run`, which tells it from all agents that had its name before, and `tags`. */
void fields_run(struct fields *fields, const struct placement *placement);

/* Sets `identity`. */
void resident_name_in_record(struct resident *resident);

/* Tells the kernel who it is, and the policy that it is to have. Call it before the store hears of another policy. */
void resident_publish_identity(struct daemon *daemon, const struct resident *resident, const char *policy_hash);

/* A slot that no resident has, or MAX_AGENTS. */
unsigned residents_free_slot(const struct daemon *daemon);

/* Gives it its serial and its seed. */
void placement_draw(struct placement *placement);

/* Gives a new agent of that workload an empty slot. Gives why it cannot, or NULL. */
char *residents_make_room(struct daemon *daemon, const char *workload, struct placement *placement);

/* Takes over the placement. `policy` is NULL if it can no longer be read. */
struct resident *resident_new(struct daemon *daemon, struct agent *agent, struct placement *placement,
                              const struct policy *policy);
void resident_free(struct daemon *daemon, struct resident *resident);

/* Freezes or thaws it too. */
void resident_publish_tier(struct daemon *daemon, struct resident *resident);

/* A promotion voids every drop before it, so one that has had to wait is given up if the agent has signalled since. */
void resident_review_promotion(struct daemon *daemon, struct resident *resident);

/* Why that cgroup cannot be labelled, or NULL. */
char *residents_obstacle(const struct daemon *daemon, const char *cgroup);

/* From here on, the kernel judges the cgroup, unless its agent has ended. */
int resident_bind(struct daemon *daemon, struct resident *resident);

/* Binds one more cgroup, if it is there and the kernel has not bound it by itself. */
int resident_confine(struct daemon *daemon, struct resident *resident, const char *cgroup);

/* Unbinds and thaws it, and removes one that `run` made. */
void resident_release_cgroup(struct daemon *daemon, struct resident *resident);

/* Binds another cgroup instead. The slot stays, and with it the tier and every drop. */
void resident_move(struct daemon *daemon, struct resident *resident, const char *cgroup);

/* Ends its agent, and nothing else. */
void resident_drop_agent(struct daemon *daemon, struct resident *resident);

/* Only one whose agent has not ended. */
struct resident *resident_of_pod(const struct daemon *daemon, const char *uid);

/* Also one whose agent has ended. */
struct resident *resident_of_serial(const struct daemon *daemon, uint64_t serial);
struct resident *resident_of_event(const struct daemon *daemon, const struct event *event);

/* resident_rules.c */

uint32_t policy_tag(const char *policy_hash);

/* New rules would lack what `run` protects for it. */
#define KEEPS_RULES "the store lost what `run` protects for it, so it keeps its rules until it is started again"

static inline bool placement_keeps_rules(const struct placement *placement) {
    return placement->protection && !*placement->protection;
}

/* Puts the policy's rules in the kernel. They take effect when slot_configure is given `ret`. */
int resident_prepare_policy(struct daemon *daemon, const struct placement *placement, const char *workspace,
                            const struct policy *policy, struct agent_settings *ret, struct problem *problem);

/* Puts prepared rules in force in place of others, which are swept once no hook can be walking them. */
void resident_switch_rules(struct daemon *daemon, const struct resident *resident,
                           const struct agent_settings *settings);

/* Compiles its policy again, with the links that its containers have now. */
void resident_follow_links(struct daemon *daemon, const struct resident *resident);

/* From here on its lines have this name for its policy. */
void resident_name_policy(struct resident *resident, const char *name);

/* Keeps what the daemon itself needs of the policy. */
void resident_take_policy(struct resident *resident, const struct policy *policy);

/* resident_news.c */

void resident_observe(struct daemon *daemon, const struct event *event);

/* Puts a refusal that can be blamed before the tiers. `cause` counts only if it is a signal. */
void resident_take_blame(struct daemon *daemon, struct resident *resident, const struct event *event,
                         const char *pattern, const char *cause);

/* For a drop to that tier of which only the tier is known. */
void resident_charge_lost_signal(struct daemon *daemon, struct agent *agent, uint64_t at, enum tier to);

/* Takes in what no event told: losses, a drop whose event was lost, and that the agent has ended or started again. */
void resident_refresh(struct daemon *daemon, struct resident *resident);

/* Releases the cgroup. `by` and `reason` may be NULL. */
void resident_end(struct daemon *daemon, struct resident *resident, const char *by, const char *reason);

/* restore.c */

/*
 * Rebuilds the residents from the store, the record and the kernel, and refills whichever maps came up empty. Call
 * recovery_tell once the record is open.
 */
int residents_restore(struct daemon *daemon);
