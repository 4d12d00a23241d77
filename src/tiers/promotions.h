#pragma once

/* What a promotion means, whoever asks for it. `asked` is a tier, or TIER_NONE for the granted one. */

#include "tiers/tiers.h"

/* Returns whether that changed anything. An agent that is above `asked` is left alone. */
bool promote_agent(struct tiers *tiers, struct agent *agent, enum tier asked, const struct cause *cause);

/* For a workload without agents. Returns the tier at which new ones can start. */
enum tier promote_hold(struct hold *hold, enum tier asked, const struct cause *cause);

/* Whether the agent is part of the incident, or is kept down by its hold. */
bool incident_concerns(const struct tiers *tiers, const struct incident *incident, const struct agent *agent);
