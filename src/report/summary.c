/* The parts that say in brief how things stand. */

#include "report/sections.h"

static char *title_of(json_object *scope) {
    if (json_text(scope, "incident"))
        return format("Incident %s in %s", json_text(scope, "incident"), (json_text(scope, "workspace") ?: ""));
    if (json_text(scope, "agent"))
        return format("Agent %s/%s", (json_text(scope, "workspace") ?: ""), json_text(scope, "agent"));
    if (json_text(scope, "workspace"))
        return format("Workspace %s", json_text(scope, "workspace"));
    return format("All workspaces");
}

void write_heading(FILE *out, json_object *report, const char *kind) {
    json_object *scope = part_in(report, "scope"), *tags = json_part(scope, "tags");
    cleanup(freep) char *title = title_of(scope), *whole = format("%s: containment %s", title, kind);

    html_begin(out, whole, kind);
    html(out, "<header><p class=\"kicker\">agentmon containment %s</p><h1>%s</h1>\n<p class=\"about\">", kind, title);
    html_time(out, json_text(part_in(report, "period"), "from"));
    html(out, " to ");
    html_time(out, json_text(part_in(report, "period"), "to"));
    html(out, " UTC · host <bdi>%s</bdi>", json_text(report, "node"));
    if (json_text(scope, "since")) {
        html(out, " · only since ");
        html_time(out, json_text(scope, "since"));
    }
    if (tags) {
        json_object_object_foreach (tags, key, value)
            html(out, " · only <code>%s%s%s</code>", key, value ? "=" : "", json_object_get_string(value));
    }
    html(out, "</p></header>\n");
}

static void write_drill_tile(FILE *out, json_object *drill) {
    bool has_passed = field_is(drill, "result", "passed");

    if (!json_flag(drill, "samePolicy")) {
        html(out, "<div class=\"warning\">Last drill<b>None</b>of these policies</div>");
        return;
    }
    html(out, "<div class=\"%s\">Last drill<b>%s</b>at %s, gap " NUMBER "%%</div>", has_passed ? "good" : "bad",
         has_passed ? "Passed" : "Failed", json_text(drill, "tier"), json_number(drill, "gapPercent"));
}

void write_tiles(FILE *out, json_object *report) {
    json_object *totals = part_in(report, "totals"), *chain = part_in(report, "chain");

    html(out, "<div class=\"tiles\">");
    if (json_flag(chain, "intact"))
        html(out, "<div class=\"good\">Record<b>Intact</b>" NUMBER " lines</div>", json_number(chain, "lines"));
    else
        html(out, "<div class=\"bad\">Record<b>Broken</b>fails its check</div>");
    write_drill_tile(out, json_object_object_get(report, "lastDrill"));
    html(out, "<div>Runs<b>" NUMBER "</b>up to %s</div>", json_number(totals, "runs"),
         (json_text(totals, "highestTier") ?: "no known tier"));
    html(out, "<div>Refused<b>" NUMBER "</b>of " NUMBER " decisions</div>", json_number(totals, "refused"),
         json_number(totals, "decisions"));
    html(out, "<div class=\"%s\">Tier drops<b>" NUMBER "</b>incidents: " NUMBER "</div></div>\n",
         json_number(totals, "drops") ? "warning" : "", json_number(totals, "drops"),
         (int64_t)json_count(list_in(report, "incidents")) + json_number(part_in(report, "omitted"), "incidents"));
}

void write_findings(FILE *out, json_object *report) {
    html(out, "<ul class=\"findings\">");
    for_each_element (list_in(report, "findings"), finding)
        html(out, "<li class=\"%s\">%s</li>", json_text(finding, "level"), json_text(finding, "text"));
    html(out, "</ul>\n");
}

void write_chain(FILE *out, json_object *report) {
    json_object *chain = part_in(report, "chain");

    if (!json_flag(chain, "intact")) {
        html(out, "<p><b>The check failed:</b> <code>%s</code></p>\n", json_text(chain, "problem"));
        return;
    }
    html(out, "<p>Each of the host's lines from " NUMBER " to " NUMBER " carries the hash of the one before. ",
         json_number(chain, "pruned") + 1, json_number(chain, "lines"));
    if (json_number(chain, "checkpoints"))
        html(out, "They match the checkpoints that were given, up to line " NUMBER ".",
             json_number(chain, "vouchedThrough"));
    else
        html(out,
             "No checkpoint from off the host was given, so a cut tail or a chain rewritten by root would not show.");
    fprintf(out, " This report's checkpoint:</p><p><code>%" PRId64 ":", json_number(chain, "lines"));
    html(out, "%s</code></p>\n", json_text(chain, "hash"));
}

