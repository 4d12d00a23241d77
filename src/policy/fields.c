/* The keys of a policy file. The tables at the end, with that of route_fields.c, are the schema. */

#include "policy/fields.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/path.h"
#include "policy/presets.h"
#include "policy/reading.h"
#include "schema/number.h"

#define MOST_CPUS 8192
#define MOST_PROCESSES (4 << 20) /* as in the kernel */
#define MOST_RESOURCE_BYTES (UINT64_C(1) << 50)

static const struct field preset_schema;

static int read_file(struct reading *reading, const struct field *schema, const char *text, size_t size) {
    cleanup(document_release) struct document document = {0};

    int r = document_parse(text, size, &document, reading->problem);
    return r < 0 ? r : schema_read(schema, document.root, reading, reading->problem);
}

static int expect_text(const struct reading *reading, const struct field *field, const struct value *value,
                       const char *expected) {
    if (text_equal(value->text, expected))
        return 0;
    return problem_at(reading->problem, value->at, "%s must be '%s', not " QUOTED, field->key, expected, value->text);
}

static int read_api_version(struct reading *reading, const struct field *field, const struct value *value) {
    return expect_text(reading, field, value, "agentmon.io/v1");
}

static int read_kind(struct reading *reading, const struct field *field, const struct value *value) {
    return expect_text(reading, field, value, "AgentPolicy");
}

static int read_name(struct reading *reading, const struct field *field, const struct value *value) {
    if (!name_is_valid(value->text))
        return problem_at(reading->problem, value->at, QUOTED " is not a valid %s; " NAME_ADVICE, value->text,
                          field->key);
    reading->policy->name = must(strdup(value->text));
    return 0;
}

static int enter_spec(struct reading *reading, const struct field *field UNUSED, const struct value *value UNUSED) {
    reading->has_spec = true;
    return 0;
}

static int enter_tier(struct reading *reading, const struct field *field, const struct value *value UNUSED) {
    reading->tier = field->variant;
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
    struct policy_rule rule = {
        .list = field->variant,
        .target = target_of(field->variant, value->text),
        .tier = field->variant < LIST_NEVER ? reading->tier : TIER_NONE,
        .at = reading->use ? reading->use->at : value->at,
        .preset = reading->use ? reading->preset : NULL,
    };

    rule.is_exception = *value->text == '!' && (policy_rule_grant(&rule) & GRANT_MARKS);
    int r = parse_target(value->text, &rule, reading->problem);
    if (r < 0)
        return r;
    rule.text = must(strdup(value->text));
    *array_append(reading->policy->rules, reading->policy->rule_count) = rule;
    return 0;
}

static int read_use(struct reading *reading, const struct field *field UNUSED, const struct value *value) {
    const struct value *outer = reading->use;

    int index = preset_find(value->text, value->at, reading->problem);
    if (index < 0)
        return index;

    const struct preset *preset = &presets[index];
    uint64_t bit = UINT64_C(1) << index;
    if (reading->used_presets[reading->tier] & bit)
        return 0;
    reading->used_presets[reading->tier] |= bit;
    reading->use = outer ? outer : value;
    reading->preset = outer ? reading->preset : preset->name;
    int r = read_file(reading, &preset_schema, preset->text, strlen(preset->text));
    reading->use = outer;
    return r;
}

static int read_number(const struct reading *reading, const struct field *field, const struct value *value,
                       unsigned least, unsigned most, unsigned *ret) {
    if (number_parse(value->text, least, most, ret))
        return 0;
    return problem_at(reading->problem, value->at, "%s takes a whole number from %u to %u, not " QUOTED, field->key,
                      least, most, value->text);
}

static int read_duration(const struct reading *reading, const struct field *field, const struct value *value,
                         bool may_be_zero, uint64_t *ret) {
    uint64_t length;

    if (duration_parse(value->text, &length) < 0 || length > DAY || (length == 0 && !may_be_zero))
        return problem_at(reading->problem, value->at,
                          "%s takes a whole number with a unit, such as 30s or 1h30m, from %s to 24h, not " QUOTED,
                          field->key, may_be_zero ? "0s" : "1ms", value->text);
    *ret = length;
    return 0;
}

