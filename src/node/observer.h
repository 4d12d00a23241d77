#pragma once

/* What follows on this machine from each change in `tiers`. */

#include "node/node.h"

struct tiers_observer node_observer(struct node *node);
