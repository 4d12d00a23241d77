#include "policy/route.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

static const char *const secrets_names[] = {
    [SECRETS_REFUSE] = "refuse", [SECRETS_SWAP] = "swap", [SECRETS_KEEP] = "keep"};

const char *route_secrets_name(enum route_secrets secrets) {
    return secrets_names[secrets];
}

enum route_secrets route_secrets_from_name(const char *name) {
    for (enum route_secrets secrets = SECRETS_REFUSE; name && secrets <= SECRETS_KEEP; secrets++)
        if (text_equal(name, secrets_names[secrets]))
            return secrets;
    return SECRETS_UNSET;
}

static const char *segment_end(const char *segment) {
    return segment + strcspn(segment, "/");
}

/* Only the last star is ever tried again, here and below, so the work is at most the product of the two lengths. */
static bool segment_matches(const char *pattern, const char *text) {
    const char *pattern_end = segment_end(pattern), *text_end = segment_end(text), *after_star = NULL, *resume = NULL;

    while (text < text_end) {
        if (pattern < pattern_end && *pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (pattern < pattern_end && *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return pattern + strspn(pattern, "*") == pattern_end;
}

static bool is_any_segments(const char *pattern) {
    return text_after(pattern, "/**") && segment_end(pattern + 1) == pattern + strlen("/**");
}

/* Both always point at a slash or at their end. */
static bool path_matches(const char *pattern, const char *path) {
    const char *after_stars = NULL, *resume = NULL;

    while (*path) {
        if (is_any_segments(pattern)) {
            after_stars = pattern += strlen("/**");
            resume = path;
        } else if (*pattern && segment_matches(pattern + 1, path + 1)) {
            pattern = segment_end(pattern + 1);
            path = segment_end(path + 1);
        } else if (after_stars) {
            pattern = after_stars;
            path = resume = segment_end(resume + 1);
        } else {
            return false;
        }
    }
    while (is_any_segments(pattern))
        pattern += strlen("/**");
    return !*pattern;
}

static char *loosely(const char *path) {
    char *copy = text_copy(path), *end = copy;

    for (; *end; end++)
        *end = (char)tolower((unsigned char)*end);
    if (end > copy + 1 && end[-1] == '/')
        end[-1] = '\0';
    return copy;
}

/* A lone star must not match the nothing after a last slash. */
static bool takes_collection_for_member(const char *pattern, const char *path) {
    return text_equal(strrchr(path, '/'), "/") && text_equal(strrchr(pattern, '/'), "/*");
}

/* Many servers take /Admin/ for /admin, so that must not lead past an `approve` to a wider `allow`. */
static bool rule_covers(const struct request_rule *rule, const char *path) {
    if (!rule->needs_approval)
        return path_matches(rule->pattern, path) && !takes_collection_for_member(rule->pattern, path);
    if (path_matches(rule->pattern, path))
        return true;
    cleanup(freep) char *loose_pattern = loosely(rule->pattern), *loose_path = loosely(path);
    return path_matches(loose_pattern, loose_path);
}

struct request_grant route_grant(const struct route *route, const char *method, const char *path) {
    struct request_grant grant = {TIER_NONE, TIER_NONE};
    bool allows[TIER_COUNT] = {false}, asks[TIER_COUNT] = {false};

    for (const struct request_rule *rule = route->rules; rule < route->rules + route->rule_count; rule++) {
        bool *covered = rule->needs_approval ? &asks[rule->tier] : &allows[rule->tier];

        *covered = *covered ||
                   ((text_equal(rule->method, "*") || text_equal(rule->method, method)) && rule_covers(rule, path));
    }
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        if (allows[tier] || asks[tier])
            grant.listed_at = MIN(grant.listed_at, tier);
        if (asks[tier])
            grant.unasked_at = TIER_NONE;
        else if (allows[tier])
            grant.unasked_at = MIN(grant.unasked_at, tier);
    }
    return grant;
}

bool is_providers_tool(const char *name) {
    return text_after(name, PROVIDER_TOOL) || text_after(name, PROVIDER_SERVER) || text_after(name, PROVIDER_URL);
}

/* A star that was meant for the client's functions, such as `*` or `mcp*`, must not open a way out at the provider. */
static bool tool_matches(const char *listed, const char *tool) {
    size_t stem = strcspn(listed, "*");

    if (is_providers_tool(listed) != is_providers_tool(tool))
        return false;
    return listed[stem] ? strncmp(listed, tool, stem) == 0 : text_equal(listed, tool);
}

enum tier route_tool_tier(const struct route *route, const char *tool) {
    enum tier lowest = route->limits_tools || is_providers_tool(tool) ? TIER_NONE : route->tier;

    for (size_t i = 0; i < route->tool_count; i++)
        if (tool_matches(route->tools[i].name, tool))
            lowest = MIN(lowest, route->tools[i].tier);
    return lowest;
}

bool route_allows_any_tool(const struct route *route, enum tier tier) {
    static const char *const kinds[] = {"*", PROVIDER_TOOL "*", PROVIDER_SERVER "*", PROVIDER_URL "*"};

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (route_tool_tier(route, kinds[i]) > tier)
            return false;
    return true;
}

bool route_leads_alike(const struct route *a, const struct route *b) {
    return text_equal(a->upstream, b->upstream) && text_equal(a->credential.name ?: "", b->credential.name ?: "") &&
           text_equal(a->credential.header ?: "", b->credential.header ?: "") &&
           text_equal(a->credential.prefix ?: "", b->credential.prefix ?: "");
}

struct route route_copy(const struct route *route) {
    struct route copy = {
        .name = text_copy(route->name),
        .at = route->at,
        .tier = route->tier,
        .upstream = text_copy(route->upstream),
        .env = text_copy(route->env),
        .credential = {text_copy(route->credential.name), text_copy(route->credential.header),
                       text_copy(route->credential.prefix)},
        .limits_tools = route->limits_tools,
        .secrets = route->secrets,
    };

    memcpy(copy.max_body, route->max_body, sizeof(copy.max_body));
    for (const struct request_rule *rule = route->rules; rule < route->rules + route->rule_count; rule++)
        *array_append(copy.rules, copy.rule_count) =
            (struct request_rule){text_copy(rule->method), text_copy(rule->pattern), rule->tier, rule->needs_approval};
    for (size_t i = 0; i < route->tool_count; i++)
        *array_append(copy.tools, copy.tool_count) =
            (struct tool_rule){text_copy(route->tools[i].name), route->tools[i].tier};
    for (size_t i = 0; i < route->redaction_count; i++)
        *array_append(copy.redactions, copy.redaction_count) =
            (struct redact_rule){text_copy(route->redactions[i].name), text_copy(route->redactions[i].pattern)};
    return copy;
}

void route_release(struct route *route) {
    for (size_t i = 0; i < route->redaction_count; i++) {
        free(route->redactions[i].name);
        free(route->redactions[i].pattern);
    }
    free(route->redactions);
    for (size_t i = 0; i < route->rule_count; i++) {
        free(route->rules[i].method);
        free(route->rules[i].pattern);
    }
    for (size_t i = 0; i < route->tool_count; i++)
        free(route->tools[i].name);
    free(route->rules);
    free(route->tools);
    free(route->name);
    free(route->upstream);
    free(route->env);
    free(route->credential.name);
    free(route->credential.header);
    free(route->credential.prefix);
    *route = (struct route){0};
}
