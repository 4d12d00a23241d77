/* Adds up the entries of `routes` that share a name, whatever the order of the tiers in the file. */

#include <sys/param.h>

#include "base/text.h"
#include "policy/reading.h"

static void default_credential(struct route *route) {
    if (!route->credential.name)
        return;
    route->credential.header = route->credential.header ?: text_copy("authorization");
    route->credential.prefix =
        route->credential.prefix ?: text_copy(text_equal(route->credential.header, "authorization") ? "Bearer " : "");
}

static bool contradicts(const char *lower, const char *higher) {
    return higher && !text_equal(lower ?: "", higher);
}

/* A demotion only takes away, so it must not change where a request goes or what it carries. */
static const char *changed_key(const struct route *lower, const struct route *higher) {
    if (contradicts(lower->upstream, higher->upstream))
        return "upstream";
    if (contradicts(lower->env, higher->env))
        return "env";
    if (contradicts(lower->credential.name, higher->credential.name) ||
        contradicts(lower->credential.header, higher->credential.header) ||
        contradicts(lower->credential.prefix, higher->credential.prefix))
        return "credential";
    if (higher->secrets && higher->secrets != (lower->secrets ?: SECRETS_SWAP))
        return "value of secrets";
    return NULL;
}

static int add_to(struct route *route, struct route *higher, struct problem *problem) {
    uint64_t max_body = higher->max_body[higher->tier];

    if (changed_key(route, higher))
        return problem_at(problem, higher->at,
                          "the route " QUOTED " has another %s at leashed; live can only add allow, approve and tools, "
                          "and raise maxBody",
                          route->name, changed_key(route, higher));
    if (max_body && max_body < route->max_body[route->tier])
        return problem_at(problem, higher->at,
                          "the route " QUOTED " has a larger maxBody at leashed; a lower tier cannot have a looser cap",
                          route->name);
    route->max_body[higher->tier] = max_body;
    route->limits_tools |= higher->limits_tools;
    for (size_t i = 0; i < higher->rule_count; i++)
        *array_append(route->rules, route->rule_count) = higher->rules[i];
    for (size_t i = 0; i < higher->tool_count; i++)
        *array_append(route->tools, route->tool_count) = higher->tools[i];
    for (size_t i = 0; i < higher->redaction_count; i++)
        *array_append(route->redactions, route->redaction_count) = higher->redactions[i];
    higher->rule_count = higher->tool_count = higher->redaction_count = 0;
    return 0;
}

/* A default gives way to what the file says of a higher tier. */
static void default_max_body(struct route *route) {
    uint64_t *leashed = &route->max_body[TIER_LEASHED], *live = &route->max_body[TIER_LIVE];

    *live = *live ?: *leashed ?: DEFAULT_MAX_BODY;
    *leashed = *leashed ?: route->tier == TIER_LIVE ? *live : MIN(*live, DEFAULT_MAX_BODY);
    route->max_body[TIER_PRACTICE] = *leashed;
}

static int finish(struct policy *policy, struct route *route, struct problem *problem) {
    if (!route->upstream)
        return problem_at(problem, route->at, "the route " QUOTED " has no `upstream`", route->name);
    if (route - policy->routes >= MAX_ROUTES || route->rule_count > MAX_ROUTE_RULES ||
        route->tool_count > MAX_ROUTE_TOOLS)
        return problem_at(problem, route->at, "a policy may have %d routes, each with %d rules and %d tools",
                          MAX_ROUTES, MAX_ROUTE_RULES, MAX_ROUTE_TOOLS);
    for (const struct route *other = policy->routes; route->env && other < route; other++)
        if (text_equal(other->env ?: "", route->env))
            return problem_at(problem, route->at, "the routes " QUOTED " and " QUOTED " both set %s", other->name,
                              route->name, route->env);
    if (route->rule_count == 0)
        policy_warn(policy, route->at,
                    "the route " QUOTED " has neither allow nor approve, so it refuses every request", route->name);
    if (route->secrets == SECRETS_KEEP && route->redaction_count)
        policy_warn(policy, route->at, "the route " QUOTED " keeps secrets, so what redact finds is sent too",
                    route->name);
    route->secrets = route->secrets ?: SECRETS_SWAP;
    default_max_body(route);
    return 0;
}

static struct route *find(const struct policy *policy, const struct route *end, const char *name, enum tier tier) {
    for (struct route *route = policy->routes; route < end; route++)
        if (route->tier == tier && text_equal(route->name, name))
            return route;
    return NULL;
}

int routes_join(struct policy *policy, struct problem *problem) {
    for (size_t i = 0; i < policy->route_count; i++) {
        struct route *route = &policy->routes[i];

        if (find(policy, route, route->name, route->tier))
            return problem_at(problem, route->at, "this tier already has a route " QUOTED, route->name);
        default_credential(route);
    }
    for (size_t i = policy->route_count; i-- > 0;) {
        struct route *route = &policy->routes[i];
        struct route *lower = find(policy, policy->routes + policy->route_count, route->name, route->tier - 1);

        if (!lower)
            continue;
        int r = add_to(lower, route, problem);
        if (r < 0)
            return r;
        route_release(route);
        memmove(route, route + 1, (--policy->route_count - i) * sizeof(*route));
    }
    int r = 0;
    for (size_t i = 0; r >= 0 && i < policy->route_count; i++)
        r = finish(policy, &policy->routes[i], problem);
    return r;
}
