#include "policy/own_places.h"

#include "base/text.h"
#include "policy/places.h"

const char *const temporary_directories[TEMPORARY_DIRECTORY_COUNT] = {"/tmp", "/var/tmp", "/dev/shm"};

static const struct own_copy caches[] = {
    {".cache/pip", true},
    {".cache/uv", true},
    {".npm", true},
    {".cache/yarn", true},
    {".cache/pnpm", true},
    {".cache/go-build", true},
    {"go/pkg", true},
    {".m2/repository", true},
    {".gradle", true},
    {".cargo/registry", true},
    {".cargo/git", true},
    {".cargo/.package-cache", false},
    {".cargo/.package-cache-mutate", false},
};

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
        *ret = caches[index];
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

/* A copy needs its place made in the user's home directory. Only Go's is in plain view, as clutter for one without Go.
 */
static bool may_be_used(struct own_copy copy, const struct policy_place *place) {
    cleanup(freep) char *own = format("%s/go", place->home);
    const char *const signs[] = {own, "/usr/bin/go", "/usr/local/go", "/snap/bin/go"};
    bool is_there = *copy.path == '.';

    for (size_t i = 0; !is_there && place->root_fd >= 0 && i < COUNT_OF(signs); i++)
        is_there = faccessat(place->root_fd, signs[i] + 1, F_OK, 0) == 0;
    return is_there;
}

bool own_copy_is_wanted(struct own_copy copy, const struct policy *policy, const struct policy_place *place,
                        bool is_learning) {
    cleanup(freep) char *written = format("${HOME}/%s", copy.path);
    bool is_writable = is_learning;
    struct path path;

    if (!own_copy_locate(copy, place, &path))
        return false;
    for (size_t i = 0; i < policy->rule_count; i++) {
        if (policy->rules[i].list != LIST_WRITE || !may_meet(&policy->rules[i], place, path.text))
            continue;
        if (text_after(policy->rules[i].text, written))
            return true;
        is_writable = true;
    }
    return is_writable && may_be_used(copy, place);
}
