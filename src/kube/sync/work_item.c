#include "kube/sync/work_item.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "kube/api/fields.h"

#define MAX_UNDER_WAY 4
#define SPREAD_STEPS 10 /* 2^10 nodes have one among them that does not wait */

void *work_item_find(const struct correlator *correlator, enum work_item_type type, const char *namespace,
                     const char *name) {
    cleanup(freep) char *key = format("%s/%s/%s", correlator->kinds[type]->word, namespace, name);
    struct work_item *work;

    HASH_FIND_STR(correlator->work_items[type], key, work);
    return work;
}

void *work_item_get(struct correlator *correlator, enum work_item_type type, const char *namespace, const char *name) {
    struct work_item *work = work_item_find(correlator, type, namespace, name);

    if (!work) {
        work = must(calloc(1, correlator->kinds[type]->size));
        work->correlator = correlator;
        work->type = type;
        work->kind = correlator->kinds[type];
        work->key = format("%s/%s/%s", correlator->kinds[type]->word, namespace, name);
        work->namespace = text_copy(namespace);
        work->name = text_copy(name);
        HASH_ADD_KEYPTR(hh, correlator->work_items[type], work->key, strlen(work->key), work);
    }
    work_item_wake(work);
    return work;
}

void work_item_free(struct work_item *work) {
    HASH_DEL(work->correlator->work_items[work->type], work);
    if (work->kind->release)
        work->kind->release(work);
    json_object_put(work->spec);
    free(work->key);
    free(work->namespace);
    free(work->name);
    free(work->uid);
    free(work->version);
    free(work->state);
    free(work);
}

void work_item_wake(struct work_item *work) {
    work->wake_at = 0;
    work->finished = false;
    work->correlator->woken = true;
}

void work_item_see(struct work_item *work, json_object *object, bool from_reply) {
    json_object *metadata = json_part(object, "metadata");
    json_object *spec = json_part(object, "spec");
    int64_t generation = json_number(metadata, "generation");
    uint64_t created_at = field_time(metadata, "creationTimestamp");
    bool is_same = field_is(metadata, "uid", work->uid);
    bool is_odd = work->uid && (!is_same || generation < work->generation || (work->known && !work->spec));

    if (!spec || !json_text(metadata, "uid"))
        return;
    work->overtaken |= !from_reply;
    if (is_odd && (!from_reply || work->overtaken)) {
        work->doubted = true;
        return;
    }
    if (work->uid && !is_same && work->kind->replaced)
        work->kind->replaced(work, created_at && created_at <= work->created_at ? spec : NULL);
    free(take_value(work->uid, field_copy(metadata, "uid")));
    free(take_value(work->version, field_copy(metadata, "resourceVersion")));
    json_object_put(take_value(work->spec, json_object_get(spec)));
    work->generation = generation;
    work->created_at = MAX(work->created_at, created_at);
    work->orphaned_at = 0;
    work->known = true;
}

uint64_t correlator_random(struct correlator *correlator, uint64_t bound) {
    return bound * (rand_r(&correlator->settings.seed) / (RAND_MAX + 1.0));
}

/* Each step earlier is half as likely, so that however many nodes wait, few are first. The rest see their write. */
static uint64_t random_wait(struct correlator *correlator, uint64_t spread) {
    uint64_t step = spread / (SPREAD_STEPS + 1);
    unsigned steps = SPREAD_STEPS;

    while (steps > 0 && correlator_random(correlator, 2))
        steps--;
    return steps * step + correlator_random(correlator, step);
}

bool work_item_due(struct work_item *work, uint64_t time) {
    if (time <= work->correlator->now)
        return true;
    work->wake_at = MIN(work->wake_at, time);
    return false;
}

bool work_item_may_send(struct work_item *work) {
    const struct correlator *correlator = work->correlator;

    if (work->busy || !work_item_due(work, correlator->retry_at))
        return false;
    work->queued = correlator->under_way >= (correlator->failures ? 1 : MAX_UNDER_WAY);
    return !work->queued;
}

