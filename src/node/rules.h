#pragma once

/* From an agent's policy to its rules in the kernel. */

#include "node/agents.h"

uint32_t policy_tag(const char *policy_hash);

/* New rules would lack what `run` protects for it. */
#define KEEPS_RULES "the store lost what `run` protects for it, so it keeps its rules until it is started again"

static inline bool agent_spec_keeps_rules(const struct agent_spec *spec) {
    return spec->protection && !*spec->protection;
}

/* Puts the policy's rules in the kernel. They take effect when slot_configure is given `ret`. */
int managed_prepare_policy(struct node *node, const struct agent_spec *spec, const char *workspace,
                           const struct policy *policy, struct agent_settings *ret, struct problem *problem);

/* Puts prepared rules in force in place of others, which are swept once no hook can be walking them. */
void managed_switch_rules(struct node *node, const struct managed_agent *managed,
                          const struct agent_settings *settings);

/* Compiles its policy again, with the links that its containers have now. */
void managed_follow_links(struct node *node, const struct managed_agent *managed);

/* Builds its own policy's rules anew, and switches to them. With `is_to_learn` they also mark what is withheld. */
int managed_rebuild_rules(struct node *node, const struct managed_agent *managed, bool is_to_learn,
                          struct problem *problem);

/* Has the loop remove the rules that no slot uses, once no hook can still be walking those that were just replaced. */
void sweep_rules_later(struct node *node);
void rules_tick(struct node *node);
