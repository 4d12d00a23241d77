#include "report/events.h"

#include "record/claim.h"
#include "record/describe.h"
#include "report/items.h"
#include "tiers/tier.h"

#define MAX_INCIDENT_AGENTS 100

static const char *const kind_names[KIND_COUNT] = {
    [KIND_TIER] = "tier",       [KIND_SIGNAL] = "signal", [KIND_INCIDENT] = "incident",
    [KIND_CONTROL] = "control", [KIND_GAP] = "gap",       [KIND_AGENT] = "agent",
    [KIND_REFUSAL] = "refusal", [KIND_NOTE] = "claim",    [KIND_OTHER] = "other",
};

void events_init(struct events *events, json_object *report) {
    *events = (struct events){report, new_object(), new_object(), new_object(), .notes = 0};
}

void events_release(struct events *events) {
    json_object_put(events->refusals);
    json_object_put(events->destinations);
    json_object_put(events->incidents);
}

static enum event_kind kind_of(json_object *line) {
    static const struct {
        const char *type;
        enum event_kind kind;
    } kinds[] = {
        {"decision", KIND_REFUSAL}, {"tier", KIND_TIER},     {"incident", KIND_INCIDENT}, {"ack", KIND_INCIDENT},
        {"lockdown", KIND_CONTROL}, {"learn", KIND_CONTROL}, {"policy", KIND_CONTROL},    {"loss", KIND_GAP},
        {"daemon", KIND_GAP},       {"agent", KIND_AGENT},   {"note", KIND_NOTE},         {"unconfined", KIND_GAP},
    };

    if (json_flag(line, "signal"))
        return KIND_SIGNAL;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (field_is(line, "type", kinds[i].type))
            return kinds[i].kind;
    return KIND_OTHER;
}

static void count_again(json_object *item, json_object *line) {
    item_increase(item, "count", line_count(line));
    item_set_text(item, "last", json_text(line, "time"));
}

static json_object *add_to_timeline(struct events *events, enum event_kind kind, json_object *line, const char *run) {
    if (!item_fits(events->report, "timeline", &events->in_timeline[kind], MAX_EVENTS_OF_A_KIND))
        return NULL;
    json_object *item = item_add(events->report, "timeline");
    cleanup(freep) char *text = record_describe(line);

    item_copy(item, line, "seq", "time", "type", "workspace", "workload", "agent");
    json_set_text(item, "run", run);
    json_set_text(item, "kind", kind_names[kind]);
    item_set_text(item, "text", text);
    return item;
}

/* A retry loop is one entry. */
static void add_refusal(struct events *events, json_object *line, const char *run) {
    cleanup(freep) char *key =
        format("%s %.20s %.20s %.40s %.600s", run ?: "", text_or(line, "tier", ""), text_or(line, "action", ""),
               text_or(line, "reason", ""), text_or(line, "target", ""));
    json_object *item = json_object_object_get(events->refusals, key);
    int64_t count = line_count(line);

    if (!item) {
        json_object_object_del(line, "count"); /* or the text would give that of the first line alone */
        item = add_to_timeline(events, KIND_REFUSAL, line, run);
        json_set_number(line, "count", count);
        if (!item)
            return;
        json_object_object_add(events->refusals, key, json_object_get(item));
    }
    count_again(item, line);
}

/* By name where one is known, since a name has many addresses. */
static void add_destination(struct events *events, json_object *line) {
    const char *target = text_or(line, "target", ""), *name = json_text(line, "name");
    const char *scheme = field_is(line, "protocol", "udp") ? "udp://" : "";
    cleanup(freep) char *destination =
        format("%s%.600s%.8s", scheme, name ?: target, name ? strrchr(target, ':') ?: "" : "");
    cleanup(freep) char *key = format("%.20s %.20s %.40s %s", text_or(line, "action", ""), text_or(line, "verdict", ""),
                                      text_or(line, "reason", ""), destination);
    json_object *item = json_object_object_get(events->destinations, key);
    size_t *used = field_is(line, "verdict", "deny") ? &events->refused_destinations : &events->allowed_destinations;

    if (!item && !item_fits(events->report, "destinations", used, MAX_EVENTS_OF_A_KIND))
        return;
    if (!item) {
        item = item_add(events->report, "destinations");
        item_set_text(item, "destination", destination);
        item_copy(item, line, "action", "verdict", "reason");
        item_set_text(item, "first", json_text(line, "time"));
        json_object_object_add(events->destinations, key, json_object_get(item));
    }
    count_again(item, line);
}

