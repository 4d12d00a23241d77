/* Checks of the rows themselves, so that a new one cannot be half done. */

#include "agentmon/agent.h"
#include "base/clock.h"
#include "base/text.h"
#include "config/reading.h"
#include "policy/reading.h"
#include "policy/support.h"
#include "schema/number.h"
#include "schema/settings.h"

static bool is_among(const char *word, const char *words) {
    cleanup(freep) char *spaced = format(" %s ", word);

    return strstr(words, spaced);
}

static void expect_compared(const struct field *fields) {
    /* compare.c judges these as rules or routes, but for `approved` and `env`, which grant nothing there. */
    static const char by_hand[] = " use programs read write destinations listen never readOnly tripwires quiet approved"
                                  " name upstream allow approve tools env header scheme pattern ";

    for (const struct field *field = fields; field->key; field++) {
        bool is_setting = field->type != TYPE_TEXT && field->member.size;

        if (field->shape == FIELD_MAP_LIST)
            cr_expect(is_among(field->key, " routes redact "), "nothing compares the entries of %s", field->key);
        if (field->fields)
            expect_compared(field->fields);
        else
            cr_expect(is_setting || is_among(field->key, by_hand), "nothing compares %s", field->key);
    }
}

Test(policy_rows, every_key_is_in_the_loosening_check) {
    expect_compared(spec_fields);
}

static bool fits(uint64_t number, struct member member) {
    return member.size == 8 || (member.size < 8 && number >> 8 * member.size == 0);
}

static void expect_bound(const struct field *field, const char *lead, uint64_t bound) {
    const char *start = strstr(field->wanted, lead);
    uint64_t named = 0;

    if (!start)
        return;
    start += strlen(lead);
    cleanup(freep) char *text = strndup(start, strcspn(start, " ,"));
    if (field->type == TYPE_DURATION)
        duration_parse(text, &named);
    else if (field->type == TYPE_THOUSANDTHS)
        thousandths_parse(text, 0, UINT32_MAX, &named);
    else
        size_parse(text, UINT64_MAX, &named);
    cr_expect_eq(named, bound, "the message of %s names %s, which is not its bound", field->key, text);
}

static void expect_sound(const struct field *fields) {
    for (const struct field *field = fields; field->key; field++) {
        if (field->fields) {
            expect_sound(field->fields);
        } else if (field->type == TYPE_TEXT) {
            cr_expect(field->read || field->shape == FIELD_IGNORED || field->member.size == sizeof(char *), "%s",
                      field->key);
            cr_expect(!field->fault || field->read, "%s", field->key);
            cr_expect(!field->accepts || field->wanted || field->refusal, "%s", field->key);
        } else if (field->member.size) {
            cr_expect(field->shape == FIELD_VALUE && fits(field->most, field->member), "%s", field->key);
            cr_assert(field->wanted || field->type == TYPE_COUNT || field->type == TYPE_CHOICE, "%s", field->key);
            if (field->wanted) {
                expect_bound(field, " from ", field->least);
                expect_bound(field, " to ", field->most);
            }
        }
    }
}

Test(policy_rows, bounds_fit_their_members_and_are_those_in_the_messages) {
    expect_sound(spec_fields);
    expect_sound(config_schema.fields);
}

Test(policy_rows, every_setting_reaches_what_enforces_it) {
    static const char elsewhere[] = " environment limits.maxDestinations signals.swarm signals.hold resources.memory"
                                    " resources.cpu resources.processes resources.maxFileWrite resources.lifetime ";
    cleanup(freep) struct setting *list = settings_list(spec_fields), *of_routes = settings_list(route_fields);

    for (const struct setting *setting = list; setting->field; setting++) {
        const struct field *field = setting->field;

        if (field->copy.size)
            cr_expect(fits(field->most / (field->copy_unit ?: 1), field->copy), "the kernel cuts %s", setting->path);
        else
            cr_expect(is_among(setting->path, elsewhere), "nothing enforces %s", setting->path);
    }
    for (const struct setting *setting = of_routes; setting->field; setting++)
        cr_expect(is_among(setting->path, " maxBody secrets "), "the gateway is not sent %s", setting->path);
}

Test(policy_rows, the_kernel_gets_each_limit_in_its_own_unit) {
    cleanup(policy_freep) struct policy *policy =
        parsed(SPEC("environment: simulated, resources: {maxFileRead: 1Ti, maxFileWrite: 9},"
                    "signals: {storm: {targets: 7, within: 24h}, settle: 2s},"
                    "leashed: {limits: {connectsPerMinute: 1, execsPerMinute: 2, sendPerMinute: 3}},"
                    "live: {limits: {connectsPerMinute: 4, execsPerMinute: 5, sendPerMinute: 1Ti}}"));
    struct agent_settings settings = {.seed = 11, .flags = AGENT_IS_POD, .policy_tag = 13};

    policy_copy_limits(policy, &settings);
    cr_expect(settings.ruleset == 0 && settings.seed == 11 && settings.policy_tag == 13);
    cr_expect_eq(settings.flags, AGENT_IS_POD | AGENT_SIMULATED);
    cr_expect(settings.storm_targets == 7 && settings.storm_within_ms == 86400000 && settings.settle_ms == 2000);
    cr_expect_eq(settings.max_file_read, MAX_CAP);
    cr_expect_arr_eq(settings.connects_per_minute, ((__u64[]){1, 1, 4}), sizeof(__u64[TIER_COUNT]));
    cr_expect_arr_eq(settings.execs_per_minute, ((__u64[]){2, 2, 5}), sizeof(__u64[TIER_COUNT]));
    cr_expect_arr_eq(settings.send_per_minute, ((__u64[]){3, 3, MAX_CAP}), sizeof(__u64[TIER_COUNT]));
}
