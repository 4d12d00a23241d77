#include "kube/sync/stand_ins.h"

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/sync/shared_holds.h"
#include "tiers/incidents.h"

struct incident *stand_in_find(const struct shared_incident *shared) {
    return incident_by_id(shared->work.correlator->tiers, shared->local_id);
}

void stand_in_link(struct shared_incident *shared, struct incident *incident) {
    shared->local_id = incident->id;
    incident->is_shared = true;
    free(take_value(incident->shared_id, *shared->id && !shared->raised_at ? text_copy(shared->id) : NULL));
}

struct incident *stand_in_get(struct shared_incident *root) {
    struct incident *incident = stand_in_find(root);
    json_object *spec = root->work.spec;

    if (incident)
        return root->raised_at ? NULL : incident;
    incident = incident_open(root->work.correlator->tiers, root->work.namespace, root->pattern,
                             trigger_from_name(json_text(spec, "trigger")));
    if (incident->is_shared)
        return incident;
    incident->opened_at = field_time(spec, "time");
    incident->acknowledged = shared_incident_is_acknowledged(root);
    stand_in_link(root, incident);
    work_item_wake(&root->work);
    return incident;
}

struct incident *stand_in_by_id(struct correlator *correlator, const char *namespace, const char *id) {
    struct shared_incident *root = shared_incident_root(correlator, namespace, id);

    return root ? stand_in_get(root) : NULL;
}

/* Points all that refers to `from` at `into`, and ends it. */
static void merge(struct correlator *correlator, struct incident *from, struct incident *into) {
    correlator->ports.incident_shared(correlator->ports.context, into, incident_id(from));
    incident_merge(correlator->tiers, from, into);
}

void stand_in_close(struct shared_incident *shared, const char *by) {
    const struct correlator_ports *ports = &shared->work.correlator->ports;
    struct incident *incident = stand_in_find(shared);

    if (incident && !incident->acknowledged) {
        incident_acknowledge(incident);
        ports->acknowledged(ports->context, incident, by);
    }
    if (shared->posted)
        ports->resolve(ports->context, shared->posted);
    free(take_ptr(shared->posted));
}

void stand_in_follow(struct shared_incident *shared) {
    struct correlator *correlator = shared->work.correlator;
    struct shared_incident *root = shared_incident_own_root(shared);
    struct incident *incident = stand_in_find(shared), *into;

    if (!root || (shared->raised_at && shared_incident_is_over(shared)))
        return;
    if (take_value(shared->raised_at, 0) && incident && root == shared) {
        cleanup(freep) char *earlier_id = text_copy(incident_id(incident));

        stand_in_link(shared, incident);
        correlator->ports.incident_shared(correlator->ports.context, incident, earlier_id);
        shared_holds_wake(&shared->work);
    }
    if (incident && root != shared && (into = stand_in_get(root))) {
        merge(correlator, incident, into);
        shared->local_id = 0;
        shared_holds_wake(&shared->work);
    } else if (incident && field_is(shared->work.spec, "trigger", trigger_name(TRIGGER_SWARM))) {
        incident->changed |= take_value(incident->trigger, TRIGGER_SWARM) != TRIGGER_SWARM;
    }
    if (shared_incident_is_acknowledged(root))
        stand_in_close(shared, json_text(json_object_object_get(root->work.spec, "acknowledged"), "by") ?: "");
}