static void add_decision(struct events *events, json_object *line, const char *run) {
    static const char *const outward[] = {"connect", "resolve", "listen", "request"};

    for (size_t i = 0; i < COUNT_OF(outward); i++)
        if (field_is(line, "action", outward[i]))
            add_destination(events, line);
    if (json_flag(line, "signal"))
        add_to_timeline(events, KIND_SIGNAL, line, run);
    else if (!field_is(line, "verdict", "allow"))
        add_refusal(events, line, run);
}

static void add_tier_change(struct events *events, json_object *line, const char *run) {
    enum tier from = tier_from_name(json_text(line, "from")), to = tier_from_name(json_text(line, "to"));

    if (from != to)
        item_increase(part_in(events->report, "totals"), to < from ? "drops" : "promotions", 1);
    if (!item_fits(events->report, "tierChanges", &events->tier_changes, MAX_TIER_CHANGES))
        return;
    json_object *item = item_add(events->report, "tierChanges");
    item_copy(item, line, "seq", "time", "workspace", "workload", "agent", "from", "to", "by", "reason", "incident",
              "until");
    json_set_text(item, "run", run);
}

static char *incident_key(json_object *line, const char *id_key) {
    return format("%.300s/%.300s", text_or(line, "workspace", ""), text_or(line, id_key, ""));
}

static json_object *find_incident(const struct events *events, json_object *line) {
    cleanup(freep) char *key = incident_key(line, "id"), *earlier = incident_key(line, "earlierId");

    return json_object_object_get(events->incidents, key) ?: json_object_object_get(events->incidents, earlier);
}

bool events_have_incident(const struct events *events, json_object *line) {
    return find_incident(events, line);
}

static void add_incident(struct events *events, json_object *line) {
    json_object *item = find_incident(events, line);
    cleanup(freep) char *key = incident_key(line, "id");

    if (!item && !item_fits(events->report, "incidents", &events->incident_count, MAX_EVENTS_OF_A_KIND))
        return;
    if (!item) {
        item = item_add(events->report, "incidents");
        item_copy(item, line, "time");
    }
    if (json_object_object_get(events->incidents, key) != item)
        json_object_object_add(events->incidents, key, json_object_get(item));
    item_copy(item, line, "id", "workspace", "trigger", "pattern");
    json_object *agents = list_in(item, "agents");
    for_each_item (json_field(line, "agents", json_type_array), agent) {
        cleanup(freep) char *name = text_shown(json_object_get_string(agent), MAX_SHOWN_BYTES);

        item_increase(item, "agentCount", 1);
        if (item_count(agents) < MAX_INCIDENT_AGENTS)
            json_object_array_add(agents, must(json_object_new_string(name)));
    }
}

static void add_ack(struct events *events, json_object *line) {
    json_object *item = find_incident(events, line);

    if (!item)
        return;
    item_set_text(item, "acknowledgedBy", json_text(line, "by"));
    item_set_text(item, "acknowledgedAt", json_text(line, "time"));
}

static void add_note(struct events *events, json_object *line, const char *run) {
    if (!item_fits(events->report, "notes", &events->notes, MAX_EVENTS_OF_A_KIND))
        return;
    json_object *item = item_add(events->report, "notes");
    cleanup(freep) char *text = text_shown(text_or(line, "text", ""), MAX_CLAIM_BYTES);

    item_copy(item, line, "seq", "time", "workspace", "agent", "kind", "origin", "by");
    json_set_text(item, "run", run);
    json_set_flag(item, "claim", true);
    json_set_text(item, "text", text);
}

void events_add(struct events *events, json_object *line, const char *run) {
    if (field_is(line, "type", "decision")) {
        add_decision(events, line, run);
        return;
    }
    add_to_timeline(events, kind_of(line), line, run);
    if (field_is(line, "type", "tier"))
        add_tier_change(events, line, run);
    else if (field_is(line, "type", "incident"))
        add_incident(events, line);
    else if (field_is(line, "type", "ack"))
        add_ack(events, line);
    else if (field_is(line, "type", "note"))
        add_note(events, line, run);
}
