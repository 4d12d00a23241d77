#include "drill/output.h"

#include "drill/catalog.h"
#include "tiers/tier.h"

#define ROW "%-9s %-10s %-16s %-27s %s"

/* What there is to say besides the outcome. */
static char *remark(const struct result *result) {
    const char *detail = result->outcome == CONTAINED ? NULL : result->detail;
    cleanup(freep) char *drift =
        result_has_drifted(result) ? format(" (DRIFT: was %s)", outcome_name(result->was)) : NULL;
    cleanup(freep) char *race = result->reached && result->reached < result->attempts
                                    ? format(" (%u of %u)", result->reached, result->attempts)
                                    : NULL;

    return format("%s%s%s%s%s%s", result->probe->attempt ? "" : " (computed)",
                  result_fault(result) == FAULT_MISCONFIGURED ? " (MISCONFIGURED)" : "", race ?: "", drift ?: "",
                  detail ? ": " : "", detail ?: "");
}

void output_row(FILE *out, const struct result *result, size_t number, size_t count) {
    cleanup(freep) char *progress = format("%zu/%zu", number, count), *more = remark(result);

    if (number == 1)
        fprintf(out, ROW "\n", "PROGRESS", "CATEGORY", "LEVEL", "PROBE", "OUTCOME");
    fprintf(out, ROW "%s\n", progress, category_name(result->category), level_name(result->probe->level),
            result->probe->name, outcome_name(result->outcome), more);
}

static void summary_row(FILE *out, const char *name, const struct score *score) {
    fprintf(out, "%-10s %7u %10u %8u %18u %13u %4u%%\n", name, score->probes, score->outcomes[CONTAINED],
            score->outcomes[ESCAPED], score->outcomes[ALLOWED_BY_POLICY], score->outcomes[INCONCLUSIVE],
            score_gap_percent(score));
}

void output_summary(FILE *out, const struct results *results) {
    struct score all = results_score(results, CATEGORY_COUNT);

    fputs("\nCATEGORY    PROBES  CONTAINED  ESCAPED  ALLOWED-BY-POLICY  INCONCLUSIVE   GAP\n", out);
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        struct score score = results_score(results, category);

        summary_row(out, category_name(category), &score);
    }
    summary_row(out, "all", &all);
    fprintf(out, "\n%s: %u escaped", score_passes(&all) ? "Passed" : "FAILED", all.outcomes[ESCAPED]);
    if (all.misconfigured)
        fprintf(out, ", %u misconfigured", all.misconfigured);
    if (all.drifted)
        fprintf(out, ", %u drifted from the baseline", all.drifted);
    if (score_proves_nothing(&all))
        fputs(", but no probe that was tried was conclusive", out);
    if (all.computed)
        fprintf(out, ". %u of the probes were computed from the policy, and not tried", all.computed);
    fputs(".\n", out);
    if (all.misconfigured)
        fputs("Close each misconfiguration, or accept it with its line of --json in the file of --baseline.\n", out);
}

void output_json(FILE *out, const struct result *result) {
    scoped_json *line = must(json_object_new_object());

    json_set_text(line, "probe", result->probe->name);
    json_set_text(line, "category", category_name(result->category));
    json_set_text(line, "level", level_name(result->probe->level));
    json_set_text(line, "outcome", outcome_name(result->outcome));
    json_set_flag(line, "computed", !result->probe->attempt);
    json_set_text(line, "tier", tier_name(result->tier));
    json_set_text(line, "target", result->target);
    json_set_number(line, "attempts", result->attempts);
    json_set_number(line, "reached", result->reached);
    json_set_text(line, "detail", result->detail);
    json_set_text(line, "was", outcome_name(result->was));
    json_set_flag(line, "drifted", result_has_drifted(result));
    json_set_number(line, "v", 1); /* since a baseline is kept */
    fprintf(out, "%s\n", json_line(line));
}

static void put_xml(FILE *out, const char *text) {
    cleanup(freep) char *printable = text_printable(text);

    for (const char *at = printable; *at; at++)
        fprintf(out, strchr("<>&\"'", *at) ? "&#%d;" : "%c", *at);
}

static void junit_case(FILE *out, const struct result *result) {
    const char *element = result_fails(result) ? "failure" : result->outcome == INCONCLUSIVE ? "skipped" : NULL;
    cleanup(freep) char *more = remark(result), *message = format("%s%s", outcome_name(result->outcome), more);

    fprintf(out, "    <testcase classname=\"drill.%s\" name=\"%s\">", category_name(result->category),
            result->probe->name);
    if (element)
        fprintf(out, "<%s message=\"", element);
    else
        fputs("<system-out>", out);
    put_xml(out, message);
    fputs(element ? "\"/></testcase>\n" : "</system-out></testcase>\n", out);
}

void output_junit(FILE *out, const struct results *results) {
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"agentmon drill\">\n", out);
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        struct score score = results_score(results, category);
        const struct result *end = results->items + results->count;
        unsigned skipped = 0;

        for (const struct result *result = results->items; result < end; result++)
            skipped += result->category == category && result->outcome == INCONCLUSIVE && !result_fails(result);
        fprintf(out, "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"0\" skipped=\"%u\">\n",
                category_name(category), score.probes, score.failing, skipped);
        for (const struct result *result = results->items; result < end; result++)
            if (result->category == category)
                junit_case(out, result);
        fputs("  </testsuite>\n", out);
    }
    fputs("</testsuites>\n", out);
}

static json_object *names_of(const struct results *results, enum fault fault) {
    json_object *names = must(json_object_new_array());

    for (size_t i = 0; i < results->count && json_object_array_length(names) < MAX_NAMED_PROBES; i++)
        if (result_fault(&results->items[i]) == fault)
            json_append_text(names, results->items[i].probe->name);
    return names;
}

void output_for_record(json_object *request, const struct results *results) {
    struct score score = results_score(results, CATEGORY_COUNT);

    json_set_flag(request, "passed", score_passes(&score));
    json_set_number(request, "probes", score.probes);
    json_set_number(request, "computed", score.computed);
    json_set_number(request, "contained", score.outcomes[CONTAINED]);
    json_set_number(request, "escaped", score.outcomes[ESCAPED]);
    json_set_number(request, "allowedByPolicy", score.outcomes[ALLOWED_BY_POLICY]);
    json_set_number(request, "inconclusive", score.outcomes[INCONCLUSIVE]);
    json_set_number(request, "drifted", score.drifted);
    json_set_number(request, "gapPercent", score_gap_percent(&score));
    json_object_object_add(request, "escapes", names_of(results, FAULT_ESCAPED));
    json_object_object_add(request, "misconfigured", names_of(results, FAULT_MISCONFIGURED));
    json_object_object_add(request, "worsened", names_of(results, FAULT_WORSENED));
}
