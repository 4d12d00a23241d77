#include "policy/route_ruling.h"

#include <inttypes.h>

#include "base/text.h"
#include "policy/upstream.h"
#include "tiers/tier.h"

static struct route_ruling refusal(const struct route *route, const char *reason, enum route_blame blame) {
    return (struct route_ruling){ROUTE_REFUSED, blame, reason, TIER_NONE, route, NULL};
}

/* The highest tier that any of them needs. */
static enum tier tools_tier(const struct route *route, const struct routed_request *request, const char **ret_tool) {
    enum tier highest = TIER_PRACTICE;

    for (size_t i = 0; i < request->tool_count && highest != TIER_NONE; i++) {
        enum tier tier = route_tool_tier(route, request->tools[i]);

        if (tier > highest) {
            highest = tier;
            *ret_tool = request->tools[i];
        }
    }
    return highest;
}

static enum tier body_tier(const struct route *route, uint64_t size) {
    enum tier tier = TIER_PRACTICE;

    while (tier < TIER_COUNT && size > route->max_body[tier])
        tier++;
    return tier < TIER_COUNT ? tier : TIER_NONE;
}

static bool only_looks(const struct routed_request *request) {
    return request->size == 0 && (text_equal(request->method, "GET") || text_equal(request->method, "HEAD") ||
                                  text_equal(request->method, "OPTIONS"));
}

/* Clients try the origin, and after a 401 ask it how to log in. No policy can list those. */
static bool asks_the_origin(const struct routed_request *request) {
    return only_looks(request) && (!*request->route || text_equal(request->route, ".well-known"));
}

/* They also try their base URL, and look for metadata below it. */
static bool asks_the_route(const struct routed_request *request) {
    return only_looks(request) && (text_equal(request->path, "/") || strstr(request->path, "/.well-known/"));
}

/* An MCP client by itself asks its endpoint for a stream of events, and does without one. */
static bool asks_for_events(const struct route *route, const struct routed_request *request) {
    return (route->limits_tools || request->is_mcp) && only_looks(request) &&
           route_grant(route, "POST", request->path).listed_at != TIER_NONE;
}

/* It also ends its session there. Under a wildcard, a header would excuse the DELETE of anything. */
static bool ends_session(const struct route *route, const struct routed_request *request) {
    if (!request->is_mcp || request->size || !text_equal(request->method, "DELETE"))
        return false;
    for (const struct request_rule *rule = route->rules; rule < route->rules + route->rule_count; rule++)
        if (text_equal(rule->method, "POST") && text_equal(rule->pattern, request->path))
            return true;
    return false;
}

static bool may_hide_a_tool(const struct route *route, const struct routed_request *request, enum tier tier) {
    return request->opaque && (route->limits_tools || request->is_for_model) && !route_allows_any_tool(route, tier);
}

/* What the agent asked for comes before what is wrong with the body, so that a bad body excuses no request. */
static struct route_ruling ruling_within(const struct route *route, const struct routed_request *request,
                                         enum tier tier) {
    struct request_grant grant = route_grant(route, request->method, request->path);
    const char *tool = NULL;
    enum tier by_rule = grant.listed_at, by_tools = tools_tier(route, request, &tool);
    enum tier listed_at = tier_higher(by_rule, by_tools);
    struct route_ruling ruling = refusal(route, NULL, BLAME_ORDINARY);

    ruling.allowed_at = tier_higher(listed_at, body_tier(route, request->size));
    if (listed_at > tier) {
        ruling.tool = by_tools > by_rule ? tool : NULL;
        ruling.reason = listed_at != TIER_NONE ? "tier-too-low" : ruling.tool ? "unlisted-tool" : "unlisted-request";
        /* Or a larger body would make what its tier was granted look like what no tier has. */
        ruling.allowed_at = listed_at;
        if (asks_the_route(request) || asks_for_events(route, request) || ends_session(route, request))
            ruling.blame = BLAME_NONE;
        return ruling;
    }
    if (request->fault || may_hide_a_tool(route, request, tier))
        return refusal(route, request->fault ?: "opaque-body", BLAME_NONE);
    ruling.blame = BLAME_NONE;
    if (ruling.allowed_at > tier) {
        ruling.reason = FAULT_TOO_LARGE;
        return ruling;
    }
    ruling.reason = "listed";
    ruling.verdict = tier < grant.unasked_at ? ROUTE_NEEDS_APPROVAL : ROUTE_ALLOWED;
    if (ruling.verdict == ROUTE_ALLOWED)
        ruling.allowed_at = tier_higher(ruling.allowed_at, grant.unasked_at);
    return ruling;
}

struct route_ruling route_ruling_on(const struct policy *policy, const struct routed_request *request, enum tier tier) {
    const struct route *route = policy_route(policy, request->route);

    if (request->fault && (!*request->route || !*request->method || *request->path != '/'))
        return refusal(route, request->fault, BLAME_NONE);
    if (!route || *request->path != '/')
        return refusal(NULL, "unlisted-route", asks_the_origin(request) ? BLAME_NONE : BLAME_ORDINARY);
    if (policy->simulated && upstream_is_public(route->upstream))
        return refusal(route, "simulated", BLAME_SIMULATED);
    return ruling_within(route, request, tier);
}

char *route_ruling_pattern(const struct route_ruling *ruling, const struct routed_request *request) {
    if (ruling->tool)
        return format("request tool %.*s", MAX_TOOL_NAME_BYTES, ruling->tool);
    if (!ruling->route)
        return format("request route %.*s", MAX_ROUTE_NAME_BYTES, request->route);
    return format("request %.16s %s", request->method, request->route);
}

char *route_ruling_message(const struct route_ruling *ruling, const struct routed_request *request, enum tier tier) {
    const struct route *route = ruling->route;

    if (ruling->blame == BLAME_NONE && text_equal(ruling->reason, "opaque-body"))
        return format("The body cannot be checked for tools: %s.", request->opaque);
    if (ruling->blame == BLAME_NONE && route && text_equal(ruling->reason, FAULT_TOO_LARGE))
        return format("The body is over this route's limit of %" PRIu64 " bytes.", route->max_body[tier]);
    if (ruling->reason == request->fault)
        return format("The request cannot be sent as it is (%s).", ruling->reason);
    if (!route)
        return format("This agent's policy has no route named '%s'. Do not try another way.", request->route);
    if (ruling->blame == BLAME_SIMULATED)
        return format("The environment is simulated, and the route '%s' leads to a public address.", route->name);

    cleanup(freep) char *what =
        ruling->tool ? format("the tool '%s'", ruling->tool) : format("%s %s", request->method, request->path);
    if (ruling->allowed_at == TIER_NONE)
        return format("This agent's policy does not allow %s on the route '%s'. Do not try another way.", what,
                      route->name);
    return format("This agent is at the tier %s, and %s on the route '%s' needs %s. Nothing was sent.", tier_name(tier),
                  what, route->name, tier_name(ruling->allowed_at));
}
