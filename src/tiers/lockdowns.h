#pragma once

/* A lockdown keeps a whole workspace in practice. It lies over each agent's own tier, which can fall meanwhile. */

#include "tiers/tiers.h"

/* The lockdown of exactly that workspace, which may be ALL_WORKSPACES, or NULL. */
struct lockdown *lockdown_find(const struct tiers *tiers, const char *workspace);

/* One that covers the workspace, or NULL. */
struct lockdown *lockdown_over(const struct tiers *tiers, const char *workspace);

/* One that covers the agent, a frozen one if there is any, or NULL. */
struct lockdown *lockdown_of(const struct tiers *tiers, const struct agent *agent);

/* `freeze` is for the agents that run now. Imposing it again thaws nothing. Returns how many agents it covers. */
size_t lockdown_impose(struct tiers *tiers, const char *workspace, bool freeze, const struct cause *cause,
                       uint64_t now);

/* Frees it. Returns how many agents no lockdown covers any more. */
size_t lockdown_lift(struct tiers *tiers, struct lockdown *lockdown, const struct cause *cause, uint64_t now);

/* These two leave the agents as they are. */
struct lockdown *lockdown_restore(struct tiers *tiers, const char *workspace, const struct cause *cause);
void lockdown_forget(struct tiers *tiers, struct lockdown *lockdown);

/* The same for the cluster's lockdowns, which come and go apart from those of this host. */
struct lockdown *pod_lockdown_find(const struct tiers *tiers, const char *workspace);
size_t pod_lockdown_impose(struct tiers *tiers, const char *workspace, bool freeze, const struct cause *cause,
                           uint64_t now);
struct lockdown *pod_lockdown_restore(struct tiers *tiers, const char *workspace, const struct cause *cause);
