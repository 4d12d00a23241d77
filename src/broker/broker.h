#pragma once

/* The gateway's root side: agents' listeners, credentials, the verdict on each request, and approvals. */

#include "node/node.h"

struct alerting;
struct broker;

/* Plugs it into the node, whose store must be open. `ret` is set also after a failure. */
int broker_open(struct node *node, struct alerting *alerting, struct broker **ret);
void broker_free(struct broker *broker);
