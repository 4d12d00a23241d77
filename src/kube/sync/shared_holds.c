#include "kube/sync/shared_holds.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/sync/hold_orders.h"
#include "kube/sync/stand_ins.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"

struct agent *next_pod(const struct work_item *work, const char *workload, const struct agent *agent) {
    for (struct agent *next = agent ? agent->next : work->correlator->tiers->agents; next; next = next->next)
        if (next->pod_uid && text_equal(next->workspace, work->namespace) &&
            (!workload || text_equal(next->workload, workload)))
            return next;
    return NULL;
}

void shared_holds_wake(const struct work_item *work) {
    for_each_work_item (work->correlator, WORK_ITEM_HOLD, struct work_item, hold) {
        if (text_equal(hold->namespace, work->namespace))
            work_item_wake(hold);
    }
}

static void set_workload(struct shared_hold *shared, const char *workload) {
    shared->workload = text_copy(workload);
    shared->tier = TIER_NONE;
    shared->granted = TIER_LIVE;
}

struct shared_hold *shared_hold_of(struct correlator *correlator, const char *namespace, const char *workload) {
    cleanup(freep) char *name = kube_hold_name(workload);
    struct shared_hold *shared = work_item_get(correlator, WORK_ITEM_HOLD, namespace, name);

    if (!shared->workload)
        set_workload(shared, workload);
    return shared;
}

void *shared_hold_find(const struct correlator *correlator, const char *namespace, const char *workload) {
    cleanup(freep) char *name = kube_hold_name(workload);

    return work_item_find(correlator, WORK_ITEM_HOLD, namespace, name);
}

struct hold *shared_hold_local(const struct shared_hold *shared) {
    return hold_find(shared->work.correlator->tiers, shared->work.namespace, shared->workload);
}

enum tier shared_hold_in_force(const struct shared_hold *shared) {
    return shared->lent_until ? shared->lent_to : shared->tier;
}

void shared_hold_tighten(struct shared_hold *shared, enum tier tier, enum tier granted, const char *by,
                         const char *reason) {
    shared->granted = shared->tier == TIER_NONE ? granted : tier_higher(shared->granted, granted);
    if (tier < shared->tier) {
        shared->tier = tier;
        free(take_value(shared->by, text_printable(by ?: "daemon")));
        free(take_value(shared->reason, text_printable(reason ?: "on hold in the cluster")));
    }
    shared->lent_until = 0;
}

void shared_hold_drop(struct correlator *correlator, const struct agent *agent, enum tier to, const struct cause *cause,
                      uint64_t at) {
    struct shared_hold *shared = shared_hold_of(correlator, agent->workspace, agent->workload);

    if (!agent->hold_only_agent)
        shared_hold_tighten(shared, to, agent_lasting_grant(agent), cause->by, cause->reason);
    shared->dropped_at = shared->dropped_at ?: wall_of(correlator, at);
    shared->read_after = MAX(shared->read_after, at);
}

bool shared_hold_admits(struct correlator *correlator, struct agent *agent) {
    if (!take_value(agent->sharing.has_asked, true)) {
        struct shared_hold *shared = shared_hold_of(correlator, agent->workspace, agent->workload);

        shared->read_after = MAX(shared->read_after, MAX(agent->started_at, 1));
        shared->work.is_awaited = true;
    }
    return agent->sharing.is_admitted;
}

void correlator_move_pod(struct correlator *correlator, struct agent *agent, const char *workload, uint64_t boot) {
    struct cause cause = {"daemon", "a pod that is below its grant has joined the workload",
                          .incident = agent->incident};

    /* So that it ends, if it was kept for this pod alone. */
    shared_hold_of(correlator, agent->workspace, agent->workload);
    text_replace(&agent->workload, workload);
    agent->sharing.has_asked = agent->sharing.is_admitted = false;
    agent->changed = true;
    if (agent_lasting_tier(agent) < agent_lasting_grant(agent))
        agent_lower(correlator->tiers, agent, agent_lasting_tier(agent), &cause, boot);
    agent_apply_hold(correlator->tiers, agent, boot);
}

