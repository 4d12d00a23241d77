#pragma once

/* A node with no kernel, record or store. */

#include "node/agents.h"
#include "node/private.h"

extern struct node node;

void node_begin(void);
void node_end(void);

/* A live agent of the workspace `team`, whose cgroup is /NAME. `source` may be NULL. */
struct managed_agent *add_agent(unsigned slot, const char *name, const char *source);
