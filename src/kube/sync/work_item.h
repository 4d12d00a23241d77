#pragma once

/*
 * A work item is one object of the API, and what this node has to do about it. Whenever it is woken, its kind reviews
 * it from scratch: so a conflict, an outage and a restart need no steps of their own. Private to the correlator.
 */

#include "kube/sync/correlator.h"

#define NEVER UINT64_MAX

/* How long a write may wait, so that of many nodes with the same news only the first few try to tell it. */
#define SPREAD_URGENT (400 * MILLISECOND)
#define SPREAD_SOON (2 * SECOND)
#define SPREAD_IDLE (10 * SECOND)

/* In the order of their urgency. */
enum work_item_type {
    WORK_ITEM_LOCKDOWN,
    WORK_ITEM_HOLD,
    WORK_ITEM_INCIDENT,
    WORK_ITEM_EVENT,
    WORK_ITEM_SWEEP,
    WORK_ITEM_TYPES
};

/* Times are of the wall clock unless they say otherwise, since other nodes must read them. */
struct correlator {
    struct tiers *tiers;
    struct correlator_settings settings;
    struct correlator_ports ports;
    uint64_t now, boot, booted_at;
    const struct work_item_kind *const *kinds; /* by type */
    struct work_item *work_items[WORK_ITEM_TYPES];
    bool has_holds, has_incidents; /* they have been listed */
    bool woken, changed;
    unsigned under_way, failures;
    uint64_t retry_at, returned_at; /* while the API is away, and afterwards */
};

struct work_item {
    struct correlator *correlator;
    enum work_item_type type;
    const struct work_item_kind *kind;
    char *key, *namespace, *name;

    /* The latest that is known of the object. Its uid stays when it is gone, to tell it from a successor. */
    json_object *spec; /* NULL if it is absent, or not yet known */
    char *uid, *version;
    int64_t generation;
    uint64_t created_at;  /* of the newest object that has had the name */
    uint64_t orphaned_at; /* when its namespace was found to be gone; 0 again once the object is seen */
    bool known, doubted;
    uint64_t read_as_of; /* since boot: when the latest request was sent whose answer showed the object */

    enum verb verb; /* of the latest request */
    uint64_t sent_at;
    bool busy, overtaken; /* a request is under way; a watch has told of the object meanwhile */
    bool fresh, queued, wants_to_write;
    bool is_awaited; /* by a pod at its gate, so only lockdowns go before it */
    unsigned refusals;
    uint64_t wake_at, write_at, retry_at;

    char *state; /* to be stored; NULL if there is nothing to keep */
    bool changed, finished;
    UT_hash_handle hh;
};

struct work_item_kind {
    const char *word;
    enum kube_resource resource;
    size_t size; /* of the struct that begins with the work item */

    /* Returns whether the work item is still needed. */
    bool (*review)(struct work_item *work);

    /* The rest may be NULL. */
    /* The object has another uid. `older` is its spec if it is no successor but from a backup, else NULL. */
    void (*replaced)(struct work_item *work, json_object *older);
    void (*answered)(struct work_item *work, const struct kube_reply *reply);
    bool (*save)(const struct work_item *work, json_object *state);
    void (*restore)(struct work_item *work, json_object *state);
    void (*release)(struct work_item *work);
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define for_each_work_item(correlator, work_item_type, type, name)                                                     \
    for (type *name = (type *)(correlator)->work_items[work_item_type]; name;                                          \
         name = ((struct work_item *)name)->hh.next)
/* NOLINTEND(bugprone-macro-parentheses) */

void *work_item_find(const struct correlator *correlator, enum work_item_type type, const char *namespace,
                     const char *name);

/* Finds or makes it, and wakes it. */
void *work_item_get(struct correlator *correlator, enum work_item_type type, const char *namespace, const char *name);
void work_item_free(struct work_item *work);
void work_item_wake(struct work_item *work);

/* Takes in the object. Only a reply is trusted to show a successor or, as after a restored backup, an older version. */
void work_item_see(struct work_item *work, json_object *object, bool from_reply);

/* Whether that time has come. If not, the work item is woken then. */
bool work_item_due(struct work_item *work, uint64_t time);

/* Whether a request may go now. If not, the work item is woken when one may. */
bool work_item_may_send(struct work_item *work);
void work_item_send(struct work_item *work, enum verb verb, json_object *body);
void work_item_read(struct work_item *work);

/* Says that a write is needed. Waits up to `spread`, reads the object, and only then returns true. */
bool work_item_may_write(struct work_item *work, uint64_t spread);

/* Creates the object, or patches the version that was read. Takes over `spec`. `label` is set to true, or is NULL. */
void work_item_write(struct work_item *work, json_object *spec, const char *label);
void work_item_delete(struct work_item *work);

uint64_t correlator_random(struct correlator *correlator, uint64_t bound);

static inline uint64_t wall_of(const struct correlator *correlator, uint64_t boot) {
    return boot ? correlator->booted_at + boot : 0;
}

static inline uint64_t boot_of(const struct correlator *correlator, uint64_t wall) {
    return wall > correlator->booted_at ? wall - correlator->booted_at : 0;
}
