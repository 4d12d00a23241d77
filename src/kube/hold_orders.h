#pragma once

/* What a hold's object tells this node to do. */

#include "kube/shared_holds.h"

/* Carries out the promotion and the demotion, if they are new. */
void hold_take_orders(struct shared_hold *shared);

/* Tightens to the object's tier. `incident` may be NULL. */
void hold_take_tier(struct shared_hold *shared, struct incident *incident);
