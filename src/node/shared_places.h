#pragma once

/*
 * The temporary directories and terminals that a labelled agent shares with the host. Outsiders keep their files and
 * their keystrokes there, so it gets no rule for them from a preset.
 */

#include "node/agents.h"

/* Returns the flags of AGENT_SHARES_ALL that hold for it. */
uint32_t shared_places_find(const struct agent_spec *spec);

/* The policy without those rules. Only `rules` is the caller's to free. */
struct policy shared_places_withhold(const struct policy *policy, uint32_t flags);

/* Returns what it lacks and what to do, on the heap; or NULL. */
char *shared_places_advice(const struct node *node, const struct managed_agent *managed, const struct policy *policy);

/* Gives a container that is not running the rules for the common places that it will share once it starts. */
void shared_places_expect(struct node *node, struct managed_agent *managed, unsigned places);

/* A unit or a cgroup can come back with other mounts. */
void shared_places_tick(struct node *node);
