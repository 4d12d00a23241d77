#include "tiers/promotions.h"

#include "tiers/agents.h"
#include "tiers/holds.h"

bool promote_agent(struct tiers *tiers, struct agent *agent, enum tier asked, const struct cause *cause) {
    /* A grant that was only lent becomes a lasting one only if it is named. */
    enum tier granted = cause->until ? agent->granted : agent_lasting_grant(agent);
    enum tier from = agent_own_tier(agent), to = asked == TIER_NONE ? granted : asked;

    if (to < from || (to == from && !agent->loan.until && !hold_find(tiers, agent->workspace, agent->workload)))
        return false;
    agent_promote(tiers, agent, to, cause);
    return true;
}

enum tier promote_hold(struct hold *hold, enum tier asked, const struct cause *cause) {
    enum tier to = tier_higher(hold->tier, tier_lower(asked, hold->granted));

    if (cause->until)
        hold_lend(hold, to, cause->until);
    else
        hold_loosen(hold, to);
    return to;
}

bool incident_concerns(const struct tiers *tiers, const struct incident *incident, const struct agent *agent) {
    const struct hold *hold = hold_find(tiers, agent->workspace, agent->workload);

    return agent->incident == incident ||
           (hold && hold->incident == incident && (agent->loan.until || agent_own_tier(agent) < agent->granted));
}
