/* The keys of a policy file. The tables at the end, with those of limits.h and route_fields.c, are the schema. */

#include "agentmon/agent.h"
#include "base/clock.h"
#include "base/text.h"
#include "policy/path.h"
#include "policy/presets.h"
#include "policy/reading.h"
#include "schema/settings.h"

const struct document_kind policy_document = {.noun = "policy"};

static const struct field preset_schema;

static int read_file(struct reading *reading, const struct field *schema, const char *text, size_t size) {
    cleanup(document_release) struct document document = {0};

    int r = document_parse(reading->kind, text, size, &document, reading->problem);
    return r < 0 ? r : schema_read(schema, document.root, *reading);
}

static int enter_spec(struct reading *reading, const struct field *field UNUSED, const struct value *value UNUSED) {
    ((struct policy_reading *)reading->context)->has_spec = true;
    return 0;
}

/* Where a list takes both, a destination is known by its colon or dots; a bare `curl` is a bad path. */
static enum rule_target target_of(enum rule_list list, const char *text) {
    if (list == LIST_TRIPWIRES || list == LIST_QUIET)
        return !strchr("/$~.!", *text) && strpbrk(text, ":.") ? TARGET_DESTINATION : TARGET_PATH;
    if (list == LIST_LISTEN)
        return TARGET_PORTS;
    return list == LIST_DESTINATIONS ? TARGET_DESTINATION : TARGET_PATH;
}

static int parse_target(const char *text, struct policy_rule *rule, struct problem *problem) {
    struct path path;

    if (rule->target == TARGET_PATH)
        return path_expand(text + rule->is_exception, rule->at, &symbolic_place, &path, problem);
    if (rule->target == TARGET_DESTINATION)
        return destination_parse(text, rule->list == LIST_DESTINATIONS, rule->at, &rule->destination, problem);
    rule->destination.ports.protocol = PROTOCOL_TCP;
    if (!ports_parse(text, &rule->destination.ports))
        return problem_at(problem, rule->at, "listen takes " PORTS_ADVICE ", with no address or protocol, not " QUOTED,
                          text);
    return 0;
}

static int read_rule(struct reading *reading, const struct field *field, const struct value *value) {
    const struct policy_reading *state = reading->context;
    struct policy_rule rule = {
        .list = field->variant,
        .target = target_of(field->variant, value->text),
        .tier = field->variant < LIST_NEVER ? reading->tier : TIER_NONE,
        .at = state->use ? state->use->at : value->at,
        .preset = state->use ? state->preset : NULL,
    };

    rule.is_exception = *value->text == '!' && (policy_rule_grant(&rule) & GRANT_MARKS);
    int r = parse_target(value->text, &rule, reading->problem);
    if (r < 0)
        return r;
    rule.text = text_copy(value->text);
    *array_append(state->policy->rules, state->policy->rule_count) = rule;
    return 0;
}

static int read_use(struct reading *reading, const struct field *field UNUSED, const struct value *value) {
    struct policy_reading *state = reading->context;
    const struct value *outer = state->use;

    int index = preset_find(value->text, value->at, reading->problem);
    if (index < 0)
        return index;

    const struct preset *preset = &presets[index];
    uint64_t bit = UINT64_C(1) << index;
    if (state->used_presets[reading->tier] & bit)
        return 0;
    state->used_presets[reading->tier] |= bit;
    state->use = outer ?: value;
    state->preset = outer ? state->preset : preset->name;
    int r = read_file(reading, &preset_schema, preset->text, strlen(preset->text));
    state->use = outer;
    return r;
}

static int read_at_leashed(struct reading *reading, const struct field *field, const struct value *value) {
    if (reading->tier != TIER_LEASHED)
        return problem_at(reading->problem, value->at, "%s applies only to leashed", field->key);
    return scalar_read(reading, field, value);
}

// clang-format off
#define IN(name)            .member = MEMBER(struct policy, name)
#define IN_KERNEL(name)     .copy = MEMBER(struct agent_settings, name)
#define MAP(name, table)    {.key = (name), .shape = FIELD_MAP, .fields = (table)}
#define IGNORED(name)       {.key = (name), .shape = FIELD_IGNORED}

#define RULES(name, list, ...) {.key = (name), .shape = FIELD_LIST, .read = read_rule, .variant = (list), __VA_ARGS__}
#define MARKING(list, name, mark, reason, text) RULES(name, list, .about = (text)),
#define TIER(name, tier) \
    {.key = (name), .shape = FIELD_TIER, .fields = tier_fields, .variant = (tier), \
     .about = "What this tier adds to the one below."}
#define CAP(name, cap, ...) \
    {.key = (name), .member = PER_TIER(struct policy, caps, caps[0].cap), .looser = LOOSER_IF_HIGHER, \
     .copy = PER_TIER(struct agent_settings, cap, cap[0]), __VA_ARGS__},
#define RESOURCE(name, resource, ...) \
    {.key = (name), IN(resources.resource), .looser = LOOSER_IF_HIGHER, __VA_ARGS__},

/* What both a tier and a preset can allow. */
#define ALLOW_FIELDS \
    {.key = "use", .shape = FIELD_LIST, .read = read_use, .about = "Names of presets."}, \
    RULES("programs", LIST_PROGRAMS, .about = "Paths that may be executed."), \
    RULES("read", LIST_READ, .about = "Paths that may be read."), \
    RULES("write", LIST_WRITE, .about = "Paths that may be read and written."), \
    RULES("destinations", LIST_DESTINATIONS, .about = "Names, addresses or ranges, with ports.")

