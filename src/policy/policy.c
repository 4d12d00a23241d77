#include "policy/policy.h"

#include <openssl/sha.h>

#include <string.h>

#include "base/text.h"
#include "policy/check.h"
#include "policy/marks.h"
#include "policy/reading.h"
#include "tiers/tier.h"

// clang-format off
#define LIST_FACTS(list, key, mark, ...) [list] = {key, mark},

#define CHECK_MARK(list, key, grant, ...) _Static_assert((grant) & (GRANT_MARKS | GRANT_QUIET), key " is in no mask");
MARKING_LISTS(CHECK_MARK)

static const struct {
    const char *name;
    __u32 mark;
} lists[] = {
    [LIST_PROGRAMS] = {.name = "programs"},
    [LIST_READ] = {.name = "read"},
    [LIST_WRITE] = {.name = "write"},
    [LIST_DESTINATIONS] = {.name = "destinations"},
    [LIST_LISTEN] = {.name = "listen"},
    MARKING_LISTS(LIST_FACTS)
    [LIST_WITHHELD] = {.mark = GRANT_WITHHELD},
    [LIST_WITHHELD_CHANGES] = {.mark = GRANT_WITHHELD_CHANGES},
};
// clang-format on

const char *rule_list_name(enum rule_list list) {
    return lists[list].name;
}

const char *policy_rule_path(const struct policy_rule *rule) {
    if (rule->target == TARGET_PATH)
        return rule->text + rule->is_exception;
    return policy_rule_is(rule, DESTINATION_SOCKET) ? rule->destination.name : NULL;
}

__u32 policy_rule_grant(const struct policy_rule *rule) {
    switch (rule->list) {
    case LIST_PROGRAMS: /* an interpreter has to read a script */
        return GRANT(ACCESS_EXEC, rule->tier) | GRANT(ACCESS_READ, rule->tier);
    case LIST_READ:
        return GRANT(ACCESS_READ, rule->tier);
    case LIST_WRITE:
        return GRANT(ACCESS_WRITE, rule->tier) | GRANT(ACCESS_READ, rule->tier);
    case LIST_DESTINATIONS:
    case LIST_LISTEN:
        return GRANT(ACCESS_CONNECT, rule->tier);
    default:
        return lists[rule->list].mark;
    }
}

int policy_parse_stored(const char *text, size_t size, struct policy **ret, struct problem *problem) {
    cleanup(policy_freep) struct policy *policy = allocate(struct policy);

    int r = fields_read(text, size, policy, problem);
    if (r < 0)
        return r;
    r = policy_check(policy, problem);
    if (r < 0)
        return r;
    *ret = take_ptr(policy);
    return 0;
}

int policy_parse(const char *text, size_t size, struct policy **ret, struct problem *problem) {
    cleanup(policy_freep) struct policy *policy = NULL;

    int r = policy_parse_stored(text, size, &policy, problem);
    if (r < 0)
        return r;
    r = policy_check_marks(policy, problem);
    if (r < 0)
        return r;
    *ret = take_ptr(policy);
    return 0;
}

void policy_free(struct policy *policy) {
    if (!policy)
        return;
    for (size_t i = 0; i < policy->rule_count; i++) {
        free(policy->rules[i].text);
        free(policy->rules[i].destination.name);
    }
    for (size_t i = 0; i < policy->route_count; i++)
        route_release(&policy->routes[i]);
    free(policy->routes);
    free(policy->rules);
    free(policy->warnings);
    free(policy->name);
    free(policy);
}

struct policy *policy_copy_routes(const struct policy *policy) {
    struct policy *copy = allocate(struct policy);

    copy->name = text_copy(policy->name);
    copy->simulated = policy->simulated;
    for (size_t i = 0; i < policy->route_count; i++)
        *array_append(copy->routes, copy->route_count) = route_copy(&policy->routes[i]);
    return copy;
}

const struct route *policy_route(const struct policy *policy, const char *name) {
    for (size_t i = 0; i < policy->route_count; i++)
        if (text_equal(policy->routes[i].name, name))
            return &policy->routes[i];
    return NULL;
}

int policy_allows_tier(const struct policy *policy, enum tier tier, struct problem *problem) {
    if (tier == TIER_PRACTICE || policy->route_count > 0)
        return 0;
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].list == LIST_DESTINATIONS)
            return 0;
    return problem_at(problem, NOWHERE,
                      "the policy " QUOTED " has no destination, so it cannot grant %s, only practice", policy->name,
                      tier_name(tier));
}

bool name_is_valid(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");

    return name[length] == '\0' && length > 0 && length <= MAX_NAME_BYTES && *name != '.' && *name != '-';
}

char *policy_name_for(const char *workspace, const char *workload) {
    return text_equal(workspace, DEFAULT_WORKSPACE) ? text_copy(workload) : format("%s.%s", workspace, workload);
}

char *policy_hash(const char *text, size_t size) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char *hash = must(malloc(2 * sizeof(digest) + 1));

    SHA256((const void *)text, size, digest);
    text_put_hex(hash, digest, sizeof(digest));
    return hash;
}
