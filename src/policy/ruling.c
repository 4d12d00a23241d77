/* The lookups and the choice of a reason are the kernel's own code. This only says what its hooks would be told. */

#include "policy/ruling.h"

#include "agentmon/address.h"
#include "agentmon/reason.h"
#include "policy/matcher.h"

#define DNS_TYPE_A 1

static const enum action actions[] = {
    [ATTEMPT_READ] = ACTION_READ,     [ATTEMPT_WRITE] = ACTION_WRITE,     [ATTEMPT_EXEC] = ACTION_EXEC,
    [ATTEMPT_MAP] = ACTION_MAP,       [ATTEMPT_RESOLVE] = ACTION_RESOLVE, [ATTEMPT_CONNECT] = ACTION_CONNECT,
    [ATTEMPT_LISTEN] = ACTION_LISTEN,
};

static struct name_lookup look_up(const struct attempt *attempt, __u64 ruleset) {
    static const struct ruleset no_facts;
    struct name_lookup lookup = {.ruleset = ruleset, .host_ruleset = attempt->host_ruleset ?: (uintptr_t)&no_facts};
    struct host_name name = {0};

    for (const char *at = attempt->destination.name; *at; at++)
        host_name_append(&name, *at);
    name_judge(&lookup, &name, DNS_TYPE_A);
    return lookup;
}

static __u32 name_grant(const struct attempt *attempt, __u64 ruleset) {
    struct endpoint endpoint = attempt_endpoint(attempt);
    struct name_lookup lookup = look_up(attempt, ruleset);

    /* If the lookup is refused, no connection follows. */
    if (attempt->action == ATTEMPT_RESOLVE || grant_lowest_tier(lookup.grant, ACCESS_CONNECT) == TIER_NONE)
        return lookup.grant;
    return match_name_port(ruleset, lookup.opens, &endpoint);
}

static __u32 grant_of(const struct attempt *attempt, __u64 ruleset, bool trusts_called) {
    const struct destination *destination = &attempt->destination;
    struct endpoint endpoint = attempt_endpoint(attempt);
    __u32 by_name = attempt->called ? match_path(ruleset, attempt->called) : 0;

    if (attempt->path)
        return match_path(ruleset, attempt->path) | (by_name & (trusts_called ? ~0U : GRANT_NO_ACCESS));
    if (attempt->action == ATTEMPT_LISTEN)
        return match_listen(ruleset, &endpoint);
    if (destination->kind == DESTINATION_ABSTRACT)
        return match_abstract(ruleset, (uintptr_t)destination->name, strlen(destination->name));
    return destination->kind == DESTINATION_NAME ? name_grant(attempt, ruleset) : match_endpoint(ruleset, &endpoint);
}

/* The kernel knows these by inode and file system; here they are known by their usual names. */
static bool is_guarded(const struct attempt *attempt) {
    static const char *const own[] = {"/run/agentmon", "/var/lib/agentmon", "/sys/fs/bpf/agentmon"};
    const char *path = attempt->path;

    for (size_t i = 0; path && i < COUNT_OF(own); i++)
        if (path_within(path, own[i]))
            return true;
    return path && attempt->action == ATTEMPT_WRITE &&
           (path_within(path, "/sys") || (path_within(path, "/proc") && !path_within(path, "/proc/self")));
}

static bool is_public(const struct attempt *attempt) {
    struct endpoint endpoint = attempt_endpoint(attempt);

    return attempt->action == ATTEMPT_CONNECT && !attempt->path && attempt->destination.kind == DESTINATION_NETWORK &&
           address_is_public(&endpoint);
}

static enum reason given_reason(const struct attempt *attempt, const struct policy *policy, __u64 ruleset) {
    if (is_guarded(attempt))
        return REASON_GUARD;
    if (policy->simulated && is_public(attempt))
        return REASON_SIMULATED;
    if (attempt->path || attempt->action == ATTEMPT_LISTEN || attempt->destination.kind != DESTINATION_NAME)
        return REASON_LISTED;
    struct name_lookup lookup = look_up(attempt, ruleset);
    return name_given_reason(&lookup);
}

#define MARK_OF_REASON(list, key, mark, reason, about) [reason] = (mark),

static __u32 mark_of(enum reason reason) {
    static const __u32 marks[] = {MARKING_LISTS(MARK_OF_REASON)};

    return reason < COUNT_OF(marks) ? marks[reason] : 0;
}

struct ruling ruling_on(const struct attempt *attempt, const struct policy *policy, __u64 ruleset) {
    enum action action = actions[attempt->action];
    enum reason given = given_reason(attempt, policy, ruleset);
    bool trusts_called = trusts_program_name(grant_of(attempt, ruleset, true), 0);
    __u32 written = grant_of(attempt, ruleset, trusts_called);
    __u32 grant = action == ACTION_MAP ? grant_for_mapping(written) : written;
    enum access access = access_for(action);
    enum tier tier = given == REASON_LISTED ? grant_lowest_tier(grant, access) : TIER_NONE;
    enum reason reason = refusal_reason(action, given, grant, tier);

    if (tier == TIER_NONE)
        return (struct ruling){tier, reason, mark_of(reason), trusts_called};
    /* A library may have its tier from a rule for reading. */
    return (struct ruling){tier, reason, GRANT(grant_lowest_tier(written, access) == tier ? access : ACCESS_READ, tier),
                           trusts_called};
}

/* Compiled rules do not say where they came from, so this finds how few of the first rules give the same bits. */
const struct policy_rule *ruling_find_rule(const struct ruling *ruling, const struct attempt *attempt,
                                           const struct policy *policy, const struct policy_place *place) {
    size_t too_few = 0, enough = policy->rule_count;

    if (!ruling->deciding)
        return NULL;
    while (enough - too_few > 1) {
        cleanup(ruleset_release) struct ruleset ruleset = {0};
        size_t count = too_few + (enough - too_few) / 2;
        struct problem problem;

        if (policy_compile_first(policy, count, place, &ruleset, &problem) < 0)
            return NULL;
        __u32 grant = grant_of(attempt, matcher_prepare(&ruleset), ruling->trusts_called);
        *((grant & ruling->deciding) == ruling->deciding ? &enough : &too_few) = count;
    }
    return &policy->rules[enough - 1];
}
