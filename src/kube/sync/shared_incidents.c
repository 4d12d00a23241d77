#include "kube/sync/shared_incidents.h"

#include <openssl/sha.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/sync/claims.h"
#include "kube/sync/observations.h"
#include "kube/sync/shared_holds.h"
#include "kube/sync/stand_ins.h"
#include "tiers/incidents.h"
#include "tiers/signals.h"

#define NAME_BYTES 16
#define MAX_CHAIN 8

static struct shared_incident *named_after(struct correlator *correlator, const char *namespace, const char *text,
                                           bool create) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char name[2 * NAME_BYTES + 1];

    must(SHA256((const unsigned char *)text, strlen(text), digest));
    text_put_hex(name, digest, NAME_BYTES);
    if (!create && !work_item_find(correlator, WORK_ITEM_INCIDENT, namespace, name))
        return NULL;
    return work_item_get(correlator, WORK_ITEM_INCIDENT, namespace, name);
}

static void set_pattern(struct shared_incident *shared, const char *pattern) {
    if (!shared->pattern || !text_equal(shared->pattern, pattern))
        text_replace(&shared->pattern, pattern);
}

static bool is_confirmed_in(const struct shared_incident *shared, const char *namespace) {
    return *shared->id && shared->work.spec && text_equal(shared->work.namespace, namespace);
}

void shared_incidents_wake(struct correlator *correlator, const char *namespace) {
    for_each_work_item (correlator, WORK_ITEM_INCIDENT, struct shared_incident, shared) {
        if (is_confirmed_in(shared, namespace))
            work_item_wake(&shared->work);
    }
}

struct shared_incident *shared_incident_root(const struct correlator *correlator, const char *namespace,
                                             const char *id) {
    for (int step = 0; id && step < MAX_CHAIN; step++) {
        struct shared_incident *found = NULL;

        for_each_work_item (correlator, WORK_ITEM_INCIDENT, struct shared_incident, shared) {
            if (text_equal(shared->id, id) && is_confirmed_in(shared, namespace))
                found = shared;
        }
        if (!found || !(id = json_text(found->work.spec, "partOf")))
            return found;
    }
    return NULL;
}

struct shared_incident *shared_incident_own_root(const struct shared_incident *shared) {
    const struct work_item *work = &shared->work;

    return *shared->id ? shared_incident_root(work->correlator, work->namespace, shared->id) : NULL;
}

bool shared_incident_is_acknowledged(const struct shared_incident *shared) {
    return json_part(shared->work.spec, "acknowledged");
}

bool shared_incident_is_over(const struct shared_incident *shared) {
    const struct correlator *correlator = shared->work.correlator;
    const struct shared_incident *root = shared_incident_own_root(shared);

    if (!*shared->id || !correlator->has_holds || !correlator->has_incidents ||
        (root && !shared_incident_is_acknowledged(root)))
        return false;
    for_each_work_item (correlator, WORK_ITEM_HOLD, const struct work_item, hold) {
        if (root && text_equal(hold->namespace, root->work.namespace) &&
            shared_incident_root(correlator, hold->namespace, shared_hold_incident(hold)) == root)
            return false;
    }
    return true;
}

static bool is_storm(const struct incident *incident) {
    return incident->trigger == TRIGGER_STORM || incident->trigger == TRIGGER_SLOW_STORM;
}

/* An acknowledged storm takes no other, yet holds may still name it. The next takes its name from that one's. */
static struct shared_incident *place_for(struct correlator *correlator, const struct incident *incident) {
    for_each_work_item (correlator, WORK_ITEM_INCIDENT, struct shared_incident, other) {
        if (is_storm(incident) && is_confirmed_in(other, incident->workspace) &&
            text_equal(other->pattern, incident->pattern) && shared_incident_own_root(other) == other &&
            !shared_incident_is_acknowledged(other))
            return other;
    }

    struct shared_incident *shared = named_after(correlator, incident->workspace, incident->pattern, true);
    while (is_storm(incident) && *shared->id && !shared_incident_is_over(shared))
        shared = named_after(correlator, incident->workspace, shared->work.name, true);
    return shared;
}

