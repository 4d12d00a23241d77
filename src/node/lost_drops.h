#pragma once

/* Deals with the running agents that the kernel forgot while no daemon ran, and whose last drops went with it. */

#include "node/node.h"

/* At the start, before their ends are recorded. Takes in what `run` has noted, and raises an alert for the rest. */
void lost_drops_review(struct node *node);

/* Once that is stored. */
void lost_drops_forget_notes(const struct node *node);

/* As the daemon stops. The agents end moments after it at a shutdown, so that is no cause for an alert. */
void lost_drops_note_shutdown(const struct node *node);