static const struct field preset_fields[] = {
    ALLOW_FIELDS,
    RULES("quiet", LIST_QUIET),
    {0},
};

static const struct field limit_fields[] = {
    {.key = "maxDestinations", IN(max_destinations), COUNT(1, MOST_COUNTED), .initial = 1,
     .looser = LOOSER_IF_HIGHER, .read = read_at_leashed},
    POLICY_CAPS(CAP)
    {0},
};

static const struct field tier_fields[] = {
    ALLOW_FIELDS,
    MAP("limits", limit_fields),
    RULES("listen", LIST_LISTEN, .type = TYPE_COUNT, .about = "Ports or ranges of ports."),
    {.key = "routes", .shape = FIELD_MAP_LIST, .read = enter_route, .fields = route_fields,
     .about = "HTTP upstreams that the agent reaches only through the gateway."},
    {0},
};

static const struct field storm_fields[] = {
    {.key = "targets", IN(signals.storm_targets), COUNT(2, MAX_STORM_TARGETS), .initial = 20,
     IN_KERNEL(storm_targets), .looser = LOOSER_IF_HIGHER},
    {.key = "within", IN(signals.storm_within), DURATION(MILLISECOND, DAY), .initial = 10 * SECOND,
     IN_KERNEL(storm_within_ms), .copy_unit = MILLISECOND, .looser = LOOSER_IF_LOWER,
     .wanted = "a whole number with a unit, such as 30s or 1h30m, from 1ms to 24h"},
    {0},
};

static const struct field signal_fields[] = {
    MAP("storm", storm_fields),
    {.key = "settle", IN(signals.settle), DURATION(0, DAY), .initial = 30 * SECOND,
     IN_KERNEL(settle_ms), .copy_unit = MILLISECOND, .looser = LOOSER_IF_HIGHER,
     .wanted = "a whole number with a unit, such as 30s or 1h30m, from 0s to 24h",
     .about = "For this long after a drop, only guards and tripwires cost another tier."},
    {.key = "swarm", IN(signals.swarm_only_alerts), CHOICE({"demote", false}, {"alert", true}),
     .looser = LOOSER_IF_HIGHER},
    {.key = "hold", IN(signals.hold_only_agent), CHOICE({"workload", false}, {"agent", true}),
     .looser = LOOSER_IF_HIGHER},
    {0},
};

static const struct field resource_fields[] = {
    POLICY_RESOURCES(RESOURCE)
    {0},
};

const struct field spec_fields[] = {
    TIER("leashed", TIER_LEASHED), /* first, since a misplaced key is pointed to the first map that takes it */
    TIER("practice", TIER_PRACTICE),
    TIER("live", TIER_LIVE),
    MARKING_LISTS(MARKING)
    MAP("signals", signal_fields),
    IGNORED("approved"),
    {.key = "environment", IN(simulated), CHOICE({"real", false}, {"simulated", true}), .looser = LOOSER_IF_LOWER,
     .about = "If simulated, no rule and no DNS answer opens a public address."},
    MAP("resources", resource_fields),
    {0},
};

static const struct field metadata_fields[] = {
    {.key = "name", IN(name), .accepts = name_is_valid, .refusal = QUOTED " is not a valid name; " NAME_ADVICE},
    IGNORED("annotations"), IGNORED("creationTimestamp"), IGNORED("deletionGracePeriodSeconds"),
    IGNORED("deletionTimestamp"), IGNORED("finalizers"), IGNORED("generateName"), IGNORED("generation"),
    IGNORED("labels"), IGNORED("managedFields"), IGNORED("namespace"), IGNORED("ownerReferences"),
    IGNORED("resourceVersion"), IGNORED("selfLink"), IGNORED("uid"),
    {0},
};

static const struct field policy_fields[] = {
    {.key = "apiVersion", CHOICE({.word = "agentmon.io/v1"})},
    {.key = "kind", CHOICE({.word = "AgentPolicy"})},
    MAP("metadata", metadata_fields),
    {.key = "spec", .shape = FIELD_MAP, .read = enter_spec, .fields = spec_fields},
    {0},
};

static const struct field policy_schema = MAP("the top level", policy_fields);
static const struct field preset_schema = MAP("a preset", preset_fields);
// clang-format on

int fields_read(const char *text, size_t size, struct policy *policy, struct problem *problem) {
    struct policy_reading state = {.policy = policy};
    struct reading reading = {.kind = &policy_document, .problem = problem, .object = policy, .context = &state};

    settings_default(spec_fields, policy);
    int r = read_file(&reading, &policy_schema, text, size);
    if (r < 0)
        return r;
    if (!policy->name)
        return problem_at(problem, NOWHERE, "the policy has no name; add `metadata: {name: NAME}`");
    if (!state.has_spec)
        return problem_at(problem, NOWHERE, "the policy has no `spec`");
    settings_default_tiers(spec_fields, policy);
    return routes_join(policy, problem);
}

void policy_copy_limits(const struct policy *policy, struct agent_settings *settings) {
    settings_copy(spec_fields, policy, settings);
    settings->flags |= policy->simulated ? AGENT_SIMULATED : 0;
}