/* What the object's witnesses saw has been dealt with, and must not confirm its successor. */
static void leave_object(struct shared_incident *shared) {
    if (*shared->id && !shared->raised_at) {
        stand_in_close(shared, "a deletion");
        observations_forget(shared, NEVER);
        shared->local_id = 0;
    }
    *shared->id = '\0';
    shared->reviewed_generation = 0;
}

void shared_incident_join(struct correlator *correlator, const struct agent *agent, struct incident *incident) {
    struct shared_incident *shared = shared_incident_of(correlator, incident);

    if (!shared && incident->acknowledged)
        return;
    if (!shared) {
        shared = place_for(correlator, incident);
        if (shared_incident_is_over(shared))
            observations_forget(shared, NEVER);
        set_pattern(shared, incident->pattern);
        shared->raised_at = correlator->now;
        cleanup(freep) char *reason = text_printable(incident->reason ?: "");
        json_set_text(observation_of(shared, agent)->witness, "reason", reason);
        stand_in_link(shared, incident);
    }
    observation_of(shared, agent)->has_joined = true;
    work_item_wake(&shared->work);
}

void shared_incident_witness(struct correlator *correlator, const struct witness *witness, const char *pattern) {
    struct agent *agent = witness->agent;

    if (witness->at >= agent->sharing.since + correlator->tiers->swarm_within) {
        agent->sharing.since = witness->at;
        agent->sharing.patterns = 0;
    }
    bool may_add = agent->sharing.patterns < MAX_SHARED_PATTERNS;
    struct shared_incident *shared = named_after(correlator, agent->workspace, pattern, may_add);

    if (!shared)
        return;
    set_pattern(shared, pattern);
    if (!*shared->id && !observation_find(shared, agent)) {
        if (!may_add)
            return;
        agent->sharing.patterns++;
    }
    observation_witnessed(shared, witness);
}

static void take_identity(struct shared_incident *shared) {
    const struct work_item *work = &shared->work;

    if (work->known && !work->spec)
        leave_object(shared);
    if (!shared->pattern)
        set_pattern(shared, json_text(work->spec, "pattern") ?: "");
    if (!json_text(work->spec, "trigger"))
        return;
    kube_incident_id(work->uid, shared->id);
    shared->swarm_until = MAX(shared->swarm_until, field_time(work->spec, "swarmUntil"));
    if (take_value(shared->reviewed_generation, work->generation) != work->generation) {
        shared_holds_wake(work);
        shared_incidents_wake(work->correlator, work->namespace);
    }
}

static void demote_swarm(struct shared_incident *shared) {
    struct correlator *correlator = shared->work.correlator;
    uint64_t until = boot_of(correlator, shared->swarm_until), within = correlator->tiers->swarm_within;
    struct pattern *pattern = pattern_find(correlator->tiers, shared->work.namespace, shared->pattern);
    struct witness *witness;

    if (!pattern || !until)
        return;
    DL_FOREACH (pattern->witnesses, witness) {
        if (!witness->agent->pod_uid || witness->counted || witness->at > until)
            continue;
        struct shared_incident *root = shared_incident_is_over(shared) ? NULL : shared_incident_own_root(shared);
        uint64_t formed_at = MAX(witness->at + within, until) - within;

        tiers_join_swarm(correlator->tiers, witness, shared->pattern, root ? stand_in_get(root) : NULL, formed_at,
                         correlator->boot);
    }
}

static void add_confirmation(const struct shared_incident *shared, json_object *spec, bool is_swarm) {
    json_object *seen = shared->work.spec;
    const struct incident *incident = stand_in_find(shared);

    if (!json_text(seen, "trigger") && (is_swarm || (shared->raised_at && incident))) {
        json_set_text(spec, "trigger", trigger_name(is_swarm ? TRIGGER_SWARM : incident->trigger));
        field_set_time(spec, "time", shared->work.correlator->now);
    } else if (is_swarm && !field_is(seen, "trigger", trigger_name(TRIGGER_SWARM))) {
        json_set_text(spec, "trigger", trigger_name(TRIGGER_SWARM));
    }
}

