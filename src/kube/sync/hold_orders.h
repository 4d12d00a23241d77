#pragma once

/* What a hold's object tells this node to do. */

#include "kube/sync/shared_holds.h"

/* Of the promotion or the demotion; 0 if there is none. `spec` may be NULL. */
static inline int64_t order_serial(json_object *spec, const char *order) {
    return json_number(json_part(spec, order), "serial");
}

/* Carries out the promotion and the demotion, if they are new. */
void hold_take_orders(struct shared_hold *shared);

/* Tightens to the object's tier. `incident` may be NULL. */
void hold_take_tier(struct shared_hold *shared, struct incident *incident);

/* For the record. */
void hold_note_move(const struct shared_hold *shared, enum tier from, enum tier to, const struct cause *cause);