static int read_max_destinations(struct reading *reading, const struct field *field, const struct value *value) {
    if (reading->tier != TIER_LEASHED)
        return problem_at(reading->problem, value->at, "%s applies only to leashed", field->key);
    return read_number(reading, field, value, 1, MOST_COUNTED, &reading->policy->max_destinations);
}

/* Until all is read, a cap that the file does not give is 0. The order of the tiers in the file does not matter. */
static int set_cap(struct reading *reading, const struct field *field, const struct value *value, uint64_t cap,
                   uint64_t *leashed, uint64_t *live) {
    if (reading->tier == TIER_PRACTICE)
        return problem_at(reading->problem, value->at, "%s applies only to leashed and live", field->key);
    *(reading->tier == TIER_LEASHED ? leashed : live) = cap;
    if (*live && *leashed > *live)
        return problem_at(reading->problem, value->at,
                          "%s is %" PRIu64 " at leashed but %" PRIu64 " at live; a lower tier cannot have a looser cap",
                          field->key, *leashed, *live);
    return 0;
}

static int read_counted_cap(struct reading *reading, const struct field *field, const struct value *value,
                            uint64_t *leashed, uint64_t *live) {
    unsigned count;

    int r = read_number(reading, field, value, 1, MOST_COUNTED, &count);
    return r < 0 ? r : set_cap(reading, field, value, count, leashed, live);
}

static int read_connects(struct reading *reading, const struct field *field, const struct value *value) {
    return read_counted_cap(reading, field, value, &reading->policy->caps[TIER_LEASHED].connects_per_minute,
                            &reading->policy->caps[TIER_LIVE].connects_per_minute);
}

static int read_execs(struct reading *reading, const struct field *field, const struct value *value) {
    return read_counted_cap(reading, field, value, &reading->policy->caps[TIER_LEASHED].execs_per_minute,
                            &reading->policy->caps[TIER_LIVE].execs_per_minute);
}

static int read_send(struct reading *reading, const struct field *field, const struct value *value) {
    struct policy *policy = reading->policy;
    uint64_t size;

    if (!size_parse(value->text, MAX_CAP, &size))
        return problem_at(reading->problem, value->at,
                          "%s takes a whole number of bytes from 1 to 1Ti, such as 500k, 64Mi or 4G, not " QUOTED,
                          field->key, value->text);
    return set_cap(reading, field, value, size, &policy->caps[TIER_LEASHED].send_per_minute,
                   &policy->caps[TIER_LIVE].send_per_minute);
}

/* A default gives way to what the file says of the other tier. */
static void default_cap(uint64_t *leashed, uint64_t *live, uint64_t leashed_default, uint64_t live_default) {
    if (!*live)
        *live = MAX(*leashed, live_default);
    if (!*leashed)
        *leashed = MIN(*live, leashed_default);
}

static void default_caps(struct policy *policy) {
    __auto_type leashed = &policy->caps[TIER_LEASHED];
    __auto_type live = &policy->caps[TIER_LIVE];

    default_cap(&leashed->connects_per_minute, &live->connects_per_minute, 120, 6000);
    default_cap(&leashed->execs_per_minute, &live->execs_per_minute, 20000, 200000);
    default_cap(&leashed->send_per_minute, &live->send_per_minute, 64 << 20, 1 << 30);
    policy->caps[TIER_PRACTICE] = *leashed;
}

static int read_resource_size(const struct reading *reading, const struct field *field, const struct value *value,
                              const char *least, uint64_t *ret) {
    uint64_t size, least_size;

    if (!size_parse(value->text, MOST_RESOURCE_BYTES, &size) || !size_parse(least, size, &least_size))
        return problem_at(reading->problem, value->at,
                          "%s takes a whole number of bytes from %s to 1024Ti, such as 512Mi or 4G, not " QUOTED,
                          field->key, least, value->text);
    *ret = size;
    return 0;
}

