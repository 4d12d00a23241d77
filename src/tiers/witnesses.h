#pragma once

/* Which agents of a workspace have lately been refused the same thing. */

#include "tiers/tiers.h"

#define MAX_WITNESSES_PER_AGENT 256
#define TARGETS_PER_WITNESS (MAX_EXCUSED_TARGETS / (TIER_COUNT - 1)) /* so that those of every drop can be excused */

struct pattern {
    char *key; /* WORKSPACE/PATTERN */
    struct witness *witnesses;
    unsigned witness_count;
    uint64_t incident_id; /* 0 until it is a swarm, which it stays for as long as any witness lasts */
    UT_hash_handle hh;
};

struct witness {
    struct agent *agent;
    struct pattern *pattern;
    uint64_t at;                           /* its latest refusal */
    uint64_t changed_at;                   /* the latest that was worth storing */
    uint64_t told_at;                      /* the latest that the pod observer has heard of */
    uint32_t targets[TARGETS_PER_WITNESS]; /* the first few, as the hooks know them */
    bool spent;                            /* this refusal has already cost the agent a tier */
    bool counted;                          /* the swarm has dealt with it */
    struct witness *prev, *next;           /* of the pattern, oldest first */
    UT_hash_handle hh;                     /* of the agent */
};

/* Returns NULL if there is none. */
struct pattern *pattern_find(const struct tiers *tiers, const char *workspace, const char *pattern);

/* Notes a refusal. Afterwards the pattern's witnesses are those that count beside it. */
struct witness *witness_note(struct tiers *tiers, struct agent *agent, const char *pattern, uint32_t target,
                             uint64_t at);

/* Drops the agent's witnesses from before `oldest`. */
void witnesses_expire(struct tiers *tiers, struct agent *agent, uint64_t oldest);
