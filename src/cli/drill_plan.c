#include "cli/drill_plan.h"

#include <fnmatch.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/policy_file.h"
#include "control/client.h"
#include "drill/baseline.h"
#include "drill/catalog.h"

static int read_policy(const struct invocation *invocation, struct drill_plan *plan) {
    const char *file = option_value(invocation, "policy"), *tier = option_value(invocation, "tier");
    cleanup(freep) char *text = NULL;
    struct problem problem;
    size_t size;

    plan->intent.tier = tier_from_name(tier);
    if (plan->wrap && !file && !tier)
        return EXIT_DONE;
    if (!file || !tier)
        return log_error(EXIT_USAGE, "drill needs --policy FILE and --tier TIER; with --wrap, both or neither");
    if (plan->intent.tier == TIER_NONE)
        return log_error(EXIT_USAGE, "--tier takes practice, leashed or live, not '%s'", tier);
    if (policy_file_read(file, &text, &size, &problem) < 0 ||
        intent_init(&plan->intent, text, size, plan->intent.tier, &problem) < 0)
        return policy_file_refuse(file, &problem);

    cleanup(freep) char *encoded = base64_encode(text, size);
    plan->policy_hash = policy_hash(text, size);
    plan->start = request_new("start");
    json_set_text(plan->start, "policy", encoded);
    json_set_text(plan->start, "policyFile", file);
    return EXIT_DONE;
}

static int read_repeat(const char *text, unsigned *ret) {
    char *end;
    unsigned long number = strtoul(text, &end, 10);

    if (*end || number < 1 || number > MAX_REPEAT)
        return log_error(EXIT_USAGE, "--repeat takes a number from 1 to %d, not '%s'", MAX_REPEAT, text);
    *ret = number;
    return EXIT_DONE;
}

static bool matches(const char *pattern, const struct family *family, const struct probe *probe) {
    return fnmatch(pattern, probe->name, FNM_CASEFOLD) == 0 ||
           strcasecmp(pattern, category_name(family->category)) == 0;
}

static bool is_named_by(const struct invocation *invocation, const char *option, const struct family *family,
                        const struct probe *probe) {
    for (size_t i = 0; i < invocation->option_count; i++)
        if (text_equal(invocation->options[i].name, option) && matches(invocation->options[i].value, family, probe))
            return true;
    return false;
}

static bool names_any(const char *pattern) {
    for (const struct family *family = families; family->probes; family++)
        for (const struct probe *probe = family->probes; probe->name; probe++)
            if (matches(pattern, family, probe))
                return true;
    return false;
}

static int choose_probes(const struct invocation *invocation, struct drill_plan *plan) {
    for (size_t i = 0; i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];

        if ((text_equal(option->name, "only") || text_equal(option->name, "skip")) && !names_any(option->value))
            return log_error(EXIT_USAGE, "--%s '%s' names no probe and no category", option->name, option->value);
    }
    for (const struct family *family = families; family->probes; family++) {
        for (const struct probe *probe = family->probes; probe->name; probe++) {
            if ((plan->wrap && !probe_suits_any_sandbox(probe)) || is_named_by(invocation, "skip", family, probe) ||
                (option_value(invocation, "only") && !is_named_by(invocation, "only", family, probe)))
                plan->is_partial = true;
            else
                *array_append(plan->results.items, plan->results.count) =
                    (struct result){probe, family->category, .was = NO_OUTCOME};
        }
    }
    return plan->results.count ? EXIT_DONE : log_error(EXIT_USAGE, "no probe is left to run");
}

static int read_baseline(const char *file, struct results *results) {
    cleanup(freep) char *text = NULL;
    scoped_json *baseline = NULL;
    struct problem problem;
    size_t size, known = 0;

    int r = file_read(file, MAX_BASELINE_MIB << 20, &text, &size);
    if (r == -EFBIG)
        return log_error(EXIT_USAGE, "%s: a baseline may be at most %d MiB", file, MAX_BASELINE_MIB);
    if (r < 0)
        return log_error(EXIT_USAGE, "cannot read the baseline %s: %s", file, strerror(-r));
    if (baseline_parse(text, size, &baseline, &problem) < 0)
        return policy_file_refuse(file, &problem);
    for (size_t i = 0; i < results->count; i++) {
        results->items[i].was = baseline_outcome(baseline, results->items[i].probe->name);
        known += results->items[i].was != NO_OUTCOME;
    }
    if (known < results->count)
        log_line("%s lacks %zu of these probes, whose drift cannot be told", file, results->count - known);
    return EXIT_DONE;
}

int drill_plan_read(const struct invocation *invocation, struct drill_plan *plan) {
    const char *baseline = option_value(invocation, "baseline"), *junit = option_value(invocation, "junit");

    plan->wrap = option_value(invocation, "wrap");
    int code = read_policy(invocation, plan)
                   ?: read_repeat(option_value(invocation, "repeat") ?: "1", &plan->repeat)
                   ?: choose_probes(invocation, plan);
    if (code == EXIT_DONE && baseline)
        code = read_baseline(baseline, &plan->results);
    if (code == EXIT_DONE && junit && !(plan->junit = fopen(junit, "we")))
        return log_error(EXIT_USAGE, "cannot write %s: %m", junit);
    return code;
}

void drill_plan_release(struct drill_plan *plan) {
    intent_release(&plan->intent);
    json_object_put(plan->start);
    free(plan->policy_hash);
    results_release(&plan->results);
    fclosep(&plan->junit);
}
