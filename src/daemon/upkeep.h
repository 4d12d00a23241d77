#pragma once

/* What the record needs from time to time: its reserve, checkpoints and pruning. */

#include "daemon/daemon.h"

void upkeep_start(struct daemon *daemon);
void upkeep_free(struct upkeep *upkeep);

/* Tells the journal where the record ends. */
void upkeep_finish(struct daemon *daemon);
