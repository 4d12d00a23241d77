#pragma once

/* Every row of `top` is one of the daemon's objects, with an identity by which the cursor follows its successor. */

#include "base/json.h"

/* Makes the identity from the values of `keys`, which ends with NULL. */
void item_identify(json_object *item, const char *const keys[]);
const char *item_identity(json_object *item);

/* WORKSPACE/NAME of the agent or hold that the item is about, as commands take it. NULL if there is none. */
char *item_subject(json_object *item);
