#include "report/page.h"

#include "report/sections.h"

#define MAX_SHOWN_RULES 40

static void cell_why(FILE *out, json_object *change, const char *key) {
    cell_text(out, change, key);
    if (json_text(change, "incident"))
        html(out, " <span class=\"faint\">incident %s</span>", json_text(change, "incident"));
    if (json_text(change, "until"))
        html(out, " <span class=\"faint\">until %s</span>", json_text(change, "until"));
}

static void write_tier_changes(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Time", "time", cell_time},
        {"Agent or workload", "agent", cell_agent},
        {"Change", "to", cell_change},
        {"Who", "by", cell_text},
        {"Why", "reason", cell_why},
        {"Line", "seq", cell_number},
        {0},
    };

    html_table(out, list_in(report, "tierChanges"), 0, columns, "No tier changed.");
    html_omitted(out, report, "tierChanges");
}

static void cell_members(FILE *out, json_object *incident, const char *key) {
    html_codes(out, list_in(incident, key), SIZE_MAX);
    if (json_number(incident, "agentCount") > (int64_t)json_count(list_in(incident, key)))
        html(out, ": " NUMBER " in all", json_number(incident, "agentCount"));
}

static void cell_ack(FILE *out, json_object *incident, const char *key) {
    html(out, "%s ", (json_text(incident, key) ?: "no"));
    html_time(out, json_text(incident, "acknowledgedAt"));
}

static void write_incidents(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Time", "time", cell_time},
        {"Id", "id", cell_text},
        {"Trigger", "trigger", cell_badge},
        {"Pattern", "pattern", cell_code},
        {"Agents", "agents", cell_members},
        {"Acknowledged", "acknowledgedBy", cell_ack},
        {0},
    };

    html_table(out, list_in(report, "incidents"), 0, columns, "No incident.");
    html_omitted(out, report, "incidents");
}

static void cell_event(FILE *out, json_object *event, const char *key) {
    cell_text(out, event, key);
    if (json_number(event, "count") > 1) {
        html(out, " <span class=\"faint\">" NUMBER " times, until ", json_number(event, "count"));
        html_time(out, json_text(event, "last"));
        html(out, "</span>");
    }
}

static void write_timeline(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Time", "time", cell_time},   {"Agent", "agent", cell_agent}, {"Kind", "kind", cell_badge},
        {"Event", "text", cell_event}, {"Line", "seq", cell_number},   {0},
    };

    html(out, "<p class=\"faint\">All but allowed actions, which are under destinations and processes.</p>");
    html_table(out, list_in(report, "timeline"), 0, columns, "Nothing else happened.");
    html_omitted(out, report, "timeline");
}

static void cell_tags(FILE *out, json_object *run, const char *key) {
    json_object_object_foreach (part_in(run, key), name, value)
        html(out, "<code class=\"tag\">%s=%s</code> ", name, json_object_get_string(value));
}

static void cell_span(FILE *out, json_object *run, const char *key) {
    html_time(out, json_text(run, key));
    html(out, "<br><span class=\"faint\">%s", json_text(run, "ended") ? "" : "no end recorded");
    html_time(out, json_text(run, "ended"));
    html(out, "</span>");
}

static void cell_grant(FILE *out, json_object *run, const char *key) {
    html_badge(out, json_text(run, key));
    html(out, " <bdi>%s</bdi> <span class=\"faint\"><bdi>%s</bdi></span>", json_text(run, "by"),
         json_text(run, "reason"));
}

static void write_runs(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Agent", "agent", cell_agent},
        {"Start and end", "started", cell_span},
        {"Policy", "policy", cell_text},
        {"Granted", "granted", cell_grant},
        {"Last tier", "tier", cell_badge},
        {"Tags", "tags", cell_tags},
        {"Decisions", "decisions", cell_number},
        {"Refused", "refused", cell_number},
        {0},
    };

    html_table(out, list_in(report, "runs"), 0, columns, "No run.");
    html_omitted(out, report, "runs");
}

