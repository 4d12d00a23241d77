#pragma once

/*
 * A cluster without machines. Each node has the real src/tiers and the real correlator, joined as src/kube/node joins
 * them, and reaches one API in memory over a network that is as slow and lossy as a test says. Time is simulated.
 */

#include "base/clock.h"
#include "kube/api.h"
#include "tiers/agents.h"

struct node {
    char *name;
    struct tiers tiers;
    struct correlator *correlator; /* NULL once the node is gone */
    json_object *stored;           /* the correlator's state */
    json_object *outbox;           /* by id */
    json_object *record;           /* a text for each line */
    bool is_cut_off;               /* from the API */
    bool is_sink_down;
    uint64_t booted_at, wake_at;
    unsigned life;          /* counts restarts */
    size_t watched, queued; /* positions in the API's history */
    uint64_t watch_free_at;
    bool must_list;
};

struct fleet_pod {
    struct node *node;
    struct agent *agent; /* NULL once it has ended; another after a restart */
    char *name;
    bool is_running; /* past its gate */
    unsigned drops;
    uint64_t dropped_at;
    uint64_t started_at; /* since its node booted */
};

struct delivery {
    char *id;
    const struct node *node;
    json_object *notification;
    bool is_resolved;
};

extern struct fleet {
    struct api api;
    uint64_t now; /* wall time */
    unsigned seed;
    uint64_t least_delay, most_delay; /* of each message */
    unsigned loss;                    /* percent of requests, and of replies */
    struct node *nodes;
    size_t node_count;
    struct fleet_pod **pods;
    size_t pod_count;
    struct delivery *deliveries; /* what a person has received */
    size_t delivery_count;
    struct happening *agenda; /* a heap */
    size_t agenda_count;
    uint64_t last_serial;
} fleet;

void fleet_begin(size_t nodes, unsigned seed);
void fleet_end(void);
void fleet_wait(uint64_t duration);
uint64_t fleet_random(uint64_t bound);
void fleet_cut_off(bool cut_off);

/* After a change to its tiers. */
void node_sync(struct node *node);
void node_restart(struct node *node);
void node_remove(struct node *node);
bool node_has_recorded(const struct node *node, const char *line);

/* The first leaves it at its gate. The second waits until it is let through. */
struct fleet_pod *pod_place(struct node *node, const char *namespace, const char *workload, enum tier granted);
struct fleet_pod *pod_start(struct node *node, const char *namespace, const char *workload, enum tier granted);
bool pod_pass_gate(struct fleet_pod *pod);
void pod_stop(struct fleet_pod *pod);

/* An unlisted address: refused, or refused at the cost of a tier. Then a storm. */
void pod_try(struct fleet_pod *pod, unsigned address);
void pod_signal(struct fleet_pod *pod, unsigned address);
void pod_storm(struct fleet_pod *pod);

/* What a person does. `tier` is the hold's from then on, and `more` holds further fields, each after a comma. */
void person_promotes(const char *namespace, const char *hold, enum tier tier, const char *more);
void person_acknowledges(json_object *incident);

json_object *fleet_hold(const char *namespace, const char *workload); /* its spec, or NULL */

/* The incidents that `alerts` would list. `ret_last` may be NULL. */
unsigned fleet_alerts(json_object **ret_last);