bool correlator_has_hold(const struct correlator *correlator, const struct hold *hold) {
    const struct shared_hold *shared = shared_hold_find(correlator, hold->workspace, hold->workload);

    return shared && shared->tier != TIER_NONE;
}

const char *shared_hold_incident(const struct work_item *hold) {
    return hold && json_text(hold->spec, "tier") ? json_text(hold->spec, "incident") : NULL;
}

static void apply(struct shared_hold *shared, struct incident *incident) {
    struct correlator *correlator = shared->work.correlator;
    struct hold *hold = shared_hold_local(shared);
    uint64_t lent_until = boot_of(correlator, shared->lent_until);

    if (shared->tier == TIER_NONE)
        return;
    if (!hold || hold->tier > shared->tier)
        hold = hold_tighten(correlator->tiers, shared->work.namespace, shared->workload, shared->tier, shared->granted,
                            NULL);
    if (hold->lent_until != lent_until || (lent_until && hold->lent_to != shared->lent_to))
        hold_lend(hold, shared->lent_to, lent_until);
    if (incident && hold->incident != incident) {
        incident_refer(&hold->incident, incident);
        hold->changed = true;
    }
    for_each_pod (shared, agent) {
        if (!agent->waiting && (!agent->sharing.has_asked || agent->sharing.is_admitted))
            continue;
        if (lent_until && !agent->loan.until && agent_own_tier(agent) > shared->tier) {
            agent->loan = (struct loan){lent_until, shared->tier, agent->granted};
            agent->changed = true;
        }
        agent_apply_hold(correlator->tiers, agent, correlator->boot);
    }
}

bool may_publish(struct work_item *work, bool has_pods, bool has_news) {
    if (work->orphaned_at && !has_pods)
        return false;
    return work_item_may_write(work, has_pods || has_news ? SPREAD_URGENT : SPREAD_IDLE);
}

static void publish(struct shared_hold *shared, bool is_merged) {
    struct work_item *work = &shared->work;
    const struct hold *hold = shared_hold_local(shared);
    const char *incident = hold && hold->incident ? hold->incident->shared_id : NULL;
    enum tier shown = field_tier(work->spec, "tier");
    bool lowers = shared_hold_in_force(shared) < shown;
    bool names = shown != TIER_NONE && incident && (!shared->named || is_merged);

    if ((!lowers && !names) || (!work->known && !shared->dropped_at) ||
        !may_publish(work, next_pod(work, shared->workload, NULL), shared->dropped_at))
        return;
    json_object *spec = must(json_object_new_object());
    if (!work->spec) {
        json_set_text(spec, "workload", shared->workload);
        field_set_tier(spec, "granted", shared->granted);
        field_set_text(spec, "by", shared->by);
        field_set_text(spec, "reason", shared->reason);
    }
    if (lowers) {
        field_set_tier(spec, "tier", shared_hold_in_force(shared));
        field_set_time(spec, "since", shared->dropped_at ?: work->correlator->now);
    }
    /* A null clears what a hold that was lifted still names. */
    if (names || (shown == TIER_NONE && (incident || work->spec)))
        json_set_text(spec, "incident", incident);
    work_item_write(work, spec, NULL);
}

/* An object whose name is not that of its workload is nobody's hold. */
static bool find_workload(struct shared_hold *shared) {
    const char *workload = json_text(shared->work.spec, "workload");
    cleanup(freep) char *name = workload ? kube_hold_name(workload) : NULL;

    if (name && text_equal(name, shared->work.name))
        set_workload(shared, workload);
    return shared->workload;
}

static bool was_read_since(const struct work_item *work, uint64_t boot) {
    return work->read_as_of && work->read_as_of >= boot;
}

