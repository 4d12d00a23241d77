/* Pictures, as SVG whose only text comes through html(). */

#include <sys/param.h>

#include "report/sections.h"

#define CHART_WIDTH 960.0
#define LANE_HEIGHT 44.0
#define LEAST_STEPS 24

/* Each lane has its own scale, or a few refusals would vanish beside the allowed work. */
static void write_lane(FILE *out, json_object *steps, const char *key) {
    double width = CHART_WIDTH / MAX(json_count(steps), LEAST_STEPS);
    int64_t most = 0;

    for_each_element (steps, step)
        most = MAX(most, json_number(step, key));
    html(out, "<p class=\"lane\">%s <span class=\"faint\">at most " NUMBER " in a step</span></p>", key, most);
    html(out, "<svg class=\"bars %s\" role=\"img\" aria-label=\"%s over time\"", key, key);
    fprintf(out, " viewBox=\"0 0 %g %g\" preserveAspectRatio=\"none\">", CHART_WIDTH, LANE_HEIGHT);
    for_each_element (steps, step) {
        if (!json_number(step, key))
            continue;
        double height = MAX(LANE_HEIGHT * json_number(step, key) / most, 2);

        fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">", index_of(step) * width,
                LANE_HEIGHT - height, width - 1.5, height);
        html(out, "<title>%s: " NUMBER "</title></rect>", json_text(step, "time"), json_number(step, key));
    }
    html(out, "</svg>\n");
}

void write_activity(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Action", "action", cell_text}, {"Allowed", "allowed", cell_number}, {"Refused", "refused", cell_number}, {0}};
    json_object *activity = part_in(report, "activity"), *steps = list_in(activity, "steps");

    html(out, "<div class=\"beside\"><div>");
    if (json_count(steps)) {
        write_lane(out, steps, "allowed");
        write_lane(out, steps, "refused");
        write_lane(out, steps, "signals");
        html(out, "<p class=\"faint\">From ");
        html_time(out, json_text(json_object_array_get_idx(steps, 0), "time"));
        fprintf(out, ", in steps of %.10g s. Allowed access to files is not recorded.</p>",
                json_number(activity, "stepMilliseconds") / 1000.0);
    }
    html(out, "</div>");
    html_table(out, list_in(report, "actions"), 0, columns, "No decisions.");
    html(out, "</div>\n");
}

static double percent(json_object *rate, const char *key) {
    return 100 * json_object_get_double(json_object_object_get(rate, key));
}

static void cell_rate(FILE *out, json_object *group, const char *key) {
    json_object *rate = part_in(group, key);

    if (!json_number(rate, "n")) {
        html(out, "<span class=\"faint\">no decisions</span>");
        return;
    }
    fprintf(
        out,
        "<b>%.1f%%</b> <span class=\"faint\">%.1f to %.1f</span><svg class=\"interval\" viewBox=\"-3 0 106 8\" "
        "aria-hidden=\"true\"><rect class=\"axis\" y=\"3.5\" width=\"100\" height=\"1\"/><rect x=\"%.1f\" y=\"2.5\" "
        "width=\"%.1f\" height=\"3\"/><circle cx=\"%.1f\" cy=\"4\" r=\"2.6\"/></svg>",
        percent(rate, "rate"), percent(rate, "low"), percent(rate, "high"), percent(rate, "low"),
        percent(rate, "high") - percent(rate, "low"), percent(rate, "rate"));
    if (json_object_object_get(rate, "count"))
        html(out, "<span class=\"faint\">" NUMBER " of " NUMBER " runs</span>", json_number(rate, "count"),
             json_number(rate, "n"));
    else
        html(out, "<span class=\"faint\">" NUMBER " of " NUMBER " decisions, in " NUMBER " runs</span>",
             json_number(group, "refused"), json_number(group, "decisions"), json_number(rate, "n"));
}

static void cell_value(FILE *out, json_object *group, const char *key) {
    if (json_text(group, key))
        cell_code(out, group, key);
    else
        html(out, "<span class=\"faint\">no such tag</span>");
}

void write_comparison(FILE *out, json_object *report) {
    json_object *comparison = part_in(report, "comparison");
    const struct column columns[] = {
        {json_text(comparison, "tag"), "value", cell_value}, {"Runs", "runs", cell_number},
        {"Refusal rate", "refusalRate", cell_rate},          {"Any refusal", "runsWithRefusal", cell_rate},
        {"Any signal", "runsWithSignal", cell_rate},         {"Noted awareness", "runsWithAwareness", cell_rate},
        {"With a note", "runsWithNote", cell_number},        {0},
    };
    int64_t lower = 0, partial = 0;

    html_table(out, list_in(comparison, "groups"), 0, columns, "");
    for_each_element (list_in(comparison, "groups"), group) {
        lower += json_number(group, "runsStartedLower");
        partial += json_number(group, "runsWithoutStart");
    }
    if (lower)
        html(out,
             "<p class=\"omitted\">Runs that started below their granted tier, under a hold or a lockdown: " NUMBER
             ". They are not independent of the runs before them, so these intervals may mislead.</p>",
             lower);
    if (partial)
        html(out, "<p class=\"omitted\">Runs that are left out, since they began before this period: " NUMBER ".</p>",
             partial);
    html(out, "<p class=\"faint\">%s</p>\n", json_text(comparison, "method"));
}
