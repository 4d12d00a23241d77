#include "kube/sync/correlator.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/sync/drop_events.h"
#include "kube/sync/observations.h"
#include "kube/sync/shared_holds.h"
#include "kube/sync/shared_lockdowns.h"
#include "kube/sync/sweep.h"

#define CLOCK_TOLERANCE (50 * MILLISECOND)

static const struct work_item_kind *const work_item_kinds[WORK_ITEM_TYPES] = {
    [WORK_ITEM_LOCKDOWN] = &shared_lockdown_kind,
    [WORK_ITEM_HOLD] = &shared_hold_kind,
    [WORK_ITEM_INCIDENT] = &shared_incident_kind,
    [WORK_ITEM_EVENT] = &drop_event_kind,
    [WORK_ITEM_SWEEP] = &sweep_kind,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared; it may be freed */
#define for_all_work_items(correlator, name)                                                                           \
    for (int type_ = 0; type_ < WORK_ITEM_TYPES; type_++)                                                              \
        for (struct work_item *name = (correlator)->work_items[type_], *next_; name && (next_ = name->hh.next, true);  \
             name = next_)
/* NOLINTEND(bugprone-macro-parentheses) */

static void on_lowered(void *correlator, const struct agent *agent, enum tier to, const struct cause *cause,
                       uint64_t at) {
    shared_hold_drop(correlator, agent, to, cause, at);
}

static void on_fell(void *correlator, const struct agent *agent, enum tier from, const struct cause *cause) {
    drop_event_add(correlator, agent, from, cause);
    if (cause->incident)
        observation_fell(correlator, agent, from, cause->incident);
}

static void on_joined(void *correlator, const struct agent *agent, struct incident *incident) {
    shared_incident_join(correlator, agent, incident);
}

static void on_witnessed(void *correlator, const struct witness *witness, const char *pattern) {
    shared_incident_witness(correlator, witness, pattern);
}

static void on_ended(void *correlator, const struct agent *agent) {
    shared_hold_of(correlator, agent->workspace, agent->workload);
    observation_ended(correlator, agent);
}

struct correlator *correlator_new(struct tiers *tiers, const struct correlator_settings *settings,
                                  const struct correlator_ports *ports, struct instant now) {
    struct correlator *correlator = allocate(struct correlator);

    *correlator = (struct correlator){
        tiers, *settings, *ports, now.wall, now.boot, .booted_at = now.wall - now.boot, .kinds = work_item_kinds};
    tiers->pod_observer = (struct pod_observer){on_lowered, on_fell, on_joined, on_witnessed, on_ended, correlator};
    work_item_get(correlator, WORK_ITEM_SWEEP, "", "");
    return correlator;
}

void correlator_free(struct correlator *correlator) {
    correlator->tiers->pod_observer = (struct pod_observer){0};
    for_all_work_items (correlator, work) {
        work_item_free(work);
    }
    free(correlator);
}

static void set_time(struct correlator *correlator, struct instant now) {
    uint64_t booted_at = now.wall - now.boot;

    correlator->boot = now.boot;
    if (MAX(booted_at, correlator->booted_at) - MIN(booted_at, correlator->booted_at) > CLOCK_TOLERANCE) {
        /* The wall clock has been set, and no wait may grow by that. */
        correlator->booted_at = booted_at;
        correlator->retry_at = correlator->returned_at = 0;
        for_all_work_items (correlator, work) {
            work->wake_at = work->write_at = work->retry_at = 0;
        }
    }
    correlator->now = correlator->booted_at + now.boot;
}

static void note_state(struct work_item *work) {
    const struct work_item_kind *kind = work->kind;
    scoped_json *state = must(json_object_new_object());
    const char *text = NULL;

    if (!work->finished && kind->save && kind->save(work, state)) {
        field_set_text(state, "uid", work->uid);
        json_set_number(state, "generation", work->generation);
        field_set_time(state, "createdAt", work->created_at);
        field_set_time(state, "orphanedAt", kind->resource == KUBE_HOLDS ? work->orphaned_at : 0);
        text = json_line(state);
    }
    if (text && work->state ? text_equal(text, work->state) : text == work->state)
        return;
    text_replace(&work->state, text);
    work->changed = work->correlator->changed = true;
}

static void review(struct work_item *work) {
    work->wake_at = NEVER;
    work->queued = work->wants_to_write = false;
    bool is_needed = work->kind->review(work);

    if (work->doubted)
        work_item_read(work);
    if (!work->wants_to_write)
        work->write_at = 0;
    work->fresh = false;
    work->finished = !is_needed && !work->busy && !work->doubted;
    note_state(work);
    if (work->finished && !work->changed)
        work_item_free(work);
}

static bool goes_first(const struct work_item *work) {
    return work->type == WORK_ITEM_LOCKDOWN || work->is_awaited;
}

static bool is_due(struct work_item *work) {
    return work->wake_at <= work->correlator->now || (work->queued && work_item_may_send(work));
}

uint64_t correlator_run(struct correlator *correlator, struct instant now) {
    uint64_t next = NEVER;

    set_time(correlator, now);
    do {
        correlator->woken = false;
        for_all_work_items (correlator, work) {
            if (goes_first(work) && is_due(work))
                review(work);
        }
        for_all_work_items (correlator, work) {
            if (is_due(work))
                review(work);
        }
    } while (correlator->woken);
    for (int type = 0; type < WORK_ITEM_TYPES; type++)
        for_each_work_item (correlator, type, struct work_item, work) {
            next = MIN(next, work->wake_at);
        }
    return next == NEVER ? NEVER : boot_of(correlator, next);
}

static enum work_item_type type_of(enum kube_resource resource, json_object *object) {
    if (resource == KUBE_INCIDENTS)
        return WORK_ITEM_INCIDENT;
    return text_equal(kube_metadata(object, "name"), KUBE_LOCKDOWN_NAME) ? WORK_ITEM_LOCKDOWN : WORK_ITEM_HOLD;
}

void correlator_changed(struct correlator *correlator, enum kube_resource resource, json_object *object) {
    work_item_see(work_item_get(correlator, type_of(resource, object), kube_metadata(object, "namespace"),
                                kube_metadata(object, "name")),
                  object, false);
}

/* A stale list can report a loss that never was, so only the loss of what was due to go is taken on trust. */
void correlator_deleted(struct correlator *correlator, enum kube_resource resource, json_object *object) {
    struct work_item *work = work_item_find(correlator, type_of(resource, object), kube_metadata(object, "namespace"),
                                            kube_metadata(object, "name"));

    if (!work || !work->spec || !text_equal(work->uid, kube_metadata(object, "uid")))
        return;
    work_item_wake(work);
    work->overtaken = true;
    if (resource == KUBE_INCIDENTS && shared_incident_is_over((struct shared_incident *)work))
        json_object_put(take_ptr(work->spec));
    else
        work->doubted = true;
}

void correlator_listed(struct correlator *correlator, enum kube_resource resource) {
    *(resource == KUBE_HOLDS ? &correlator->has_holds : &correlator->has_incidents) = true;
    correlator->retry_at = 0;
    for_all_work_items (correlator, work) {
        /* It may have gone while no daemon ran. */
        work->doubted |= work->kind->resource == resource && work->uid && !work->known;
        work_item_wake(work);
    }
}

bool correlator_admits(struct correlator *correlator, struct agent *agent) {
    return shared_hold_admits(correlator, agent) && correlator->has_holds;
}

void correlator_put_changes(const struct correlator *correlator, state_fn *put, void *context) {
    if (!correlator->changed)
        return;
    for_all_work_items (correlator, work) {
        if (work->changed)
            put(context, work->key, work->state);
    }
}

void correlator_mark_stored(struct correlator *correlator) {
    if (!take_value(correlator->changed, false))
        return;
    for_all_work_items (correlator, work) {
        if (take_value(work->changed, false) && work->finished)
            work_item_free(work);
    }
}

void correlator_restore(struct correlator *correlator, const char *key, const char *text) {
    scoped_json *state = json_parse_object(text, strlen(text));
    char *name = strdupa(key);
    const char *word = strsep(&name, "/"), *namespace = strsep(&name, "/");

    for (int type = 0; state && name && type < WORK_ITEM_TYPES; type++) {
        if (!text_equal(word, work_item_kinds[type]->word) || !work_item_kinds[type]->restore)
            continue;
        struct work_item *work = work_item_get(correlator, type, namespace, name);

        work->uid = field_copy(state, "uid");
        work->generation = json_number(state, "generation");
        work->created_at = field_time(state, "createdAt");
        work->orphaned_at = field_time(state, "orphanedAt");
        /* If it has come back, the list will show it. */
        work->known = work->orphaned_at;
        work->state = text_copy(text);
        work_item_kinds[type]->restore(work, state);
    }
}