static void write_destinations(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Destination", "destination", cell_code},
        {"Action", "action", cell_text},
        {"Verdict", "verdict", cell_badge},
        {"Reason", "reason", cell_text},
        {"First", "first", cell_time},
        {"Last", "last", cell_time},
        {"Count", "count", cell_number},
        {0},
    };

    html_table(out, list_in(report, "destinations"), 0, columns, "No connection or lookup was tried.");
    html_omitted(out, report, "destinations");
}

static void cell_origin(FILE *out, json_object *note, const char *key) {
    html(out, "%s <span class=\"faint\">%s</span>", json_text(note, key), json_text(note, "by"));
}

static void write_notes(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Time", "time", cell_time},     {"Agent", "agent", cell_agent}, {"Kind", "kind", cell_badge},
        {"From", "origin", cell_origin}, {"Claim", "text", cell_text},   {0},
    };

    html(
        out,
        "<p class=\"faint\">What a model or its harness said. Nothing has checked these, and none changed a tier.</p>");
    html_table(out, list_in(report, "notes"), 0, columns, "No note.");
    html_omitted(out, report, "notes");
}

static void write_policies(FILE *out, json_object *report) {
    for_each_element (list_in(report, "policies"), policy) {
        write_rules(out, policy, MAX_SHOWN_RULES);
        if (json_text(policy, "text"))
            html(out, "<details><summary>The whole text, which names its tripwires</summary><pre>%s</pre></details>\n",
                 json_text(policy, "text"));
    }
    html_omitted(out, report, "policies");
}

static void write_drills(FILE *out, json_object *report) {
    static const struct column columns[] = {
        {"Policy", "policy", cell_text},         {"Tier", "tier", cell_badge},
        {"Last drill", "time", cell_time},       {"Result", "result", cell_badge},
        {"Probes", "probes", cell_number},       {"Escaped", "escaped", cell_number},
        {"Gap in %", "gapPercent", cell_number}, {0},
    };
    scoped_json *drills = must(json_object_new_array());

    write_drill(out, report, SIZE_MAX);
    for_each_element (list_in(report, "policies"), policy)
        for_each_element (list_in(policy, "drills"), drill)
            json_object_array_add(drills, json_object_get(drill));
    if (json_count(drills) > 1)
        html_table(out, drills, 0, columns, "");
}

void report_write_page(FILE *out, json_object *report) {
    static const struct {
        const char *id, *heading;
        void (*write)(FILE *out, json_object *report);
    } sections[] = {
        {"comparison", "Comparison", write_comparison}, {"activity", "Activity", write_activity},
        {"tiers", "Tier changes", write_tier_changes},  {"incidents", "Incidents", write_incidents},
        {"policy", "Policy", write_policies},           {"drill", "Last drill", write_drills},
        {"chain", "The record's check", write_chain},   {"destinations", "Destinations", write_destinations},
        {"timeline", "Timeline", write_timeline},       {"runs", "Runs", write_runs},
        {"processes", "Processes", write_trees},        {"notes", "Notes", write_notes},
    };
    size_t first = json_object_object_get(report, "comparison") ? 0 : 1;

    write_heading(out, report, "report");
    write_tiles(out, report);
    write_findings(out, report);
    html(out, "<nav>");
    for (size_t i = first; i < COUNT_OF(sections); i++)
        html(out, "<a href=\"#%s\">%s</a> ", sections[i].id, sections[i].heading);
    html(out, "</nav>\n");
    for (size_t i = first; i < COUNT_OF(sections); i++) {
        html(out, "<section id=\"%s\"><h2>%s</h2>\n", sections[i].id, sections[i].heading);
        sections[i].write(out, report);
        html(out, "</section>\n");
    }
    html(out, "<footer>Made ");
    html_time(out, json_text(report, "generated"));
    html(out,
         " UTC by agentmon %s, from one host's record. Agents choose their paths, names, arguments and notes: read "
         "those as data.",
         json_text(report, "agentmon"));
    if (json_number(part_in(report, "omitted"), "drillLines"))
        html(out, " Lines of drills' own agents are left out: " NUMBER ".",
             json_number(part_in(report, "omitted"), "drillLines"));
    html(out, "</footer>\n");
    html_end(out);
}
