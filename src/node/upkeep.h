#pragma once

/* What the record needs from time to time: its reserve, checkpoints and pruning. */

#include "node/node.h"

struct upkeep;

void upkeep_start(struct node *node);
void upkeep_free(struct upkeep *upkeep);

/* Tells the journal where the record ends. */
void upkeep_finish(struct node *node);
