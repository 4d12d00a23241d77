/* The lookups are the kernel's own. How they are put together follows bpf/exec.c, destination.c and verdict.c. */

#include "policy/ruling.h"

#include "agentmon/address.h"
#include "base/text.h"
#include "policy/matcher.h"

#define WRITABLE GRANT(ACCESS_WRITE, TIER_PRACTICE)

static __u32 name_grant(const struct attempt *attempt, __u64 ruleset) {
    const char *name = attempt->destination.name;
    struct endpoint endpoint = attempt_endpoint(attempt);
    struct name_match lookup;

    match_name(&lookup, ruleset, (uintptr_t)name, strlen(name));
    if (attempt->action == ATTEMPT_RESOLVE)
        return lookup.grant;

    /* If the lookup is refused, no connection follows. */
    bool resolves = grant_lowest_tier(lookup.grant, ACCESS_CONNECT) != TIER_NONE;
    return resolves ? match_name_port(ruleset, lookup.rule, &endpoint) : lookup.grant;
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

static enum access access_of(const struct attempt *attempt, __u32 grant) {
    switch (attempt->action) {
    case ATTEMPT_READ:
        return ACCESS_READ;
    case ATTEMPT_WRITE:
        return ACCESS_WRITE;
    case ATTEMPT_EXEC:
        return ACCESS_EXEC;
    case ATTEMPT_MAP:
        return grant & WRITABLE ? ACCESS_EXEC : ACCESS_READ;
    default:
        return ACCESS_CONNECT;
    }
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

struct ruling ruling_on(const struct attempt *attempt, const struct policy *policy, __u64 ruleset) {
    bool trusts_called = !(grant_of(attempt, ruleset, true) & (WRITABLE | GRANT_REDIRECTABLE));
    __u32 grant = grant_of(attempt, ruleset, trusts_called);
    enum access access = access_of(attempt, grant);
    enum tier tier = grant_lowest_tier(grant, access);
    bool can_be_quiet = access == ACCESS_CONNECT || attempt->action == ATTEMPT_EXEC;

    if (is_guarded(attempt))
        return (struct ruling){TIER_NONE, .ground = GROUND_GUARD};
    if (grant & GRANT_TRIPWIRE)
        return (struct ruling){TIER_NONE, GROUND_TRIPWIRE, GRANT_TRIPWIRE, trusts_called};
    if (policy->simulated && is_public(attempt))
        return (struct ruling){TIER_NONE, .ground = GROUND_SIMULATED};
    if (grant & GRANT_NEVER)
        return (struct ruling){TIER_NONE, GROUND_NEVER, GRANT_NEVER, trusts_called};
    if (grant & GRANT_SECRET)
        return (struct ruling){TIER_NONE, .ground = GROUND_SECRET};
    if (grant_refusing(grant, access) & GRANT_READ_ONLY)
        return (struct ruling){TIER_NONE, GROUND_READ_ONLY, GRANT_READ_ONLY, trusts_called};
    if (grant_refusing(grant, access))
        return (struct ruling){TIER_NONE, .ground = GROUND_PROTECTED};
    if (tier != TIER_NONE)
        return (struct ruling){tier, GROUND_LISTED, GRANT(access, tier), trusts_called};
    if ((grant & GRANT_QUIET) && can_be_quiet)
        return (struct ruling){TIER_NONE, GROUND_QUIET, GRANT_QUIET, trusts_called};
    return (struct ruling){TIER_NONE, .ground = GROUND_UNLISTED};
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
