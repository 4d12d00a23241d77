#include "kube/errand.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "kube/fields.h"

#define MAX_UNDER_WAY 4
#define SPREAD_STEPS 10 /* 2^10 nodes have one among them that does not wait */

void *errand_find(const struct correlator *correlator, enum errand_type type, const char *namespace, const char *name) {
    cleanup(freep) char *key = format("%s/%s/%s", errand_kinds[type]->word, namespace, name);
    struct errand *errand;

    HASH_FIND_STR(correlator->errands[type], key, errand);
    return errand;
}

void *errand_get(struct correlator *correlator, enum errand_type type, const char *namespace, const char *name) {
    struct errand *errand = errand_find(correlator, type, namespace, name);

    if (!errand) {
        errand = must(calloc(1, errand_kinds[type]->size));
        errand->correlator = correlator;
        errand->type = type;
        errand->key = format("%s/%s/%s", errand_kinds[type]->word, namespace, name);
        errand->namespace = must(strdup(namespace));
        errand->name = must(strdup(name));
        HASH_ADD_KEYPTR(hh, correlator->errands[type], errand->key, strlen(errand->key), errand);
    }
    errand_wake(errand);
    return errand;
}

void errand_free(struct errand *errand) {
    HASH_DEL(errand->correlator->errands[errand->type], errand);
    if (errand_kinds[errand->type]->release)
        errand_kinds[errand->type]->release(errand);
    json_object_put(errand->spec);
    free(errand->key);
    free(errand->namespace);
    free(errand->name);
    free(errand->uid);
    free(errand->version);
    free(errand->state);
    free(errand);
}

void errand_wake(struct errand *errand) {
    errand->wake_at = 0;
    errand->finished = false;
    errand->correlator->woken = true;
}

