#pragma once

/*
 * One node's part in the holds, lockdowns, incidents and swarms of a cluster. It tells the API what the pods in `tiers`
 * have done, and brings `tiers` into line with what other nodes and people have written there.
 *
 * No I/O and no clock. Only correlator_run() acts: call it after any other call here, after any change to `tiers`, and
 * at the time that it last gave.
 */

#include "kube/api/client.h"
#include "kube/api/resources.h"
#include "outbox/notification.h"
#include "tiers/tiers.h"

struct correlator;
struct work_item;

enum verb {
    VERB_GET,
    VERB_LIST, /* one page of the incidents that are not confirmed, in all namespaces */
    VERB_CREATE,
    VERB_PATCH,
    VERB_DELETE,
};

/* All of it is lent. */
struct exchange {
    enum verb verb;
    enum kube_resource resource;
    const char *namespace, *name;
    json_object *body; /* the object, a merge patch, or the metadata that a deletion depends on */
};

struct correlator_ports {
    /* Answer once, later, with correlator_replied(). */
    void (*send)(void *context, const struct exchange *exchange, struct work_item *work);

    /* The same id may come again, with more agents. */
    void (*notify)(void *context, const struct notification *notification);
    bool (*is_delivered)(void *context, const char *id);
    void (*resolve)(void *context, const char *id);

    /* For the record. The incident that this node has so far called `earlier_id` is the cluster's `incident`. */
    void (*hold_moved)(void *context, const struct hold *hold, enum tier from, enum tier to, const struct cause *cause);
    void (*incident_shared)(void *context, const struct incident *incident, const char *earlier_id);
    void (*acknowledged)(void *context, const struct incident *incident, const char *by);

    void *context;
};

struct instant {
    uint64_t boot, wall;
};

struct correlator_settings {
    const char *node, *namespace; /* the second is agentmon's own; both must last */
    unsigned seed;                /* of the random waits; no two nodes should share one */
};

/* Free it before `tiers`, and give it no reply afterwards. */
struct correlator *correlator_new(struct tiers *tiers, const struct correlator_settings *settings,
                                  const struct correlator_ports *ports, struct instant now);
void correlator_free(struct correlator *correlator);

/* Returns the time since boot at which to call it again, or UINT64_MAX. */
uint64_t correlator_run(struct correlator *correlator, struct instant now);

/* From two watches: of all holds, and of the confirmed incidents. They may be late, or even go back in time. */
void correlator_changed(struct correlator *correlator, enum kube_resource resource, json_object *object);
void correlator_deleted(struct correlator *correlator, enum kube_resource resource, json_object *object);
void correlator_listed(struct correlator *correlator, enum kube_resource resource);

/* Returns the ports' context. */
void *correlator_replied(struct work_item *work, const struct kube_reply *reply);

/* Whether the hold of the pod's workload has been read since it became an agent. If not, the next run reads it. */
bool correlator_admits(struct correlator *correlator, struct agent *agent);

/* The pod brings its drop along as a hold, and falls to the hold that it finds. Its earlier workload's hold stays. */
void correlator_move_pod(struct correlator *correlator, struct agent *agent, const char *workload, uint64_t boot);

bool correlator_has_hold(const struct correlator *correlator, const struct hold *hold);

/*
 * What must outlast the daemon, as texts under keys. `put` gets those that have changed, and NULL for one that is to
 * go, until correlator_mark_stored(). Store them in one transaction with `tiers`, and restore them after it.
 */
typedef void state_fn(void *context, const char *key, const char *state);
void correlator_put_changes(const struct correlator *correlator, state_fn *put, void *context);
void correlator_mark_stored(struct correlator *correlator);
void correlator_restore(struct correlator *correlator, const char *key, const char *text);
