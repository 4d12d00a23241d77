#pragma once

/* Times and tiers in the API's objects. A field that is absent or unreadable is 0 or TIER_NONE, and is set likewise. */

#include "base/json.h"
#include "tiers/tier.h"

uint64_t field_time(json_object *object, const char *key);
void field_set_time(json_object *object, const char *key, uint64_t wall);

enum tier field_tier(json_object *object, const char *key);
void field_set_tier(json_object *object, const char *key, enum tier tier);

/* Leaves out a NULL, which a merge patch would take for a removal. */
void field_set_text(json_object *object, const char *key, const char *text);
char *field_copy(json_object *object, const char *key);
