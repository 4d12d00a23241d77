#pragma once

/*
 * The values that `run --env` gave an agent, which are masked in all that is told about it. The next daemon needs them
 * too, and no disk may have them, so they wait in the runtime directory. A reboot ends both that and the agent.
 */

#include "node/agents.h"
#include "node/policy_source.h"

/* Before the agent runs. `variables` maps names to values, and may be NULL. */
int secret_values_keep(struct managed_agent *managed, json_object *variables, const struct policy_source *source);

/* Once the agents are restored. It also removes the files that a killed daemon left behind. */
void secret_values_restore(struct node *node);

/* Once the agent's last event is written. */
void secret_values_remove(const struct managed_agent *managed);

/* For files that someone has deleted. */
void secret_values_save_again(const struct node *node);

/* What is known to be secret for an agent's events. `managed` may be NULL. */
const struct known_values *secret_values_of(const struct node *node, const struct managed_agent *managed);
