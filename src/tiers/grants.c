#include "tiers/grants.h"

#include "base/text.h"
#include "tiers/agents.h"

/* A grant that was lowered to meet a drop hides it, but for the incident. */
static bool has_fallen(const struct agent *agent) {
    for (size_t i = 0; agent->incident && i < agent->incident->move_count; i++)
        if (text_equal(agent->incident->moves[i].agent, agent->name))
            return true;
    return agent_own_tier(agent) < agent->granted;
}

void agent_regrant(struct tiers *tiers, struct agent *agent, enum tier granted, enum tier limit,
                   const struct cause *cause, uint64_t now) {
    enum tier from = agent_own_tier(agent), to = tier_lower(from, granted);

    if (granted > agent->granted && !has_fallen(agent) && !agent->loan.until)
        to = tier_higher(from, tier_lower(granted, tier_lower(limit, agent_hold_tier(tiers, agent))));
    agent->granted = agent->loan.granted = granted;
    agent->loan.tier = tier_lower(agent->loan.tier, granted);
    agent->changed = true;
    if (to == from)
        return;
    *(agent->locked_from == TIER_NONE ? &agent->tier : &agent->locked_from) = to;
    agent->unlocking |= to > from;
    agent->lowered_at = to < from ? now : 0;
    tiers->observer.tier_changed(tiers->observer.context, agent, from, cause);
}
