#include "kube/correlator.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "kube/drop_events.h"
#include "kube/fields.h"
#include "kube/shared_holds.h"
#include "kube/shared_incidents.h"
#include "kube/shared_lockdowns.h"
#include "kube/sweep.h"
#include "kube/testimony.h"

#define CLOCK_TOLERANCE (50 * MILLISECOND)

const struct errand_kind *const errand_kinds[ERRAND_TYPES] = {
    [ERRAND_LOCKDOWN] = &shared_lockdown_kind,
    [ERRAND_HOLD] = &shared_hold_kind,
    [ERRAND_INCIDENT] = &shared_incident_kind,
    [ERRAND_EVENT] = &drop_event_kind,
    [ERRAND_SWEEP] = &sweep_kind,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared; it may be freed */
#define for_all_errands(correlator, name)                                                                              \
    for (int type_ = 0; type_ < ERRAND_TYPES; type_++)                                                                 \
        for (struct errand *name = (correlator)->errands[type_], *next_; name && (next_ = name->hh.next, true);        \
             name = next_)
/* NOLINTEND(bugprone-macro-parentheses) */

static void on_lowered(void *correlator, const struct agent *agent, enum tier to, const struct cause *cause,
                       uint64_t at) {
    shared_hold_drop(correlator, agent, to, cause, at);
}

static void on_fell(void *correlator, const struct agent *agent, enum tier from, const struct cause *cause) {
    drop_event_add(correlator, agent, from, cause);
    if (cause->incident)
        testimony_fell(correlator, agent, from, cause->incident);
}

static void on_joined(void *correlator, const struct agent *agent, struct incident *incident) {
    shared_incident_join(correlator, agent, incident);
}

static void on_witnessed(void *correlator, const struct witness *witness, const char *pattern) {
    shared_incident_witness(correlator, witness, pattern);
}

static void on_ended(void *correlator, const struct agent *agent) {
    shared_hold_of(correlator, agent->workspace, agent->workload);
    testimony_ended(correlator, agent);
}

struct correlator *correlator_new(struct tiers *tiers, const struct correlator_settings *settings,
                                  const struct correlator_ports *ports, struct instant now) {
    struct correlator *correlator = allocate(struct correlator);

    *correlator = (struct correlator){tiers, *settings, *ports, now.wall, now.boot, .booted_at = now.wall - now.boot};
    tiers->pod_observer = (struct pod_observer){on_lowered, on_fell, on_joined, on_witnessed, on_ended, correlator};
    errand_get(correlator, ERRAND_SWEEP, "", "");
    return correlator;
}

void correlator_free(struct correlator *correlator) {
    correlator->tiers->pod_observer = (struct pod_observer){0};
    for_all_errands (correlator, errand) {
        errand_free(errand);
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
        for_all_errands (correlator, errand) {
            errand->wake_at = errand->write_at = errand->retry_at = 0;
        }
    }
    correlator->now = correlator->booted_at + now.boot;
}

static void note_state(struct errand *errand) {
    const struct errand_kind *kind = errand_kinds[errand->type];
    scoped_json *state = must(json_object_new_object());
    const char *text = NULL;

    if (!errand->finished && kind->save && kind->save(errand, state)) {
        field_set_text(state, "uid", errand->uid);
        json_set_number(state, "generation", errand->generation);
        field_set_time(state, "createdAt", errand->created_at);
        field_set_time(state, "orphanedAt", kind->resource == KUBE_HOLDS ? errand->orphaned_at : 0);
        text = json_line(state);
    }
    if (text && errand->state ? text_equal(text, errand->state) : text == errand->state)
        return;
    free(take_value(errand->state, text_copy(text)));
    errand->changed = errand->correlator->changed = true;
}

static void review(struct errand *errand) {
    errand->wake_at = NEVER;
    errand->queued = errand->wants_to_write = false;
    bool is_needed = errand_kinds[errand->type]->review(errand);

    if (errand->doubted)
        errand_read(errand);
    if (!errand->wants_to_write)
        errand->write_at = 0;
    errand->fresh = false;
    errand->finished = !is_needed && !errand->busy && !errand->doubted;
    note_state(errand);
    if (errand->finished && !errand->changed)
        errand_free(errand);
}

static bool goes_first(const struct errand *errand) {
    return errand->type == ERRAND_LOCKDOWN || errand->is_awaited;
}

static bool is_due(struct errand *errand) {
    return errand->wake_at <= errand->correlator->now || (errand->queued && errand_may_send(errand));
}

uint64_t correlator_run(struct correlator *correlator, struct instant now) {
    uint64_t next = NEVER;

    set_time(correlator, now);
    do {
        correlator->woken = false;
        for_all_errands (correlator, errand) {
            if (goes_first(errand) && is_due(errand))
                review(errand);
        }
        for_all_errands (correlator, errand) {
            if (is_due(errand))
                review(errand);
        }
    } while (correlator->woken);
    for (int type = 0; type < ERRAND_TYPES; type++)
        for_each_errand (correlator, type, struct errand, errand) {
            next = MIN(next, errand->wake_at);
        }
    return next == NEVER ? NEVER : boot_of(correlator, next);
}

static enum errand_type type_of(enum kube_resource resource, json_object *object) {
    if (resource == KUBE_INCIDENTS)
        return ERRAND_INCIDENT;
    return text_equal(kube_metadata(object, "name"), KUBE_LOCKDOWN_NAME) ? ERRAND_LOCKDOWN : ERRAND_HOLD;
}

void correlator_changed(struct correlator *correlator, enum kube_resource resource, json_object *object) {
    errand_see(errand_get(correlator, type_of(resource, object), kube_metadata(object, "namespace"),
                          kube_metadata(object, "name")),
               object, false);
}

/* A stale list can report a loss that never was, so only the loss of what was due to go is taken on trust. */
void correlator_deleted(struct correlator *correlator, enum kube_resource resource, json_object *object) {
    struct errand *errand = errand_find(correlator, type_of(resource, object), kube_metadata(object, "namespace"),
                                        kube_metadata(object, "name"));

    if (!errand || !errand->spec || !text_equal(errand->uid, kube_metadata(object, "uid")))
        return;
    errand_wake(errand);
    errand->overtaken = true;
    if (resource == KUBE_INCIDENTS && shared_incident_is_over((struct shared_incident *)errand))
        json_object_put(take_ptr(errand->spec));
    else
        errand->doubted = true;
}

void correlator_listed(struct correlator *correlator, enum kube_resource resource) {
    *(resource == KUBE_HOLDS ? &correlator->has_holds : &correlator->has_incidents) = true;
    correlator->retry_at = 0;
    for_all_errands (correlator, errand) {
        /* It may have gone while no daemon ran. */
        errand->doubted |= errand_kinds[errand->type]->resource == resource && errand->uid && !errand->known;
        errand_wake(errand);
    }
}

bool correlator_admits(struct correlator *correlator, struct agent *agent) {
    return shared_hold_admits(correlator, agent) && correlator->has_holds;
}

void correlator_put_changes(const struct correlator *correlator, state_fn *put, void *context) {
    if (!correlator->changed)
        return;
    for_all_errands (correlator, errand) {
        if (errand->changed)
            put(context, errand->key, errand->state);
    }
}

void correlator_mark_stored(struct correlator *correlator) {
    if (!take_value(correlator->changed, false))
        return;
    for_all_errands (correlator, errand) {
        if (take_value(errand->changed, false) && errand->finished)
            errand_free(errand);
    }
}

void correlator_restore(struct correlator *correlator, const char *key, const char *text) {
    scoped_json *state = json_parse_object(text, strlen(text));
    char *name = strdupa(key);
    const char *word = strsep(&name, "/"), *namespace = strsep(&name, "/");

    for (int type = 0; state && name && type < ERRAND_TYPES; type++) {
        if (!text_equal(word, errand_kinds[type]->word) || !errand_kinds[type]->restore)
            continue;
        struct errand *errand = errand_get(correlator, type, namespace, name);

        errand->uid = field_copy(state, "uid");
        errand->generation = json_number(state, "generation");
        errand->created_at = field_time(state, "createdAt");
        errand->orphaned_at = field_time(state, "orphanedAt");
        /* If it has come back, the list will show it. */
        errand->known = errand->orphaned_at;
        errand->state = must(strdup(text));
        errand_kinds[type]->restore(errand, state);
    }
}
