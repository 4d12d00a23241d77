#include "kube/sync/hold_orders.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/api/fields.h"
#include "tiers/agents.h"
#include "tiers/holds.h"

void hold_note_move(const struct shared_hold *shared, enum tier from, enum tier to, const struct cause *cause) {
    const struct correlator_ports *ports = &shared->work.correlator->ports;
    struct hold hold = {.workspace = shared->work.namespace, .workload = shared->workload};

    ports->hold_moved(ports->context, &hold, tier_lower(from, shared->granted), tier_lower(to, shared->granted), cause);
}

static bool is_meant(json_object *order, const struct agent *agent) {
    return !json_text(order, "agent") || field_is(order, "agent", agent->name);
}

/* Returns how high the hold may go: a pod that stays below its grant would rise by starting again. */
static enum tier promote_pods(struct shared_hold *shared, json_object *promotion, const struct cause *cause) {
    struct correlator *correlator = shared->work.correlator;
    enum tier limit = field_tier(shared->work.spec, "tier");

    for_each_pod (shared, agent) {
        enum tier to = tier_lower(field_tier(promotion, "to"), agent->granted);
        bool rises = to > agent_own_tier(agent) || (to == agent_own_tier(agent) && agent->loan.until);

        if (rises && is_meant(promotion, agent) && (!cause->until || cause->until > correlator->boot))
            agent_promote(correlator->tiers, agent, to, cause);
        enum tier tier = cause->until ? agent_own_tier(agent) : agent_lasting_tier(agent);
        if (tier < agent->granted && !agent->hold_only_agent)
            limit = tier_lower(limit, tier);
    }
    return limit;
}

static void promote(struct shared_hold *shared, json_object *promotion) {
    struct correlator *correlator = shared->work.correlator;
    uint64_t until = field_time(promotion, "until");
    struct cause cause = {.by = json_text(promotion, "by") ?: "",
                          .reason = json_text(promotion, "reason") ?: "",
                          .until = until ? MAX(boot_of(correlator, until), 1) : 0};
    enum tier from = shared_hold_in_force(shared), to = promote_pods(shared, promotion, &cause);
    struct hold *hold = shared_hold_local(shared);

    if (to > from)
        hold_note_move(shared, from, to, &cause);
    if (until) {
        /* A node that is new knows only from the promotion where it ends. */
        shared_hold_tighten(shared, tier_lower(to, field_tier(promotion, "from")),
                            tier_lower(field_tier(shared->work.spec, "granted"), TIER_LIVE), NULL,
                            "a promotion has run out");
        shared->lent_to = to;
        shared->lent_until = shared->tier < to ? until : 0;
        return;
    }
    shared->tier = to;
    shared->lent_until = 0;
    if (hold)
        hold_loosen(hold, to);
}

static void pass_over(const struct shared_hold *shared, json_object *promotion) {
    cleanup(freep) char *reason =
        format("not promoted on this node, where a pod fell before the promotion by %s arrived",
               json_text(promotion, "by") ?: "");

    hold_note_move(shared, shared_hold_in_force(shared), shared_hold_in_force(shared),
                   &(struct cause){"daemon", .reason = reason});
}

static void lower(struct shared_hold *shared, struct agent *agent, enum tier to, const struct cause *cause) {
    struct correlator *correlator = shared->work.correlator;
    uint64_t dropped_at = shared->dropped_at;

    if (to < agent_own_tier(agent))
        agent_lower(correlator->tiers, agent, to, cause, correlator->boot);
    /* It came from the API, so it is no news there. */
    shared->dropped_at = dropped_at;
}

void hold_take_orders(struct shared_hold *shared) {
    json_object *spec = shared->work.spec;
    json_object *promotion = json_part(spec, "promotion");
    json_object *demotion = json_part(spec, "demotion");
    bool promotes = json_number(promotion, "serial") > shared->promotion;
    enum tier tier = field_tier(spec, "tier"), demote_to = field_tier(demotion, "to");

    if (promotes && shared->dropped_at)
        pass_over(shared, promotion);
    else if (promotes)
        promote(shared, promotion);
    /* Of two that arrive together, the hold's tier tells which came last. */
    if (json_number(demotion, "serial") > shared->demotion && !(promotes && tier > demote_to)) {
        struct cause cause = {json_text(demotion, "by") ?: "",
                              .reason = json_text(demotion, "reason") ?: "demoted by a person"};

        for_each_pod (shared, agent) {
            if (is_meant(demotion, agent))
                lower(shared, agent, demote_to == TIER_NONE ? tier : demote_to, &cause);
        }
    }
    shared->promotion = json_number(promotion, "serial");
    shared->demotion = json_number(demotion, "serial");
}

void hold_take_tier(struct shared_hold *shared, struct incident *incident) {
    json_object *spec = shared->work.spec;
    enum tier from = shared_hold_in_force(shared), tier = field_tier(spec, "tier");
    uint64_t since = field_time(spec, "since");

    if (tier >= from)
        return;
    shared_hold_tighten(shared, tier, tier_lower(field_tier(spec, "granted"), TIER_LIVE), json_text(spec, "by"),
                        json_text(spec, "reason"));
    struct cause cause = {"daemon", "its workload is on hold in the cluster", .incident = incident};
    hold_note_move(shared, from, tier, &cause);
    /* These would have started under it, had it come at once. */
    for_each_pod (shared, agent) {
        if (since && wall_of(shared->work.correlator, agent->started_at) > since)
            lower(shared, agent, tier, &cause);
    }
}
