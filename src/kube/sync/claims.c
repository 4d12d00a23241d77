#include "kube/sync/claims.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/sync/observations.h"
#include "kube/sync/shared_holds.h"
#include "kube/sync/stand_ins.h"
#include "tiers/incidents.h"

#define SAME_CAUSE_WITHIN (30 * SECOND)

static json_object *claim_of(const struct shared_incident *shared) {
    return json_part(shared->work.spec, "alert");
}

static uint64_t time_of(const struct shared_incident *shared) {
    return field_time(shared->work.spec, "time");
}

static bool lists(const struct shared_incident *shared, const char *key, const char *value) {
    for (size_t i = 0; i < witnesses_count(shared->work.spec); i++)
        if (field_is(witnesses_at(shared->work.spec, i), key, value))
            return true;
    return false;
}

static bool is_recent_and_open(const struct shared_incident *other, const struct shared_incident *shared) {
    return !shared_incident_is_acknowledged(other) && time_of(other) + SAME_CAUSE_WITHIN >= time_of(shared);
}

/* One that the other may join without waiting. Neither step leads back, so no circle forms. */
static bool precedes(const struct shared_incident *a, const struct shared_incident *b) {
    return claim_of(a) || time_of(a) < time_of(b) || (time_of(a) == time_of(b) && strcmp(a->id, b->id) < 0);
}

/* The other incident that a witness's signals would join on one host: its hold's, or its own. */
static const struct shared_incident *incident_of_witness(const struct shared_incident *shared, json_object *witness) {
    const struct correlator *correlator = shared->work.correlator;
    const char *namespace = shared->work.namespace;
    const char *named =
        shared_hold_incident(shared_hold_find(correlator, namespace, json_text(witness, "workload") ?: ""));
    const struct shared_incident *root = shared_incident_root(correlator, namespace, named);

    if (root && root != shared)
        return root;
    for_each_work_item (correlator, WORK_ITEM_INCIDENT, const struct shared_incident, other) {
        if (*other->id && other != shared && text_equal(other->work.namespace, namespace) &&
            lists(other, "uid", json_text(witness, "uid")) &&
            (root = shared_incident_root(correlator, namespace, other->id)) && root != shared &&
            !field_is(root->work.spec, "trigger", trigger_name(TRIGGER_SLOW_STORM)) &&
            is_recent_and_open(root, shared) && precedes(root, shared))
            return root;
    }
    return NULL;
}

/* As on one host: all its pods have an incident, or it is one more swarm of pods that are scanning. */
static const struct shared_incident *find_parent(const struct shared_incident *shared) {
    json_object *spec = shared->work.spec;
    const struct shared_incident *best = NULL;
    bool all_have_one = true;

    for (size_t i = 0; i < witnesses_count(spec); i++) {
        const struct shared_incident *other = incident_of_witness(shared, witnesses_at(spec, i));

        all_have_one &= other != NULL;
        if (!other)
            continue;
        if (field_is(spec, "trigger", trigger_name(TRIGGER_SWARM)) && is_recent_and_open(other, shared) &&
            !field_is(other->work.spec, "trigger", trigger_name(TRIGGER_SIGNAL)) && precedes(other, shared))
            return other;
        if (!best || shared_incident_is_acknowledged(best))
            best = other;
    }
    return all_have_one ? best : NULL;
}

static bool needs_alert(const struct shared_incident *shared) {
    return json_text(shared->work.spec, "trigger") && !json_text(shared->work.spec, "partOf") &&
           !shared_incident_is_acknowledged(shared) && !json_flag(claim_of(shared), "sent");
}

static bool has_claim(const struct shared_incident *shared) {
    return field_is(claim_of(shared), "node", shared->work.correlator->settings.node);
}

static bool is_delivered(const struct shared_incident *shared) {
    const struct correlator_ports *ports = &shared->work.correlator->ports;

    return shared->posted && ports->is_delivered(ports->context, shared->posted);
}

static uint64_t claim(const struct shared_incident *shared, json_object *patch, uint64_t spread) {
    const struct correlator *correlator = shared->work.correlator;
    uint64_t age = correlator->now - MIN(time_of(shared) ?: NEVER, correlator->now);
    json_object *alert = must(json_object_new_object());

    json_set_text(alert, "node", correlator->settings.node);
    field_set_time(alert, "until", correlator->now + MAX(age, CLAIM_LENGTH));
    json_set_flag(alert, "sent", is_delivered(shared));
    json_object_object_add(patch, "alert", alert);
    return spread;
}

