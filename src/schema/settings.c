#include "schema/settings.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

static void collect(const struct field *fields, const char *prefix, struct setting **list, size_t *count) {
    for (const struct field *field = fields; field->key; field++) {
        struct setting setting = {.field = field};

        snprintf(setting.path, sizeof(setting.path), "%s%s%s", prefix, *prefix ? "." : "", field->key);
        if (field->shape == FIELD_MAP || field->shape == FIELD_SHORT_MAP)
            collect(field->fields, setting.path, list, count);
        else if (field->shape == FIELD_TIER && field->variant == TIER_LEASHED) /* the tiers share their rows */
            collect(field->fields, prefix, list, count);
        else if (field->type != TYPE_TEXT && field->member.size)
            *array_append(*list, *count) = setting;
    }
}

static int compare_offsets(const void *first, const void *second) {
    const struct setting *a = first, *b = second;

    return (int)a->field->member.offset - (int)b->field->member.offset;
}

struct setting *settings_list(const struct field *fields) {
    struct setting *list = NULL;
    size_t count = 0;

    collect(fields, "", &list, &count);
    array_append(list, count);
    qsort(list, count - 1, sizeof(*list), compare_offsets);
    return list;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow member is the first bytes of a wide number");

uint64_t member_load(const void *object, struct member member, enum tier tier) {
    uint64_t number = 0;

    memcpy(&number, (const char *)object + member.offset + tier * member.tier_stride, member.size);
    return number;
}

void member_store(void *object, struct member member, enum tier tier, uint64_t number) {
    memcpy((char *)object + member.offset + tier * member.tier_stride, &number, member.size);
}

/* A 0 that no file can state means no limit, so it is above every number. */
static bool is_above(const struct field *field, uint64_t a, uint64_t b) {
    return field->least > 0 ? a - 1 > b - 1 : a > b;
}

void settings_default(const struct field *fields, void *object) {
    cleanup(freep) struct setting *list = settings_list(fields);

    for (const struct setting *setting = list; setting->field; setting++)
        if (!setting->field->member.tier_stride)
            member_store(object, setting->field->member, TIER_PRACTICE, setting->field->initial);
}

static void default_tiers(const struct field *field, void *object) {
    uint64_t leashed = member_load(object, field->member, TIER_LEASHED);
    uint64_t live = member_load(object, field->member, TIER_LIVE);

    if (!live)
        live = leashed && is_above(field, leashed, field->initial_at_live) ? leashed : field->initial_at_live;
    if (!leashed)
        leashed = is_above(field, field->initial, live) ? live : field->initial;
    for (enum tier tier = TIER_PRACTICE; tier < TIER_COUNT; tier++)
        member_store(object, field->member, tier, tier == TIER_LIVE ? live : leashed);
}

void settings_default_tiers(const struct field *fields, void *object) {
    cleanup(freep) struct setting *list = settings_list(fields);

    for (const struct setting *setting = list; setting->field; setting++)
        if (setting->field->member.tier_stride)
            default_tiers(setting->field, object);
}

static bool is_looser(const struct field *field, uint64_t old, uint64_t new) {
    if (field->looser == LOOSER_IF_CHANGED)
        return new != old;
    return field->looser == LOOSER_IF_HIGHER ? is_above(field, new, old) : is_above(field, old, new);
}

struct setting settings_find_looser(const struct field *fields, const void *old, const void *new, enum tier lowest) {
    cleanup(freep) struct setting *list = settings_list(fields);

    for (const struct setting *setting = list; setting->field; setting++) {
        const struct field *field = setting->field;

        for (enum tier tier = lowest; tier < TIER_COUNT; tier++)
            if (is_looser(field, member_load(old, field->member, tier), member_load(new, field->member, tier)))
                return *setting;
    }
    return (struct setting){0};
}

void settings_copy(const struct field *fields, const void *object, void *to) {
    cleanup(freep) struct setting *list = settings_list(fields);

    for (const struct setting *setting = list; setting->field; setting++) {
        const struct field *field = setting->field;

        for (enum tier tier = TIER_PRACTICE; tier < TIER_COUNT; tier++)
            member_store(to, field->copy, tier, member_load(object, field->member, tier) / (field->copy_unit ?: 1));
    }
}
