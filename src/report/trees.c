#include "report/sections.h"

#define MAX_DEPTH 16 /* deeper ones are drawn at this depth */
#define OPEN_TREES 3

static int64_t parent_of(json_object *process) {
    return json_field(process, "parent", json_type_int) ? json_number(process, "parent") : -1;
}

static void write_process(FILE *out, json_object *process) {
    bool is_allowed = field_is(process, "verdict", "allow");

    html(out, "<li class=\"%s\">", json_text(process, "relation"));
    if (!is_allowed)
        html_badge(out, json_text(process, "verdict"));
    html(out, " <code>%s</code> <span class=\"faint\"><bdi>%s</bdi>", json_text(process, "command"),
         json_text(process, "program"));
    fprintf(out, " · pid %" PRId64, json_number(process, "pid"));
    if (field_is(process, "relation", "exec"))
        html(out, ", the same process");
    if (field_is(process, "relation", "inferred"))
        html(out, ", parent inferred");
    if (!is_allowed)
        html(out, " · %s", json_text(process, "reason"));
    if (json_number(process, "count") > 1)
        html(out, " · " NUMBER " times", json_number(process, "count"));
    html(out, "</span></li>\n");
}

/* A parent always comes before its children. */
static void write_children(FILE *out, json_object *processes, int64_t parent, unsigned depth) {
    bool has_begun = false;

    for (size_t i = parent + 1; i < json_count(processes); i++) {
        json_object *process = json_object_array_get_idx(processes, i);

        if (parent_of(process) != parent)
            continue;
        if (depth < MAX_DEPTH && !take_value(has_begun, true))
            fputs(depth ? "<li><ul>" : "<ul class=\"tree\">", out);
        write_process(out, process);
        write_children(out, processes, i, depth + 1);
    }
    if (has_begun)
        fputs(depth ? "</ul></li>" : "</ul>", out);
}

void write_trees(FILE *out, json_object *report) {
    size_t opened = 0;
    bool has_any = false;

    for_each_element (list_in(report, "runs"), run) {
        json_object *processes = list_in(run, "processes");

        if (!json_count(processes))
            continue;
        bool is_open =
            (json_number(run, "signals") || json_count(list_in(report, "runs")) <= OPEN_TREES) && opened++ < OPEN_TREES;
        html(out, "<details %s><summary>", is_open ? "open" : "");
        cell_agent(out, run, "agent");
        html(out, " <span class=\"faint\">run %s · program starts: " NUMBER "</span></summary>", json_text(run, "run"),
             (int64_t)json_count(processes));
        write_children(out, processes, -1, 0);
        html(out, "</details>\n");
        has_any = true;
    }
    if (!has_any)
        html(out, "<p class=\"faint\">No program was started.</p>\n");
    html_omitted(out, report, "processes");
}
