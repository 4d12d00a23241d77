#include "kube/api/fields.h"

#include "base/clock.h"
#include "base/memory.h"

uint64_t field_time(json_object *object, const char *key) {
    const char *text = json_text(object, key);
    uint64_t wall;

    return text && time_parse(text, &wall) == 0 ? wall : 0;
}

void field_set_time(json_object *object, const char *key, uint64_t wall) {
    if (wall)
        json_set_time(object, key, wall);
}

enum tier field_tier(json_object *object, const char *key) {
    return tier_from_name(json_text(object, key));
}

void field_set_tier(json_object *object, const char *key, enum tier tier) {
    field_set_text(object, key, tier_name(tier));
}

void field_set_text(json_object *object, const char *key, const char *text) {
    if (text)
        json_set_text(object, key, text);
}

char *field_copy(json_object *object, const char *key) {
    return text_copy(json_text(object, key));
}
