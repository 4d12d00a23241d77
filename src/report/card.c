#include <sys/param.h>

#include "report/page.h"
#include "report/sections.h"

#define CARD_RULES 3
#define CARD_ESCAPES 3
#define CARD_CHANGES 3

/* The kernel's and the daemon's reasons go on to name a target, which an agent chose and which may be a tripwire. */
static void cell_cause(FILE *out, json_object *change, const char *key) {
    const char *reason = (json_text(change, key) ?: "");
    bool is_automatic = field_is(change, "by", "kernel") || field_is(change, "by", "daemon");
    cleanup(freep) char *cause = must(strndup(reason, strcspn(reason, is_automatic ? ":" : "")));

    html(out, "<bdi>%s</bdi>", cause);
}

static void write_last_changes(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Time", "time", cell_time}, {"Agent", "agent", cell_agent}, {"Change", "to", cell_change},
        {"Who", "by", cell_text},    {"Why", "reason", cell_cause},  {0},
    };
    json_object *changes = list_in(report, "tierChanges");
    size_t count = json_count(changes), shown = MIN(count, CARD_CHANGES);
    int64_t others = count - shown + json_number(part_in(report, "omitted"), "tierChanges");

    html(out, "<h2>Tier changes");
    if (others)
        html(out, " <span class=\"faint\">" NUMBER " more are not shown</span>", others);
    html(out, "</h2>");
    html_table(out, changes, count - shown, columns, "No tier changed.");
}

void report_write_card(FILE *out, json_object *report) {
    json_object *policies = list_in(report, "policies");
    int64_t others = json_count(policies) - 1 + json_number(part_in(report, "omitted"), "policies");

    write_heading(out, report, "card");
    write_tiles(out, report);
    write_findings(out, report);
    html(out, "<h2>What is allowed");
    if (others > 0)
        html(out, " <span class=\"faint\">by the latest policy; the full report has " NUMBER " more</span>", others);
    html(out, "</h2>");
    if (json_count(policies))
        write_rules(out, json_object_array_get_idx(policies, 0), CARD_RULES);
    html(out, "<h2>Last drill</h2>");
    write_drill(out, report, CARD_ESCAPES);
    write_last_changes(out, report);
    html(out, "<h2>The record's check</h2>");
    write_chain(out, report);
    html(out,
         "<h2>What is not stopped</h2><p>Kernel exploits and side channels. What an allowed interpreter computes. Data "
         "sent to an allowed destination, wildcard zone or proxy, and domain fronting. Reading from files that were "
         "open at a demotion, and programs that were running. Work handed to something outside, such as a cron file or "
         "a shared volume.</p>"
         "<footer>Made ");
    html_time(out, json_text(report, "generated"));
    html(out, " UTC by agentmon %s, from one host's record.</footer>\n", json_text(report, "agentmon"));
    html_end(out);
}
