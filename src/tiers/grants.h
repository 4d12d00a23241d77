#pragma once

#include "tiers/tiers.h"

/*
 * A pod's grant follows its label and its policy's approval. A lower one applies at once, and is no drop. A higher one
 * lifts only an agent that has not fallen, and no further than `limit` and its workload's hold.
 */
void agent_regrant(struct tiers *tiers, struct agent *agent, enum tier granted, enum tier limit,
                   const struct cause *cause, uint64_t now);
