#include "policy/compare.h"

#include <string.h>

#include "base/text.h"
#include "policy/path.h"
#include "policy/reading.h"
#include "schema/set.h"
#include "schema/settings.h"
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

    if (rule->target == TARGET_PATH &&
        path_expand(policy_rule_path(rule), rule->at, &symbolic_place, &path, &problem) >= 0)
        target.path =
            format("%s%s\n%s%s", rule->is_exception ? "!" : "", path.text, path.is_prefix ? "*" : "", path.rest);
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

static bool rule_includes(const struct policy_rule *outer, const struct policy_rule *inner) {
    return outer->list == inner->list && outer->tier <= inner->tier &&
           destination_includes(&outer->destination, &inner->destination);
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

        if ((rule->is_exception || !(policy_rule_grant(rule) & GRANT_MARKS)) && !was_granted(old, &new->all[i]))
            return loosened(why, rule->at, QUOTED " is new in %s%s%s", rule->text, tier_name(rule->tier) ?: "",
                            rule->tier == TIER_NONE ? "" : ".", rule_list_name(rule->list));
    }
    return false;
}

static bool excepts_tripwires(const struct targets *targets) {
    for (size_t i = 0; i < targets->count; i++)
        if (targets->all[i].rule->is_exception && targets->all[i].rule->list == LIST_TRIPWIRES)
            return true;
    return false;
}

static bool refuses_less(const struct targets *old, const struct targets *new, struct problem *why) {
    __u32 as_good_as_never = excepts_tripwires(new) ? 0 : GRANT_TRIPWIRE;

    for (size_t i = 0; i < old->count; i++) {
        const struct policy_rule *rule = old->all[i].rule;
        __u32 kept = grant_on_same(new, &old->all[i]), mark = policy_rule_grant(rule) & GRANT_MARKS;

        if (mark && !rule->is_exception && !(kept & (mark | (mark == GRANT_NEVER ? as_good_as_never : 0))))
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
    struct setting looser = settings_find_looser(spec_fields, old, new, TIER_LEASHED);

    return looser.field && loosened(why, NOWHERE, "%s is looser than before", looser.path);
}

/* A rule compares only with itself, at its own tier: moved to another, an `allow` may get past an `approve`. */
static bool has_rule(const struct route *route, const struct request_rule *rule) {
    for (const struct request_rule *other = route->rules; other < route->rules + route->rule_count; other++)
        if (other->needs_approval == rule->needs_approval && other->tier == rule->tier &&
            text_equal(other->method, rule->method) && text_equal(other->pattern, rule->pattern))
            return true;
    return false;
}

static bool has_tool(const struct route *route, const struct tool_rule *tool) {
    /* As a name, `a*` is covered only by a rule that covers all that it stands for. */
    return route_tool_tier(route, tool->name) <= tool->tier;
}

static bool has_redaction(const struct route *route, const struct redact_rule *redaction) {
    for (size_t i = 0; i < route->redaction_count; i++)
        if (text_equal(route->redactions[i].pattern, redaction->pattern))
            return true;
    return false;
}

static const char *looser_key(const struct route *old, const struct route *new) {
    if (!route_leads_alike(old, new))
        return "upstream or credential";
    for (const struct request_rule *rule = new->rules; rule < new->rules + new->rule_count; rule++)
        if (!has_rule(old, rule))
            return rule->needs_approval ? "approve" : "allow";
    /* An `approve` also takes away from the `allow` of its tier, and of those below. */
    for (const struct request_rule *rule = old->rules; rule < old->rules + old->rule_count; rule++)
        if (rule->needs_approval && !has_rule(new, rule))
            return "approve";
    if (old->limits_tools && !new->limits_tools)
        return "tools";
    for (size_t i = 0; i < new->tool_count; i++)
        if (!has_tool(old, &new->tools[i]))
            return "tools";
    const struct field *setting = settings_find_looser(route_fields, old, new, new->tier).field;
    if (setting)
        return setting->key;
    for (size_t i = 0; i < old->redaction_count; i++)
        if (!has_redaction(new, &old->redactions[i]))
            return "redact";
    return NULL;
}

static bool routes_more(const struct policy *old, const struct policy *new, struct problem *why) {
    for (size_t i = 0; i < new->route_count; i++) {
        const struct route *route = &new->routes[i], *earlier = policy_route(old, route->name);

        if (!earlier || earlier->tier > route->tier)
            return loosened(why, route->at, "the route " QUOTED " is new in %s", route->name, tier_name(route->tier));
        if (looser_key(earlier, route))
            return loosened(why, route->at, "the route " QUOTED " has changed in %s", route->name,
                            looser_key(earlier, route));
    }
    return false;
}

bool policy_loosens(const struct policy *old, const struct policy *new, struct problem *why) {
    cleanup(targets_release) struct targets before = {0}, after = {0};

    targets_gather(&before, old);
    targets_gather(&after, new);
    return grants_more(&before, &after, why) || refuses_less(&before, &after, why) || raises_a_limit(old, new, why) ||
           routes_more(old, new, why);
}