void work_item_send(struct work_item *work, enum verb verb, json_object *body) {
    struct correlator *correlator = work->correlator;
    struct exchange exchange = {verb, work->kind->resource, work->namespace, work->name, body};

    work->verb = verb;
    work->sent_at = correlator->boot;
    work->busy = true;
    work->overtaken = false;
    correlator->under_way++;
    correlator->ports.send(correlator->ports.context, &exchange, work);
}

void work_item_read(struct work_item *work) {
    if ((work->verb != VERB_GET || work_item_due(work, work->retry_at)) && work_item_may_send(work))
        work_item_send(work, VERB_GET, NULL);
}

bool work_item_may_write(struct work_item *work, uint64_t spread) {
    struct correlator *correlator = work->correlator;

    work->wants_to_write = true;
    if (!work->write_at || work->write_at > correlator->now + spread)
        work->write_at = correlator->now + random_wait(correlator, spread);
    /* After an outage, the nodes whose business it is get back first. */
    if (spread == SPREAD_IDLE && work->write_at < correlator->returned_at + spread)
        work->write_at = correlator->returned_at + spread + random_wait(correlator, spread);
    if (work->busy || !work_item_due(work, MAX(work->write_at, work->retry_at)))
        return false;
    if (!work->fresh)
        work_item_read(work);
    return work->fresh;
}

static json_object *identity(const struct work_item *work) {
    json_object *object = kube_object_new(work->kind->resource, work->namespace, work->name);

    if (work->spec)
        json_set_text(json_object_object_get(object, "metadata"), "resourceVersion", work->version);
    return object;
}

void work_item_write(struct work_item *work, json_object *spec, const char *label) {
    scoped_json *object = identity(work);

    if (label) {
        json_object *labels = must(json_object_new_object());

        json_set_text(labels, label, "true");
        json_object_object_add(json_object_object_get(object, "metadata"), "labels", labels);
    }
    json_object_object_add(object, "spec", spec);
    work_item_send(work, work->spec ? VERB_PATCH : VERB_CREATE, object);
}

void work_item_delete(struct work_item *work) {
    scoped_json *object = identity(work);

    json_set_text(json_object_object_get(object, "metadata"), "uid", work->uid);
    work_item_send(work, VERB_DELETE, object);
}

static void take_answer(struct work_item *work, const struct kube_reply *reply) {
    bool is_absent = reply->problem || work->verb == VERB_DELETE;

    work->doubted &= work->overtaken;
    if (!is_absent) {
        work_item_see(work, reply->body, true);
    } else if (work->overtaken && work->spec) {
        work->doubted = true;
    } else {
        json_object_put(take_ptr(work->spec));
        work->known = true;
    }
    if (work->doubted)
        return;
    work->read_as_of = work->sent_at;
    work->fresh = work->verb == VERB_GET;
    if (work->verb != VERB_GET)
        work->refusals = 0;
}

static void take_refusal(struct work_item *work, const struct kube_reply *reply) {
    struct correlator *correlator = work->correlator;

    if (work->refusals == 0)
        log_line("the Kubernetes API refused a request for %s: %s", work->key, reply->problem);
    work->orphaned_at = reply->status == KUBE_NOT_FOUND ? correlator->now : 0;
    work->retry_at = correlator->now + random_wait(correlator, SECOND << MIN(work->refusals, 8));
    work->refusals++;
}

void *correlator_replied(struct work_item *work, const struct kube_reply *reply) {
    struct correlator *correlator = work->correlator;
    int status = reply->status;
    bool is_away = kube_is_away(status);

    work->busy = false;
    correlator->under_way--;
    work_item_wake(work);
    if (work->verb != VERB_GET)
        work->write_at = 0;
    if (correlator->failures && !is_away)
        correlator->returned_at = correlator->now;
    correlator->failures = is_away ? correlator->failures + 1 : 0;
    if (is_away) {
        correlator->retry_at =
            correlator->now + random_wait(correlator, 250 * MILLISECOND << MIN(correlator->failures, 4));
        return correlator->ports.context;
    }
    if (!reply->problem || (status == KUBE_NOT_FOUND && work->verb != VERB_CREATE))
        take_answer(work, reply);
    else if (status != KUBE_CONFLICT)
        take_refusal(work, reply);
    if (work->kind->answered)
        work->kind->answered(work, reply);
    return correlator->ports.context;
}