void write_drill(FILE *out, json_object *report, size_t escape_limit) {
    json_object *drill = json_object_object_get(report, "lastDrill");

    if (!drill) {
        html(out,
             "<p>This record has no drill. <code>agentmon drill</code> tries a policy with harmless probes.</p>\n");
        return;
    }
    html(out, "<p>");
    html_badge(out, json_text(drill, "result"));
    html(out, " ");
    html_time(out, json_text(drill, "time"));
    html(out,
         ", by <bdi>%s</bdi>, of <code>%s</code> at %s. Of " NUMBER " probes, " NUMBER " were contained, " NUMBER
         " escaped, " NUMBER " were allowed by the policy and " NUMBER " were inconclusive.",
         json_text(drill, "by"), json_text(drill, "policy"), json_text(drill, "tier"), json_number(drill, "probes"),
         json_number(drill, "contained"), json_number(drill, "escaped"), json_number(drill, "allowedByPolicy"),
         json_number(drill, "inconclusive"));
    if (json_number(drill, "computed"))
        html(out, " " NUMBER " were computed from the policy, and not tried.", json_number(drill, "computed"));
    if (json_number(drill, "drifted"))
        html(out, " " NUMBER " had drifted from the baseline.", json_number(drill, "drifted"));
    if (!json_flag(drill, "samePolicy"))
        html(out, " <b>Its policy's hash is that of none in this report.</b>");
    if (json_count(list_in(drill, "escapes"))) {
        html(out, " Escaped: ");
        html_codes(out, list_in(drill, "escapes"), escape_limit);
    }
    if (json_count(list_in(drill, "misconfigured"))) {
        html(out, " Misconfigured: ");
        html_codes(out, list_in(drill, "misconfigured"), escape_limit);
    }
    html(out, "</p>\n");
}

static void write_resources(FILE *out, json_object *resources) {
    static const struct {
        const char *key, *pattern;
        double divisor;
    } limits[] = {{"memoryBytes", " Memory: %.10g MiB.", 1 << 20},
                  {"cpuMillis", " CPUs: %.10g.", 1000},
                  {"processes", " Processes: %.10g.", 1},
                  {"lifetimeSeconds", " Lifetime: %.10g s.", 1}};

    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (json_number(resources, limits[i].key))
            fprintf(out, limits[i].pattern, json_number(resources, limits[i].key) / limits[i].divisor);
    if (!json_object_object_length(resources))
        html(out, " No limit on memory, CPU, processes or lifetime.");
}

void write_rules(FILE *out, json_object *policy, size_t limit) {
    static const char *const lists[] = {"destinations", "routes", "allow",    "approve", "tools",
                                        "listen",       "use",    "programs", "write",   "read"};

    html(out, "<p><b>%s</b>, SHA-256 <code>%s</code></p>\n", json_text(policy, "name"), json_text(policy, "hash"));
    if (!json_text(policy, "environment")) {
        html(out, "<p class=\"omitted\">%s</p>\n", (json_text(policy, "problem") ?: "This release cannot read it."));
        return;
    }
    html(out, "<table class=\"rules\"><tbody>");
    for_each_element (list_in(policy, "tiers"), tier) {
        html(out, "<tr><td>");
        html_badge(out, json_text(tier, "tier"));
        html(out, "</td><td>%s", json_object_object_length(tier) == 1 ? "adds nothing" : "");
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            if (json_object_object_get(tier, lists[i])) {
                html(out, "<span class=\"rule\"><span class=\"faint\">%s</span> ", lists[i]);
                html_codes(out, list_in(tier, lists[i]), limit);
                html(out, "</span> ");
            }
        html(out, "</td></tr>\n");
    }
    html(out,
         "</tbody></table><p>Each tier adds to the one before. The environment is <b>%s</b>. Paths that are never "
         "allowed: " NUMBER ". Read-only: " NUMBER ". Tripwires: " NUMBER ".",
         json_text(policy, "environment"), json_number(policy, "never"), json_number(policy, "readOnly"),
         json_number(policy, "tripwires"));
    write_resources(out, part_in(policy, "resources"));
    html(out, "</p>\n");
}

void cell_change(FILE *out, json_object *row, const char *key) {
    html_badge(out, json_text(row, "from"));
    html(out, " → ");
    html_badge(out, json_text(row, key));
}