void errand_see(struct errand *errand, json_object *object, bool from_reply) {
    json_object *metadata = json_field(object, "metadata", json_type_object);
    json_object *spec = json_field(object, "spec", json_type_object);
    int64_t generation = json_number(metadata, "generation");
    uint64_t created_at = field_time(metadata, "creationTimestamp");
    bool is_same = field_is(metadata, "uid", errand->uid);
    bool is_odd = errand->uid && (!is_same || generation < errand->generation || (errand->known && !errand->spec));

    if (!spec || !json_text(metadata, "uid"))
        return;
    errand->overtaken |= !from_reply;
    if (is_odd && (!from_reply || errand->overtaken)) {
        errand->doubted = true;
        return;
    }
    if (errand->uid && !is_same && errand_kinds[errand->type]->replaced)
        errand_kinds[errand->type]->replaced(errand, created_at && created_at <= errand->created_at ? spec : NULL);
    free(take_value(errand->uid, field_copy(metadata, "uid")));
    free(take_value(errand->version, field_copy(metadata, "resourceVersion")));
    json_object_put(take_value(errand->spec, json_object_get(spec)));
    errand->generation = generation;
    errand->created_at = MAX(errand->created_at, created_at);
    errand->orphaned_at = 0;
    errand->known = true;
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

bool errand_due(struct errand *errand, uint64_t time) {
    if (time <= errand->correlator->now)
        return true;
    errand->wake_at = MIN(errand->wake_at, time);
    return false;
}

bool errand_may_send(struct errand *errand) {
    const struct correlator *correlator = errand->correlator;

    if (errand->busy || !errand_due(errand, correlator->retry_at))
        return false;
    errand->queued = correlator->under_way >= (correlator->failures ? 1 : MAX_UNDER_WAY);
    return !errand->queued;
}

void errand_send(struct errand *errand, enum verb verb, json_object *body) {
    struct correlator *correlator = errand->correlator;
    struct exchange exchange = {verb, errand_kinds[errand->type]->resource, errand->namespace, errand->name, body};

    errand->verb = verb;
    errand->sent_at = correlator->boot;
    errand->busy = true;
    errand->overtaken = false;
    correlator->under_way++;
    correlator->ports.send(correlator->ports.context, &exchange, errand);
}

void errand_read(struct errand *errand) {
    if ((errand->verb != VERB_GET || errand_due(errand, errand->retry_at)) && errand_may_send(errand))
        errand_send(errand, VERB_GET, NULL);
}

bool errand_may_write(struct errand *errand, uint64_t spread) {
    struct correlator *correlator = errand->correlator;

    errand->wants_to_write = true;
    if (!errand->write_at || errand->write_at > correlator->now + spread)
        errand->write_at = correlator->now + random_wait(correlator, spread);
    /* After an outage, the nodes whose business it is get back first. */
    if (spread == SPREAD_IDLE && errand->write_at < correlator->returned_at + spread)
        errand->write_at = correlator->returned_at + spread + random_wait(correlator, spread);
    if (errand->busy || !errand_due(errand, MAX(errand->write_at, errand->retry_at)))
        return false;
    if (!errand->fresh)
        errand_read(errand);
    return errand->fresh;
}

static json_object *identity(const struct errand *errand) {
    json_object *object = kube_object_new(errand_kinds[errand->type]->resource, errand->namespace, errand->name);

    if (errand->spec)
        json_set_text(json_object_object_get(object, "metadata"), "resourceVersion", errand->version);
    return object;
}

void errand_write(struct errand *errand, json_object *spec, const char *label) {
    scoped_json *object = identity(errand);

    if (label) {
        json_object *labels = must(json_object_new_object());

        json_set_text(labels, label, "true");
        json_object_object_add(json_object_object_get(object, "metadata"), "labels", labels);
    }
    json_object_object_add(object, "spec", spec);
    errand_send(errand, errand->spec ? VERB_PATCH : VERB_CREATE, object);
}

void errand_delete(struct errand *errand) {
    scoped_json *object = identity(errand);

    json_set_text(json_object_object_get(object, "metadata"), "uid", errand->uid);
    errand_send(errand, VERB_DELETE, object);
}

static void take_answer(struct errand *errand, const struct kube_reply *reply) {
    bool is_absent = reply->problem || errand->verb == VERB_DELETE;

    errand->doubted &= errand->overtaken;
    if (!is_absent) {
        errand_see(errand, reply->body, true);
    } else if (errand->overtaken && errand->spec) {
        errand->doubted = true;
    } else {
        json_object_put(take_ptr(errand->spec));
        errand->known = true;
    }
    if (errand->doubted)
        return;
    errand->read_as_of = errand->sent_at;
    errand->fresh = errand->verb == VERB_GET;
    if (errand->verb != VERB_GET)
        errand->refusals = 0;
}

static void take_refusal(struct errand *errand, const struct kube_reply *reply) {
    struct correlator *correlator = errand->correlator;

    if (errand->refusals == 0)
        log_line("the Kubernetes API refused a request for %s: %s", errand->key, reply->problem);
    errand->orphaned_at = reply->status == KUBE_NOT_FOUND ? correlator->now : 0;
    errand->retry_at = correlator->now + random_wait(correlator, SECOND << MIN(errand->refusals, 8));
    errand->refusals++;
}

void *correlator_replied(struct errand *errand, const struct kube_reply *reply) {
    struct correlator *correlator = errand->correlator;
    int status = reply->status;
    bool is_away = kube_is_away(status);

    errand->busy = false;
    correlator->under_way--;
    errand_wake(errand);
    if (errand->verb != VERB_GET)
        errand->write_at = 0;
    if (correlator->failures && !is_away)
        correlator->returned_at = correlator->now;
    correlator->failures = is_away ? correlator->failures + 1 : 0;
    if (is_away) {
        correlator->retry_at =
            correlator->now + random_wait(correlator, 250 * MILLISECOND << MIN(correlator->failures, 4));
        return correlator->ports.context;
    }
    if (!reply->problem || (status == KUBE_NOT_FOUND && errand->verb != VERB_CREATE))
        take_answer(errand, reply);
    else if (status != KUBE_CONFLICT)
        take_refusal(errand, reply);
    if (errand_kinds[errand->type]->answered)
        errand_kinds[errand->type]->answered(errand, reply);
    return correlator->ports.context;
}
