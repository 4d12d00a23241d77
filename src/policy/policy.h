#pragma once

/* A policy as its file states it: checked, with presets written out, and not yet tied to any machine. */

#include "agentmon/rules.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "policy/destination.h"
#include "policy/limits.h"
#include "policy/marking_lists.h"
#include "policy/route.h"
#include "schema/document.h"

#define MAX_NAME_BYTES 253

/* The key that lists a rule. */
enum rule_list {
    LIST_PROGRAMS,
    LIST_READ,
    LIST_WRITE,
    LIST_DESTINATIONS,
    LIST_LISTEN,
#define LIST_CONSTANT(list, ...) list,
    MARKING_LISTS(LIST_CONSTANT) /* from here on, the lists belong to no tier */
    LIST_WITHHELD,               /* no file has these two: see policy/withheld.h */
    LIST_WITHHELD_CHANGES,
};

const char *rule_list_name(enum rule_list list);

enum rule_target {
    TARGET_PATH,
    TARGET_DESTINATION,
    TARGET_PORTS, /* of `destination`, only the ports are set */
};

struct policy_rule {
    enum rule_list list;
    enum rule_target target;
    enum tier tier;     /* the lowest that has it; TIER_NONE in the lists that allow nothing */
    struct position at; /* for a preset's rule, the `use` entry that brought it in */
    char *text;         /* as written */
    const char *preset; /* the preset that the `use` entry names, or NULL */
    struct destination destination;
    bool is_exception; /* it begins with `!`, and takes its paths out of the list */
};

static inline bool policy_rule_is(const struct policy_rule *rule, enum destination_kind kind) {
    return rule->target == TARGET_DESTINATION && rule->destination.kind == kind;
}

/* The path or pattern of a file or a socket as written, with no `!` or `unix:`. NULL for other rules. */
const char *policy_rule_path(const struct policy_rule *rule);

/* What the rule adds to its node in the kernel, or an exception takes away. */
__u32 policy_rule_grant(const struct policy_rule *rule);

extern const struct document_kind policy_document;

/* Where several settings loosen at once, the first in this struct is named. */
struct policy {
    char *name;
    bool simulated;            /* nothing opens a public address */
    unsigned max_destinations; /* at leashed */
    struct {
        POLICY_CAPS(LIMIT_MEMBER) /* never above those of a higher tier */
    } caps[TIER_COUNT];
    struct {
        POLICY_RESOURCES(LIMIT_MEMBER) /* 0 is no limit; sizes are in bytes, and times in nanoseconds */
    } resources;
    struct {
        unsigned storm_targets;
        uint64_t storm_within, settle; /* nanoseconds */
        bool swarm_only_alerts, hold_only_agent;
    } signals;
    struct policy_rule *rules;
    size_t rule_count;
    struct route *routes;
    size_t route_count;
    struct problem *warnings;
    size_t warning_count;
};

#define policy_warn(policy, ...) problem_write(array_append((policy)->warnings, (policy)->warning_count), __VA_ARGS__)

/* Parses YAML or JSON, expands presets, and checks the whole. -EINVAL, with the first problem. */
int policy_parse(const char *text, size_t size, struct policy **ret, struct problem *problem);

/* For a text that was accepted when it was stored or recorded. A `?`, `[` or `{` in it is a character like any other.
 */
int policy_parse_stored(const char *text, size_t size, struct policy **ret, struct problem *problem);
void policy_free(struct policy *policy);
DEFINE_CLEANUP(struct policy *, policy_free)

/* Sets all that the hooks take from a policy besides its rules, and leaves the rest of `settings` alone. */
struct agent_settings;
void policy_copy_limits(const struct policy *policy, struct agent_settings *settings);

/* A policy that has only this one's name, environment and routes. */
struct policy *policy_copy_routes(const struct policy *policy);

/* NULL if it has none of that name. */
const struct route *policy_route(const struct policy *policy, const char *name);

/* What the record and the store call a policy's text: its SHA-256, in hexadecimal. */
char *policy_hash(const char *text, size_t size);

/* A tier above practice can be granted only under a policy that has a destination or a route. */
int policy_allows_tier(const struct policy *policy, enum tier tier, struct problem *problem);

/* For the names of policies, agents and workspaces. */
bool name_is_valid(const char *name);
#define NAME_ADVICE "use 1 to 253 letters, digits, '.', '_' or '-', not beginning with '.' or '-'"

#define DEFAULT_WORKSPACE "default"

/* The name that `policy suggest` gives a workload's policy. */
char *policy_name_for(const char *workspace, const char *workload);
