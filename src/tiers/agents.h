#pragma once

#include "agentmon/agent.h"
#include "tiers/tiers.h"

/* Returns NULL if there is none. */
struct agent *agent_find(const struct tiers *tiers, const char *workspace, const char *name);

/* Names it after its workload, and starts it no higher than that workload's hold, or a lockdown. */
struct agent *agent_start(struct tiers *tiers, const char *workspace, const char *workload, enum tier granted,
                          uint64_t now);

/* Adds an agent in practice, for the caller to fill in. */
struct agent *agent_restore(struct tiers *tiers, const char *workspace, const char *workload, const char *name);

/* For one that has just been started or restored. From now on the cluster hears of it, and its lockdowns cover it. */
void agent_set_pod(const struct tiers *tiers, struct agent *agent, const char *uid);

/* Its tier but for a lockdown. */
static inline enum tier agent_own_tier(const struct agent *agent) {
    return agent->locked_from == TIER_NONE ? agent->tier : agent->locked_from;
}

/* Its tier but for a lockdown and a timed promotion. */
static inline enum tier agent_lasting_tier(const struct agent *agent) {
    return agent->loan.until ? agent->loan.tier : agent_own_tier(agent);
}

/* Its grant but for a timed promotion. */
static inline enum tier agent_lasting_grant(const struct agent *agent) {
    return agent->loan.until ? agent->loan.granted : agent->granted;
}

/* What the hooks are to know. The second is only for an agent with a loan. */
union tier_word agent_ceiling(const struct agent *agent);
union tier_word agent_fallback(const struct agent *agent);

/* The highest tier at which it may start again; TIER_NONE if there is no hold. */
enum tier agent_hold_tier(const struct tiers *tiers, const struct agent *agent);
void agent_apply_hold(struct tiers *tiers, struct agent *agent, uint64_t now);

/* For a restored agent that the kernel has forgotten: it is a new one, and its times are of another boot. */
void agent_reboot(const struct tiers *tiers, struct agent *agent, uint64_t now);

/* A labelled agent comes and goes. While it waits, it is a new agent as far as holds go. */
void agent_set_waiting(struct tiers *tiers, struct agent *agent, bool waiting, uint64_t now);

/* The caller must not use the agent afterwards. */
void agent_end(struct tiers *tiers, struct agent *agent, uint64_t now);
void agent_forget(struct tiers *tiers, struct agent *agent);

/*
 * Puts the workload on hold, even if the agent is already that low, unless it is a signal under `hold_only_agent`.
 * Never raises a tier.
 */
void agent_lower(struct tiers *tiers, struct agent *agent, enum tier to, const struct cause *cause, uint64_t now);

/*
 * The only way up. Loosens the hold as far as no sibling's drop forbids. `to` is not below the agent's own tier. Under
 * a lockdown, it shows only once that is lifted.
 */
void agent_promote(struct tiers *tiers, struct agent *agent, enum tier to, const struct cause *cause);

/* Ends a timed promotion if its time is up. That is no drop: it places no hold. */
void agent_expire_loan(struct tiers *tiers, struct agent *agent, uint64_t now);