static bool review(struct work_item *work) {
    struct shared_hold *shared = (struct shared_hold *)work;
    const char *named = shared_hold_incident(work);

    if (!shared->workload && !find_workload(shared))
        return false;
    if (!text_equal(named ?: "", shared->named ?: "")) {
        text_replace(&shared->named, named);
        shared_incidents_wake(work->correlator, work->namespace);
    }
    struct incident *incident = stand_in_by_id(work->correlator, work->namespace, named);

    if (work->spec)
        hold_take_orders(shared);
    hold_take_tier(shared, incident);
    if (shared->lent_until && work_item_due(work, shared->lent_until))
        shared->lent_until = 0;
    apply(shared, incident);

    for_each_pod (shared, agent) {
        agent->sharing.is_admitted |= agent->sharing.has_asked && was_read_since(work, agent->started_at);
    }

    bool has_read = was_read_since(work, shared->read_after);
    work->is_awaited &= !has_read;
    if (has_read && field_tier(work->spec, "tier") <= shared_hold_in_force(shared))
        shared->dropped_at = 0;
    publish(shared, incident && !field_is(work->spec, "incident", incident_id(incident)));
    /* A write reads first anyway, but a pod at its gate should not wait for one that is in no hurry. */
    if (!has_read && (shared->read_after || shared->dropped_at) && !(shared->dropped_at && work->wants_to_write))
        work_item_read(work);
    return work->spec || shared->tier != TIER_NONE || shared->dropped_at || (work->uid && !work->known) ||
           next_pod(work, shared->workload, NULL);
}

static void on_replaced(struct work_item *work, json_object *older) {
    struct shared_hold *shared = (struct shared_hold *)work;

    shared->promotion = order_serial(older, "promotion");
    shared->demotion = order_serial(older, "demotion");
}

static void forget_orphan(struct shared_hold *shared) {
    struct hold *hold = shared_hold_local(shared);

    hold_note_move(shared, shared->tier, TIER_NONE,
                   &(struct cause){"daemon", .reason = "forgotten, as the oldest hold of a deleted namespace"});
    if (hold)
        hold_loosen(hold, TIER_NONE);
    shared->tier = TIER_NONE;
    shared->dropped_at = shared->lent_until = 0;
    work_item_wake(&shared->work);
}

static void on_answered(struct work_item *work, const struct kube_reply *reply) {
    struct shared_hold *oldest = NULL;
    unsigned count = 0;

    if (work->verb != VERB_CREATE || reply->status != KUBE_NOT_FOUND)
        return;
    for_each_work_item (work->correlator, WORK_ITEM_HOLD, struct shared_hold, other) {
        if (!other->work.orphaned_at || other->tier == TIER_NONE || next_pod(&other->work, other->workload, NULL))
            continue;
        if (!oldest || other->work.orphaned_at < oldest->work.orphaned_at)
            oldest = other;
        count++;
    }
    if (count > MAX_ORPHANED_HOLDS)
        forget_orphan(oldest);
}

static bool save(const struct work_item *work, json_object *state) {
    const struct shared_hold *shared = (const struct shared_hold *)work;

    field_set_text(state, "workload", shared->workload);
    field_set_tier(state, "tier", shared->tier);
    field_set_tier(state, "granted", shared->granted);
    field_set_text(state, "by", shared->by);
    field_set_text(state, "reason", shared->reason);
    json_set_number(state, "promotion", shared->promotion);
    json_set_number(state, "demotion", shared->demotion);
    field_set_tier(state, "lentTo", shared->lent_to);
    field_set_time(state, "lentUntil", shared->lent_until);
    field_set_time(state, "droppedAt", shared->dropped_at);
    return shared->workload && (work->uid || shared->tier != TIER_NONE || shared->dropped_at);
}

static void restore(struct work_item *work, json_object *state) {
    struct shared_hold *shared = (struct shared_hold *)work;

    free(take_value(shared->workload, field_copy(state, "workload")));
    shared->tier = field_tier(state, "tier");
    shared->granted = field_tier(state, "granted");
    free(take_value(shared->by, field_copy(state, "by")));
    free(take_value(shared->reason, field_copy(state, "reason")));
    shared->promotion = json_number(state, "promotion");
    shared->demotion = json_number(state, "demotion");
    shared->lent_to = field_tier(state, "lentTo");
    shared->lent_until = field_time(state, "lentUntil");
    shared->dropped_at = field_time(state, "droppedAt");
}

static void release(struct work_item *work) {
    struct shared_hold *shared = (struct shared_hold *)work;

    free(shared->workload);
    free(shared->by);
    free(shared->reason);
    free(shared->named);
}

const struct work_item_kind shared_hold_kind = {
    "hold", KUBE_HOLDS, sizeof(struct shared_hold), review, on_replaced, on_answered, save, restore, release,
};
