/* What follows on this machine from each change in `tiers`. */

#include "base/log.h"
#include "node/entries.h"
#include "node/learning.h"
#include "node/private.h"
#include "tiers/agents.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"

static void on_tier_changed(void *node, const struct agent *agent, enum tier from, const struct cause *cause) {
    struct managed_agent *managed = agent->owner;

    if (managed && agent_own_tier(agent) < from) {
        node_tally_of(node, agent)->drops[agent_own_tier(agent)]++;
        managed->has_cut_sockets = true;
        learning_stop(node, managed, cause->by, cause->reason);
    }
    queue_agent_tier(node, agent, from, cause);
}

static void on_incident_changed(void *context, struct incident *incident, bool opened) {
    struct node *node = context;

    if (opened) {
        incident->opened_at = clock_wall();
        log_line("alert %s in workspace %s: %s (%s); see `agentmon alerts`", incident_id(incident), incident->workspace,
                 incident->pattern, trigger_name(incident->trigger));
    }
    queue_incident(node, incident, opened);
}

static void on_lockdown_changed(void *context, struct lockdown *lockdown, bool lifted) {
    struct node *node = context;

    queue_lockdown(node, lockdown, lifted);
    lockdown->since = lockdown->since ?: clock_wall();
    for_each_managed (node, managed)
        if (!lifted && managed->agent && lockdown_of(&node->tiers, managed->agent))
            learning_stop(node, managed, lockdown->by, "lockdown");
}

struct tiers_observer node_observer(struct node *node) {
    return (struct tiers_observer){on_tier_changed, on_incident_changed, on_lockdown_changed, node};
}