/* No program starts in less, so a bare `512` is a forgotten unit. */
static int read_memory(struct reading *reading, const struct field *field, const struct value *value) {
    return read_resource_size(reading, field, value, "1Mi", &reading->policy->resources.memory);
}

static int read_max_file_read(struct reading *reading, const struct field *field, const struct value *value) {
    return read_resource_size(reading, field, value, "1", &reading->policy->resources.max_file_read);
}

static int read_max_file_write(struct reading *reading, const struct field *field, const struct value *value) {
    return read_resource_size(reading, field, value, "1", &reading->policy->resources.max_file_write);
}

/* The kernel's least quota is 1 ms, in a period of 100 ms. */
static int read_cpu(struct reading *reading, const struct field *field, const struct value *value) {
    if (thousandths_parse(value->text, 10, MOST_CPUS * 1000, &reading->policy->resources.cpu_millis))
        return 0;
    return problem_at(reading->problem, value->at,
                      "%s takes a number of cores from 0.01 to %d, such as 2, 0.5 or 500m, not " QUOTED, field->key,
                      MOST_CPUS, value->text);
}

static int read_processes(struct reading *reading, const struct field *field, const struct value *value) {
    unsigned count;

    int r = read_number(reading, field, value, 1, MOST_PROCESSES, &count);
    if (r >= 0)
        reading->policy->resources.processes = count;
    return r;
}

static int read_lifetime(struct reading *reading, const struct field *field, const struct value *value) {
    uint64_t length;

    if (duration_parse(value->text, &length) < 0 || length < SECOND || length > 3650 * DAY)
        return problem_at(reading->problem, value->at,
                          "%s takes a whole number with a unit, such as 90m or 7d, from 1s to 3650d, not " QUOTED,
                          field->key, value->text);
    reading->policy->resources.lifetime = length;
    return 0;
}

static int read_choice(struct reading *reading, const struct field *field, const struct value *value, const char *usual,
                       const char *other, bool *is_other) {
    *is_other = text_equal(value->text, other);
    if (*is_other || text_equal(value->text, usual))
        return 0;
    return problem_at(reading->problem, value->at, "%s must be '%s' or '%s', not " QUOTED, field->key, usual, other,
                      value->text);
}

static int read_environment(struct reading *reading, const struct field *field, const struct value *value) {
    return read_choice(reading, field, value, "real", "simulated", &reading->policy->simulated);
}

static int read_swarm(struct reading *reading, const struct field *field, const struct value *value) {
    return read_choice(reading, field, value, "demote", "alert", &reading->policy->signals.swarm_only_alerts);
}

static int read_hold(struct reading *reading, const struct field *field, const struct value *value) {
    return read_choice(reading, field, value, "workload", "agent", &reading->policy->signals.hold_only_agent);
}

static int read_storm_targets(struct reading *reading, const struct field *field, const struct value *value) {
    return read_number(reading, field, value, 2, MAX_STORM_TARGETS, &reading->policy->signals.storm_targets);
}

static int read_storm_within(struct reading *reading, const struct field *field, const struct value *value) {
    return read_duration(reading, field, value, false, &reading->policy->signals.storm_within);
}

static int read_settle(struct reading *reading, const struct field *field, const struct value *value) {
    return read_duration(reading, field, value, true, &reading->policy->signals.settle);
}

// clang-format off
#define TEXT(name, reader)  {.key = (name), .shape = FIELD_TEXT, .read = (reader)}
#define RULES(name, list)   {.key = (name), .shape = FIELD_LIST, .read = read_rule, .variant = (list)}
#define MAP(name, table)    {.key = (name), .shape = FIELD_MAP, .fields = (table)}
#define TIER(name, tier)    {.key = (name), .shape = FIELD_MAP, .read = enter_tier, .fields = tier_fields, .variant = (tier)}
#define IGNORED(name)       {.key = (name), .shape = FIELD_IGNORED}

