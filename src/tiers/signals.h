#pragma once

/* Turns the hooks' refusals into drops, holds and incidents, and finds swarms among them. */

#include "agentmon/event.h"
#include "tiers/tiers.h"

struct observation {
    uint64_t at;
    uint16_t epoch;
    const char *pattern; /* what agents that misbehave alike have in common */
    const char *reason;  /* for the record, should it be a signal */
    uint32_t target;
    bool unlisted; /* no tier of the agent's policy allows it */
    /* What the hook made of it. */
    bool in_practice; /* the tier at which it was judged */
    bool spent;
    enum signal signal;
    enum tier dropped_to;
};

void tiers_observe(struct tiers *tiers, struct agent *agent, const struct observation *observation, uint64_t now);

/* Deals with one witness of a swarm that was found across nodes. Without `incident`, it finds or opens one. */
void tiers_join_swarm(struct tiers *tiers, struct witness *witness, const char *pattern, struct incident *incident,
                      uint64_t formed_at, uint64_t now);