/* Nodes that it does not list step in only if those that it lists are gone. */
static uint64_t claim_first(struct shared_incident *shared, json_object *patch) {
    struct work_item *work = &shared->work;
    bool is_listed = lists(shared, "node", work->correlator->settings.node);
    uint64_t due = time_of(shared) + (is_listed ? 0 : CLAIM_PATIENCE / 2);
    uint64_t spread = is_listed ? SPREAD_URGENT : SPREAD_IDLE;

    if (!is_listed && !work_item_due(work, due))
        return NEVER;
    const struct shared_incident *parent = find_parent(shared);
    if (parent && precedes(parent, shared)) {
        json_set_text(patch, "partOf", parent->id);
        return spread;
    }
    return work_item_due(work, due + (parent ? 3 : 1) * CLAIM_GATHER) ? claim(shared, patch, spread) : NEVER;
}

uint64_t claim_add(struct shared_incident *shared, json_object *patch) {
    struct work_item *work = &shared->work;
    uint64_t until = field_time(claim_of(shared), "until");

    /* This node has alerted by itself, and says so in the write that confirms the object. */
    if (!*shared->id)
        return shared->posted && json_text(patch, "trigger") ? claim(shared, patch, SPREAD_URGENT) : NEVER;
    if (!needs_alert(shared))
        return NEVER;
    if (is_delivered(shared) || (shared->posted && !claim_of(shared)))
        return claim(shared, patch, SPREAD_URGENT);
    if (!claim_of(shared))
        return claim_first(shared, patch);
    if (shared->posted)
        work_item_due(work, work->correlator->now + SECOND);
    if (has_claim(shared))
        return work_item_due(work, until - CLAIM_LENGTH / 2) ? claim(shared, patch, SPREAD_URGENT) : NEVER;
    return work_item_due(work, until) ? claim(shared, patch, SPREAD_IDLE) : NEVER;
}

static void notify(struct shared_incident *shared, const struct incident *own) {
    const struct correlator *correlator = shared->work.correlator;
    json_object *spec = shared->work.spec;
    struct notified_agent agents[MAX_LISTED];
    struct notification notification = {
        .id = shared->posted,
        .node = correlator->settings.node,
        .workspace = shared->work.namespace,
        .trigger = own ? trigger_name(own->trigger) : json_text(spec, "trigger"),
        .pattern = shared->pattern,
        .opened_at = own ? own->opened_at : time_of(shared),
        .agents = agents,
        .agent_count = own ? shared->observation_count : witnesses_count(spec),
    };

    for (size_t i = 0; i < notification.agent_count; i++) {
        json_object *witness = own ? shared->observations[i].witness : witnesses_at(spec, i);

        notification.reason = notification.reason ?: json_text(witness, "reason");
        agents[i] = (struct notified_agent){json_text(witness, "agent") ?: "", json_text(witness, "from"),
                                            json_text(witness, "to")};
    }
    correlator->ports.notify(correlator->ports.context, &notification);
}

void claim_notify(struct shared_incident *shared) {
    struct work_item *work = &shared->work;
    const struct correlator *correlator = work->correlator;
    const struct incident *own = stand_in_find(shared);

    if (own && claim_is_owed(shared) && work_item_due(work, shared->raised_at + CLAIM_PATIENCE)) {
        shared->posted = text_copy(incident_id(own));
        notify(shared, own);
    }
    if (!needs_alert(shared) || is_delivered(shared))
        return;
    /* Its own claim may have been taken over, once it has expired. */
    uint64_t until = claim_of(shared) ? field_time(claim_of(shared), "until") : time_of(shared);
    bool is_ours = has_claim(shared) && until > correlator->now;
    if (!is_ours && !(lists(shared, "node", correlator->settings.node) && work_item_due(work, until + CLAIM_PATIENCE) &&
                      (correlator->failures || work->refusals)))
        return;
    if (shared->posted && shared->posted_generation == work->generation)
        return;
    shared->posted = shared->posted ?: text_copy(shared->id);
    shared->posted_generation = work->generation;
    notify(shared, NULL);
}