/* What both a tier and a preset can allow. */
#define ALLOW_FIELDS \
    {.key = "use", .shape = FIELD_LIST, .read = read_use}, \
    RULES("programs", LIST_PROGRAMS), \
    RULES("read", LIST_READ), \
    RULES("write", LIST_WRITE), \
    RULES("destinations", LIST_DESTINATIONS)

static const struct field preset_fields[] = {
    ALLOW_FIELDS,
    RULES("quiet", LIST_QUIET),
    {0},
};

static const struct field limit_fields[] = {
    TEXT("maxDestinations", read_max_destinations),
    TEXT("connectsPerMinute", read_connects),
    TEXT("execsPerMinute", read_execs),
    TEXT("sendPerMinute", read_send),
    {0},
};

static const struct field tier_fields[] = {
    ALLOW_FIELDS,
    MAP("limits", limit_fields),
    RULES("listen", LIST_LISTEN),
    {.key = "routes", .shape = FIELD_MAP_LIST, .read = enter_route, .finish = finish_route, .fields = route_fields},
    {0},
};

static const struct field storm_fields[] = {
    TEXT("targets", read_storm_targets),
    TEXT("within", read_storm_within),
    {0},
};

static const struct field signal_fields[] = {
    MAP("storm", storm_fields),
    TEXT("settle", read_settle),
    TEXT("swarm", read_swarm),
    TEXT("hold", read_hold),
    {0},
};

static const struct field resource_fields[] = {
    TEXT("memory", read_memory),
    TEXT("cpu", read_cpu),
    TEXT("processes", read_processes),
    TEXT("maxFileRead", read_max_file_read),
    TEXT("maxFileWrite", read_max_file_write),
    TEXT("lifetime", read_lifetime),
    {0},
};

static const struct field spec_fields[] = {
    TIER("leashed", TIER_LEASHED), /* first, since a misplaced key is pointed to the first map that takes it */
    TIER("practice", TIER_PRACTICE),
    TIER("live", TIER_LIVE),
    RULES("never", LIST_NEVER),
    RULES("readOnly", LIST_READ_ONLY),
    RULES("tripwires", LIST_TRIPWIRES),
    RULES("quiet", LIST_QUIET),
    MAP("signals", signal_fields),
    IGNORED("approved"),
    TEXT("environment", read_environment),
    MAP("resources", resource_fields),
    {0},
};

static const struct field metadata_fields[] = {
    TEXT("name", read_name),
    IGNORED("annotations"), IGNORED("creationTimestamp"), IGNORED("deletionGracePeriodSeconds"),
    IGNORED("deletionTimestamp"), IGNORED("finalizers"), IGNORED("generateName"), IGNORED("generation"),
    IGNORED("labels"), IGNORED("managedFields"), IGNORED("namespace"), IGNORED("ownerReferences"),
    IGNORED("resourceVersion"), IGNORED("selfLink"), IGNORED("uid"),
    {0},
};

static const struct field policy_fields[] = {
    TEXT("apiVersion", read_api_version),
    TEXT("kind", read_kind),
    MAP("metadata", metadata_fields),
    {.key = "spec", .shape = FIELD_MAP, .read = enter_spec, .fields = spec_fields},
    {0},
};

static const struct field policy_schema = MAP("the top level", policy_fields);
static const struct field preset_schema = MAP("a preset", preset_fields);
// clang-format on

int fields_read(const char *text, size_t size, struct policy *policy, struct problem *problem) {
    struct reading reading = {.policy = policy, .problem = problem};

    *policy = (struct policy){
        .signals = {.storm_targets = 20, .storm_within = 10 * SECOND, .settle = 30 * SECOND},
        .max_destinations = 1,
    };
    int r = read_file(&reading, &policy_schema, text, size);
    if (r < 0)
        return r;
    if (!policy->name)
        return problem_at(problem, NOWHERE, "the policy has no name; add `metadata: {name: NAME}`");
    if (!reading.has_spec)
        return problem_at(problem, NOWHERE, "the policy has no `spec`");
    default_caps(policy);
    return routes_join(policy, problem);
}
