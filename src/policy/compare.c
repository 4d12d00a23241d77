#include "policy/compare.h"

#include <string.h>

#include "policy/domain.h"
#include "policy/path.h"
#include "policy/set.h"
#include "tiers/tier.h"

#define loosened(...) (problem_write(__VA_ARGS__), true)

/* All that a policy grants on one path or destination. */
struct target {
    char *path;
    const struct policy_rule *rule; /* the first that names it */
    __u32 grant;
};

struct targets {
    struct target *all;
    size_t count;
    struct set distinct;
};

static int compare_targets(const void *first, const void *second) {
    const struct target *a = first, *b = second;

    if (a->rule->target != b->rule->target)
        return (int)a->rule->target - (int)b->rule->target;
    return a->path ? strcmp(a->path, b->path) : destination_compare(&a->rule->destination, &b->rule->destination);
}

static struct target target_of(const struct policy_rule *rule) {
    struct target target = {.rule = rule};
    struct problem problem;
    struct path path;

    if (rule->target == TARGET_PATH && path_expand(rule->text, rule->at, &symbolic_place, &path, &problem) >= 0)
        target.path = format("%s%s", path.text, path.is_prefix ? "*" : "");
    return target;
}

static void targets_gather(struct targets *targets, const struct policy *policy) {
    targets->all = must(calloc(policy->rule_count + 1, sizeof(*targets->all)));
    targets->distinct.compare = compare_targets;
    for (size_t i = 0; i < policy->rule_count; i++) {
        struct target *target = &targets->all[targets->count++];

        *target = target_of(&policy->rules[i]);
        struct target *earlier = (struct target *)set_add(&targets->distinct, target);
        (earlier ?: target)->grant |= policy_rule_grant(target->rule);
    }
}

static void targets_release(struct targets *targets) {
    set_release(&targets->distinct);
    for (size_t i = 0; i < targets->count; i++)
        free(targets->all[i].path);
    free(targets->all);
}

/* A path below an allowed one may be a link that leads out of it, so paths compare only with themselves. */
static __u32 grant_on_same(const struct targets *targets, const struct target *target) {
    const struct target *same = set_find(&targets->distinct, target);

    return same ? same->grant : 0;
}

static bool network_includes(const struct network *outer, const struct network *inner) {
    if (outer->address_bits != inner->address_bits || outer->bits > inner->bits)
        return false;
    for (unsigned bit = 0; bit < outer->bits; bit++)
        if ((outer->address[bit / 8] ^ inner->address[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

static bool name_includes(const struct destination *outer, const struct destination *inner) {
    const char *zone = inner->is_wildcard ? inner->name : domain_parent(inner->name);

    if (!outer->is_wildcard)
        return !inner->is_wildcard && strcmp(outer->name, inner->name) == 0;
    while (zone && strcmp(zone, outer->name) != 0)
        zone = domain_parent(zone);
    return zone;
}

/* For destinations with ports, and for listening ports, whose network is empty. */
static bool rule_includes(const struct policy_rule *outer, const struct policy_rule *inner) {
    const struct destination *a = &outer->destination, *b = &inner->destination;

    if (outer->list != inner->list || outer->tier > inner->tier || a->kind != b->kind ||
        a->ports.protocol != b->ports.protocol || a->ports.first > b->ports.first || a->ports.last < b->ports.last)
        return false;
    return a->kind == DESTINATION_NAME ? name_includes(a, b)
                                       : a->kind == DESTINATION_NETWORK && network_includes(&a->network, &b->network);
}

static bool was_granted(const struct targets *old, const struct target *target) {
    const struct policy_rule *rule = target->rule;

    if (!(policy_rule_grant(rule) & ~grant_on_same(old, target)))
        return true;
    for (size_t i = 0; rule->target != TARGET_PATH && i < old->count; i++)
        if (rule_includes(old->all[i].rule, rule))
            return true;
    return false;
}

static bool grants_more(const struct targets *old, const struct targets *new, struct problem *why) {
    for (size_t i = 0; i < new->count; i++) {
        const struct policy_rule *rule = new->all[i].rule;

        if (rule->list != LIST_NEVER && rule->list != LIST_TRIPWIRES && !was_granted(old, &new->all[i]))
            return loosened(why, rule->at, QUOTED " is new in %s%s%s", rule->text, tier_name(rule->tier) ?: "",
                            rule->tier == TIER_NONE ? "" : ".", rule_list_name(rule->list));
    }
    return false;
}

static bool refuses_less(const struct targets *old, const struct targets *new, struct problem *why) {
    for (size_t i = 0; i < old->count; i++) {
        const struct policy_rule *rule = old->all[i].rule;
        __u32 kept = grant_on_same(new, &old->all[i]);

        if ((rule->list == LIST_TRIPWIRES && !(kept & GRANT_TRIPWIRE)) ||
            (rule->list == LIST_NEVER && !(kept & (GRANT_NEVER | GRANT_TRIPWIRE))))
            return loosened(why, NOWHERE, QUOTED " is gone from %s", rule->text, rule_list_name(rule->list));
        /* A write rule also takes away: the links below it are not followed, and its files are not libraries. */
        if (rule->list == LIST_WRITE && !(kept & GRANT(ACCESS_WRITE, TIER_PRACTICE)))
            return loosened(why, NOWHERE,
                            QUOTED
                            " is gone from write, so links and libraries that an agent left there would be trusted",
                            rule->text);
    }
    return false;
}

static bool raises_a_limit(const struct policy *old, const struct policy *new, struct problem *why) {
    // clang-format off
#define HIGHER(key, field) {key, new->field > old->field}
#define CAP(key, field) HIGHER(key, caps[TIER_LEASHED].field), HIGHER(key, caps[TIER_LIVE].field)
#define RESOURCE(key, field) {key, new->resources.field - 1 > old->resources.field - 1} /* 0, no limit, wraps to the most */
    // clang-format on
    const struct {
        const char *key;
        bool is_looser;
    } settings[] = {
        {"environment", old->simulated && !new->simulated},
        HIGHER("limits.maxDestinations", max_destinations),
        CAP("limits.connectsPerMinute", connects_per_minute),
        CAP("limits.execsPerMinute", execs_per_minute),
        CAP("limits.sendPerMinute", send_per_minute),
        RESOURCE("resources.memory", memory),
        RESOURCE("resources.cpu", cpu_millis),
        RESOURCE("resources.processes", processes),
        RESOURCE("resources.maxFileRead", max_file_read),
        RESOURCE("resources.maxFileWrite", max_file_write),
        RESOURCE("resources.lifetime", lifetime),
        HIGHER("signals.storm.targets", signals.storm_targets),
        {"signals.storm.within", new->signals.storm_within < old->signals.storm_within},
        HIGHER("signals.settle", signals.settle),
        HIGHER("signals.swarm", signals.swarm_only_alerts),
        HIGHER("signals.hold", signals.hold_only_agent),
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].is_looser)
            return loosened(why, NOWHERE, "%s is looser than before", settings[i].key);
    return false;
}

bool policy_loosens(const struct policy *old, const struct policy *new, struct problem *why) {
    cleanup(targets_release) struct targets before = {0}, after = {0};

    targets_gather(&before, old);
    targets_gather(&after, new);
    return grants_more(&before, &after, why) || refuses_less(&before, &after, why) || raises_a_limit(old, new, why);
}
