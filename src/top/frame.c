#include "top/frame.h"

#include <inttypes.h>

#include "base/memory.h"
#include "top/listing.h"
#include "top/warnings.h"
#include "top/width.h"

#define MAX_WARNINGS 4
#define ROOM_FOR_ALL_KEYS 118

static char *host_summary(json_object *node, const char *counts) {
    cleanup(freep) char *name = field_text(node, "node");
    cleanup(freep) char *version = field_text(node, "version");
    int64_t ring_size = json_number(node, "ringSize");

    return format("agentmon %s on %s: %s, ring %.0f%% full", version, name, counts,
                  ring_size > 0 ? 100.0 * json_number(node, "ringUsed") / ring_size : 0);
}

static char *cluster_summary(json_object *cluster, const char *counts) {
    cleanup(freep) char *name = field_text(cluster, "cluster");
    json_object *unready = json_list(cluster, "unready");
    int64_t daemons = json_number(cluster, "daemons");

    if (!unready)
        return format("agentmon in %s: %s", name, counts);
    return format("agentmon in %s: %s, %" PRId64 " of %" PRId64 " nodes ready", name, counts,
                  daemons - (int64_t)json_object_array_length(unready), daemons);
}

char *node_summary(json_object *node) {
    int64_t agents = json_number(node, "agents"), alerts = json_number(node, "alerts");
    cleanup(freep) char *counts = format("%" PRId64 " agent%s, %" PRId64 " open alert%s", agents,
                                         agents == 1 ? "" : "s", alerts, alerts == 1 ? "" : "s");

    return json_text(node, "cluster") ? cluster_summary(node, counts) : host_summary(node, counts);
}

/* Nodes report their counters only now and then, so a cluster has no rate a second. */
static void add_rates(struct screen *header, const struct model *model) {
    const struct roster *roster = &model->roster;
    enum role role = roster->unrecorded || model->skipped ? ROLE_NOTICE : ROLE_PLAIN;

    if (json_text(model->node, "cluster"))
        screen_add(header, role, "refused %" PRId64 "/min  skipped by top %" PRId64, roster->refused_last_minute,
                   model->skipped);
    else
        screen_add(header, role, "allowed %.0f/s  refused %.0f/s  unrecorded %" PRId64 "  skipped by top %" PRId64,
                   roster->allowed_rate, roster->refused_rate, roster->unrecorded, model->skipped);
}

static void add_warnings(struct screen *header, json_object *node) {
    scoped_json *warnings = node_warnings(node);
    size_t count = json_object_array_length(warnings), shown = count > MAX_WARNINGS ? MAX_WARNINGS - 1 : count;

    for (size_t i = 0; i < shown; i++)
        screen_add(header, ROLE_BANNER, "%s", json_object_get_string(json_object_array_get_idx(warnings, i)));
    if (shown < count)
        screen_add(header, ROLE_BANNER, "and %zu more: see `agentmon status`", count - shown);
}

void frame_header(struct screen *header, const struct model *model) {
    cleanup(freep) char *title = model->node ? node_summary(model->node) : NULL;

    if (model->trouble)
        screen_add_wrapped(header, ROLE_BANNER, "NOT LIVE: ", model->trouble);
    screen_add(header, model->trouble ? ROLE_QUIET : ROLE_HEADING, "%s", title ?: "Waiting for an answer");
    add_warnings(header, model->node);
    if (model->node && !model->trouble)
        add_rates(header, model);
    if (model->feed_problem && !model->trouble)
        screen_add_wrapped(header, ROLE_NOTICE, "FEED INCOMPLETE: ", model->feed_problem);
}

/* Shows the end of what is typed, since that is where the typing happens. */
static void add_input(struct screen *footer, const char *label, const char *input) {
    cleanup(freep) char *inert = text_printable(input);
    int excess = width_of(label) + width_of(inert) + 1 - footer->width;

    screen_add(footer, ROLE_HEADING, "%s%s_", label, inert + (excess > 0 ? width_prefix(inert, excess + 1) : 0));
}

static void add_question(struct screen *footer, const struct view *view) {
    const char *name = json_text(view->request, "name");
    cleanup(freep) char *question = field_is(view->request, "command", "promote")
                                        ? format("Promote %s to its granted tier? Enter: yes, Esc: no", name)
                                        : format("Demote %s by one tier? Enter: yes, Esc: no", name);

    screen_add_wrapped(footer, ROLE_FOCUS, "", question);
    add_input(footer, field_is(view->request, "command", "promote") ? "Reason: " : "Reason (optional): ", view->reason);
}

static void add_confirmation(struct screen *footer, json_object *request) {
    if (field_is(request, "command", "ack")) {
        screen_add(footer, ROLE_FOCUS, "Acknowledge alert %s? y: yes, any other key: no", json_text(request, "id"));
        return;
    }
    cleanup(freep) char *question =
        format("Lock down %s? All its agents drop to practice.", json_text(request, "workspace"));
    screen_add_wrapped(footer, ROLE_BANNER, "", question);
    screen_add_wrapped(footer, ROLE_BANNER, "", "y: yes, f: yes and freeze them, any other key: no");
}

void frame_footer(struct screen *footer, const struct view *view, const struct model *model) {
    if (model->answer)
        screen_add_wrapped(footer, model->answer_is_error ? ROLE_ALARM : ROLE_GOOD, "", model->answer);
    switch (view->mode) {
    case MODE_BROWSE:
        screen_add(footer, ROLE_QUIET, "? help  q quit  Enter open  / filter  a ack  d demote  p promote  L lockdown%s",
                   footer->width < ROOM_FOR_ALL_KEYS ? "" : "  Tab pane  Space pause  s sort  v allowed");
        break;
    case MODE_FILTER:
        add_input(footer, "Filter: ", view->filter);
        break;
    case MODE_REASON:
        add_question(footer, view);
        break;
    case MODE_CONFIRM:
        add_confirmation(footer, view->request);
        break;
    case MODE_HELD:
        screen_add(footer, ROLE_FOCUS, "y approve and send it  n deny  Esc back  Up, Down scroll");
        break;
    case MODE_DETAIL:
    case MODE_HELP:
        screen_add(footer, ROLE_QUIET, "Esc back  Up, Down scroll");
        break;
    }
}