/* Returns whether there is anything to write. */
static bool publish(struct shared_incident *shared) {
    struct work_item *work = &shared->work;
    scoped_json *spec = must(json_object_new_object());
    uint64_t spread = observations_add(shared, spec);

    add_confirmation(shared, spec, json_text(spec, "swarmUntil"));
    if (json_text(spec, "trigger"))
        spread = SPREAD_URGENT;
    uint64_t claim_spread = claim_add(shared, spec);

    if (json_object_object_length(spec) == 0)
        return false;
    if (work_item_may_write(work, MIN(spread, claim_spread))) {
        cleanup(freep) char *pattern = text_printable(shared->pattern);
        const char *label = json_text(spec, "trigger") ? KUBE_LABEL_CONFIRMED : NULL;

        field_set_text(spec, "pattern", work->spec ? NULL : pattern);
        work_item_write(work, take_ptr(spec), label);
    }
    return true;
}

static bool has_lapsed(struct shared_incident *shared) {
    struct work_item *work = &shared->work;
    uint64_t within = work->correlator->tiers->swarm_within;
    uint64_t acknowledged_at = field_time(json_object_object_get(work->spec, "acknowledged"), "time");
    uint64_t last = MAX(witnesses_latest(work->spec), MIN(acknowledged_at, work->correlator->now));

    return work_item_due(work, MAX(last + within, shared->swarm_until));
}

static bool review(struct work_item *work) {
    struct shared_incident *shared = (struct shared_incident *)work;
    struct correlator *correlator = work->correlator;

    take_identity(shared);
    stand_in_follow(shared);
    demote_swarm(shared);
    claim_notify(shared);
    if (work->orphaned_at && !next_pod(work, NULL, NULL) && !claim_is_owed(shared)) {
        /* Its namespace is gone. The incident stays on this node. */
        struct incident *incident = stand_in_find(shared);
        if (incident)
            incident->is_shared = false;
        return false;
    }

    bool is_over = shared_incident_is_over(shared), is_spent = is_over && shared->raised_at;
    bool writes = !is_spent && (!*shared->id || work->known) && publish(shared);
    if (!writes && !shared->raised_at)
        observations_forget(shared, correlator->now - correlator->tiers->swarm_within);
    if (!writes && work->spec && (is_spent || ((is_over || !*shared->id) && has_lapsed(shared)))) {
        if (work_item_may_write(work, is_spent ? SPREAD_URGENT : SPREAD_IDLE))
            work_item_delete(work);
        return true;
    }
    /* Witnesses are deleted by the node that had the last of them. */
    return *shared->id || writes || shared->raised_at || shared->observation_count ||
           !work_item_due(work, shared->swarm_until);
}

static void on_replaced(struct work_item *work, json_object *) {
    leave_object((struct shared_incident *)work);
}

static bool save(const struct work_item *work, json_object *state) {
    const struct shared_incident *shared = (const struct shared_incident *)work;

    if (!shared->local_id && !shared->observation_count && !shared->posted && !shared->swarm_until)
        return false;
    json_set_text(state, "pattern", shared->pattern);
    json_set_text(state, "id", shared->id);
    json_set_number(state, "localId", shared->local_id);
    field_set_time(state, "raisedAt", shared->raised_at);
    field_set_time(state, "swarmUntil", shared->swarm_until);
    field_set_text(state, "posted", shared->posted);
    observations_save(shared, state);
    return true;
}

static void restore(struct work_item *work, json_object *state) {
    struct shared_incident *shared = (struct shared_incident *)work;
    struct incident *incident = incident_by_id(work->correlator->tiers, json_number(state, "localId"));

    set_pattern(shared, json_text(state, "pattern") ?: "");
    snprintf(shared->id, sizeof(shared->id), "%s", json_text(state, "id") ?: "");
    shared->raised_at = field_time(state, "raisedAt");
    shared->swarm_until = field_time(state, "swarmUntil");
    shared->posted = field_copy(state, "posted");
    if (incident)
        stand_in_link(shared, incident);
    observations_restore(shared, state);
}

static void release(struct work_item *work) {
    struct shared_incident *shared = (struct shared_incident *)work;

    observations_forget(shared, NEVER);
    free(shared->pattern);
    free(shared->posted);
}

const struct work_item_kind shared_incident_kind = {
    "incident", KUBE_INCIDENTS, sizeof(struct shared_incident), review, on_replaced, NULL, save, restore, release,
};
