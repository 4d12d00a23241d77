#include "schema/scalar.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "schema/number.h"
#include "schema/settings.h"

int scalar_refuse(struct reading *reading, const struct field *field, const struct value *value, const char *wanted) {
    /* YAML joins a line that is indented too far to the value above it, and that line may hold a secret. */
    int length = (int)strcspn(value->text, reading->kind->holds_secrets ? " \n" : "");

    return problem_at(reading->problem, value->at, "%s takes %s, not '%.*s%s'", field->key, wanted, MIN(length, 160),
                      value->text, value->text[length] ? " ..." : "");
}

static int refuse(struct reading *reading, const struct field *field, const struct value *value) {
    cleanup(freep) char *wanted = NULL;

    if (field->refusal)
        return problem_at(reading->problem, value->at, field->refusal, value->text);
    if (field->wanted)
        return scalar_refuse(reading, field, value, field->wanted);
    if (field->type != TYPE_CHOICE) {
        wanted = format("a whole number from %" PRIu64 " to %" PRIu64, field->least, field->most);
        return scalar_refuse(reading, field, value, wanted);
    }
    for (const struct choice *choice = field->choices; choice->word; choice++)
        free(take_value(wanted, format("%s%s'%s'", wanted ?: "", wanted ? " or " : "", choice->word)));
    return problem_at(reading->problem, value->at, "%s must be %s, not " QUOTED, field->key, wanted, value->text);
}

void *scalar_target(const struct reading *reading, const struct field *field) {
    char *object = reading->object;
    const struct member *member = &field->member;

    if (field->shape != FIELD_LIST)
        return object + member->offset;
    return array_grow(object + member->offset, (size_t *)(object + member->count_offset), member->size);
}

bool scalar_is_off(const char *text) {
    return strcasecmp(text, "off") == 0 || strcasecmp(text, "false") == 0;
}

static bool parse(const struct field *field, const char *text, uint64_t *ret) {
    const struct choice *choice = field->choices;
    unsigned count = 0;
    bool is_valid = false;

    if (field->type == TYPE_CHOICE) {
        while (choice->word && (field->ignores_case ? strcasecmp : strcmp)(choice->word, text) != 0)
            choice++;
        *ret = choice->value;
        return choice->word;
    }
    if (field->type == TYPE_COUNT) {
        is_valid = number_parse(text, 0, UINT_MAX, &count);
        *ret = count;
    } else if (field->type == TYPE_SIZE) {
        is_valid = size_parse(text, field->most, ret);
    } else if (field->type == TYPE_DURATION) {
        is_valid = duration_parse(text, ret) >= 0;
    } else if (field->type == TYPE_THOUSANDTHS) {
        is_valid = thousandths_parse(text, 0, field->most, ret);
    }
    return is_valid && *ret >= field->least && *ret <= field->most;
}

/* A tier that the file has not named yet is still 0, so the order of the tiers in the file does not matter. */
static int check_tiers(const struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t leashed = member_load(reading->object, field->member, TIER_LEASHED);
    uint64_t live = member_load(reading->object, field->member, TIER_LIVE);

    if (reading->tier == TIER_PRACTICE)
        return problem_at(reading->problem, value->at, "%s applies only to leashed and live", field->key);
    if (live && leashed > live)
        return problem_at(reading->problem, value->at,
                          "%s is %" PRIu64 " at leashed but %" PRIu64 " at live; a lower tier cannot have a looser cap",
                          field->key, leashed, live);
    return 0;
}

int scalar_read(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t number = 0;

    if (field->type == TYPE_TEXT) {
        if (field->accepts && !field->accepts(value->text))
            return refuse(reading, field, value);
        *(char **)scalar_target(reading, field) = text_copy(value->text);
        return 0;
    }
    if (!(field->may_be_off && scalar_is_off(value->text)) && !parse(field, value->text, &number))
        return refuse(reading, field, value);
    member_store(reading->object, field->member, reading->tier, number);
    return field->member.tier_stride ? check_tiers(reading, field, value) : 0;
}
