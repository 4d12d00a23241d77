#include "policy/own_places.h"

#include "base/text.h"
#include "policy/places.h"

const char *const temporary_directories[TEMPORARY_DIRECTORY_COUNT] = {"/tmp", "/var/tmp", "/dev/shm"};

static const char *const caches[] = {".cache/pip", ".npm"};

char *own_places_shared_by(const struct policy_rule *rule, const struct policy_place *place) {
    bool is_socket = rule->list == LIST_DESTINATIONS && policy_rule_is(rule, DESTINATION_SOCKET);
    const char *written = is_socket ? rule->destination.name : rule->text;
    struct problem problem;
    struct path path;

    if ((!is_socket && rule->list != LIST_READ && rule->list != LIST_WRITE) ||
        path_expand(written, rule->at, place, &path, &problem) < 0 || path.is_prefix)
        return NULL;
    for (size_t i = 0; i < TEMPORARY_DIRECTORY_COUNT; i++)
        if (path_within(path.text, temporary_directories[i]) && !text_equal(path.text, temporary_directories[i]))
            return text_copy(path.text);
    return NULL;
}

bool own_copy_at(size_t index, struct own_copy *ret) {
    size_t at = COUNT_OF(caches);

    if (index < at) {
        *ret = (struct own_copy){caches[index], .is_directory = true};
        return true;
    }
    for (const struct known_place *row = known_places; row < known_places + known_place_count; row++)
        for (const char *const *pattern = row->patterns; row->kind == PLACE_MIXED && *pattern; pattern++)
            if (at++ == index) {
                *ret = (struct own_copy){.path = *pattern + strlen("~/")};
                return true;
            }
    return false;
}

bool own_copy_locate(struct own_copy copy, const struct policy_place *place, struct path *ret) {
    cleanup(freep) char *written = format("${HOME}/%s", copy.path);
    struct problem problem;

    return path_expand(written, NOWHERE, place, ret, &problem) >= 0;
}

/* A pattern is taken for all that begins as it does. */
static bool may_meet(const struct policy_rule *rule, const struct policy_place *place, const char *wanted) {
    struct problem problem;
    struct path path;

    if (path_expand(rule->text, rule->at, place, &path, &problem) < 0)
        return false;
    return path_within(path.text, wanted) ||
           (path.is_prefix ? text_after(wanted, path.text) != NULL : path_within(wanted, path.text));
}

bool own_copy_is_writable(struct own_copy copy, const struct policy *policy, const struct policy_place *place) {
    struct path path;

    if (!own_copy_locate(copy, place, &path))
        return false;
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].list == LIST_WRITE && may_meet(&policy->rules[i], place, path.text))
            return true;
    return false;
}
