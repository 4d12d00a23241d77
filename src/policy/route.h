#pragma once

/* A route: a name under the agent's gateway address, the upstream behind it, and the requests that may pass. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agentmon/tier.h"
#include "schema/problem.h"

#define MAX_ROUTES 64
#define MAX_ROUTE_NAME_BYTES 63
#define MAX_ROUTE_RULES 256 /* `allow` and `approve` of one route, over all tiers */
#define MAX_ROUTE_TOOLS 1024
#define MAX_TOOL_NAME_BYTES 256
#define MAX_PATTERN_BYTES 1024
#define MAX_REDACTIONS 64 /* of all routes together, so that they fit one message to the gateway */
#define DEFAULT_MAX_BODY (UINT64_C(4) << 20)
#define MOST_MAX_BODY (UINT64_C(64) << 20)

#define LABELLED_GATEWAY_PORT 9478 /* of pods, containers and units, whose environment the daemon does not write */

/* How the names begin of what a provider runs, calls or fetches for the agent. No client's function has such a name. */
#define PROVIDER_TOOL "provider:"
#define PROVIDER_SERVER "mcp:"
#define PROVIDER_URL "url:"

#define PLACEHOLDER_START "AGENTMON_SECRET_" /* of what a model sees for a secret */

/* What becomes of a request that holds a secret, from the strictest on. */
enum route_secrets {
    SECRETS_UNSET, /* only while a policy is read */
    SECRETS_REFUSE,
    SECRETS_SWAP, /* in a model request; any other is refused */
    SECRETS_KEEP,
};

/* One entry of `allow` or `approve`, such as "POST /v1/messages". */
struct request_rule {
    char *method; /* in capitals, or "*" for any */
    /* Of the path below the route. `*` is any bytes within a segment; the segment `**` is any segments. */
    char *pattern;
    enum tier tier;
    bool needs_approval;
};

struct tool_rule {
    char *name; /* a last `*` stands for any ending */
    enum tier tier;
};

/* A pattern of the user's, whose matches count as secrets. */
struct redact_rule {
    char *name, *pattern;
};

/* A higher tier that names the same route adds rules and tools to it, and may raise maxBody. */
struct route {
    char *name;
    struct position at;
    enum tier tier; /* the lowest that has it; never practice */
    char *upstream; /* scheme://host[:port][/path]: in lower case up to the path, with no default port or last slash */
    char *env;      /* or NULL */
    struct {
        char *name;   /* or NULL */
        char *header; /* in lower case */
        char *prefix; /* what stands before the value, such as "Bearer "; never NULL beside a name */
    } credential;
    struct request_rule *rules;
    size_t rule_count;
    bool limits_tools; /* some tier has `tools`, even an empty list. Otherwise all a client's own tools pass */
    struct tool_rule *tools;
    size_t tool_count;
    struct redact_rule *redactions; /* at every tier */
    size_t redaction_count;
    uint64_t max_body[TIER_COUNT]; /* for every tier; never less at a higher one */
    enum route_secrets secrets;    /* at every tier */
};

/* What a route grants one request. Each is the lowest tier that does, or TIER_NONE. */
struct request_grant {
    enum tier listed_at;  /* with or without a person */
    enum tier unasked_at; /* without */
};

/*
 * `path` is normalised and decoded, begins with a slash, and has no query. An `approve` gives way only to an `allow` of
 * a higher tier than its own. It holds below its tier too, or a demotion would spare a request its approval.
 */
struct request_grant route_grant(const struct route *route, const char *method, const char *path);

const char *route_secrets_name(enum route_secrets secrets);

/* SECRETS_UNSET for NULL or an unknown name. */
enum route_secrets route_secrets_from_name(const char *name);

bool is_providers_tool(const char *name);

/* The lowest tier that may call or offer the tool, or TIER_NONE. */
enum tier route_tool_tier(const struct route *route, const char *tool);

/* Whether it has every tool that there could be, so that a body need not be understood. */
bool route_allows_any_tool(const struct route *route, enum tier tier);

/* Whether both lead to one upstream with one credential. */
bool route_leads_alike(const struct route *a, const struct route *b);

struct route route_copy(const struct route *route);
void route_release(struct route *route);
