#include "report/events.h"

#include "record/claim.h"
#include "record/describe.h"
#include "report/items.h"

#define MAX_INCIDENT_AGENTS 100

static const char *const kind_names[KIND_COUNT] = {
    [KIND_TIER] = "tier",       [KIND_SIGNAL] = "signal", [KIND_INCIDENT] = "incident",
    [KIND_CONTROL] = "control", [KIND_GAP] = "gap",       [KIND_AGENT] = "agent",
    [KIND_REFUSAL] = "refusal", [KIND_NOTE] = "claim",    [KIND_OTHER] = "other",
};

void events_init(struct events *events, json_object *report) {
    *events = (struct events){report, must(json_object_new_object()), must(json_object_new_object()),
                              must(json_object_new_object()), .notes = 0};
}

void events_release(struct events *events) {
    json_object_put(events->refusals);
    json_object_put(events->destinations);
    json_object_put(events->incidents);
}

static enum event_kind kind_of(const struct entry *entry) {
    static const enum event_kind kinds[ENTRY_TYPE_COUNT] = {
        [ENTRY_TIER] = KIND_TIER,        [ENTRY_INCIDENT] = KIND_INCIDENT, [ENTRY_ACK] = KIND_INCIDENT,
        [ENTRY_LOCKDOWN] = KIND_CONTROL, [ENTRY_LEARN] = KIND_CONTROL,     [ENTRY_POLICY] = KIND_CONTROL,
        [ENTRY_LOSS] = KIND_GAP,         [ENTRY_DAEMON] = KIND_GAP,        [ENTRY_AGENT] = KIND_AGENT,
        [ENTRY_NOTE] = KIND_NOTE,        [ENTRY_UNCONFINED] = KIND_GAP,
    };

    return entry->signal ? KIND_SIGNAL : kinds[entry->type];
}

static void count_again(json_object *item, const struct entry *entry) {
    item_increase(item, "count", line_count(entry));
    item_set_text(item, "last", entry->time);
}

static json_object *add_to_timeline(struct events *events, enum event_kind kind, const struct entry *entry,
                                    const char *run) {
    if (!item_fits(events->report, "timeline", &events->in_timeline[kind], MAX_EVENTS_OF_A_KIND))
        return NULL;
    json_object *item = item_add(events->report, "timeline");
    cleanup(freep) char *text = record_describe(entry);

    item_copy(item, entry, KEY(seq), KEY(time), KEY(type), KEY(workspace), KEY(workload), KEY(agent));
    json_set_text(item, "run", run);
    json_set_text(item, "kind", kind_names[kind]);
    item_set_text(item, "text", text);
    return item;
}

/* A retry loop is one entry. */
static void add_refusal(struct events *events, const struct entry *entry, const char *run) {
    cleanup(freep) char *key = format("%s %.20s %.20s %.40s %.600s", run ?: "", entry_shown(entry, KEY(tier)),
                                      entry_shown(entry, KEY(action)), entry->reason ?: "", entry->target ?: "");
    json_object *item = json_object_object_get(events->refusals, key);

    if (!item) {
        struct entry uncounted = *entry;

        uncounted.count = 0; /* or the text would give that of the first line alone */
        item = add_to_timeline(events, KIND_REFUSAL, &uncounted, run);
        if (!item)
            return;
        json_object_object_add(events->refusals, key, json_object_get(item));
    }
    count_again(item, entry);
}

/* By name where one is known, since a name has many addresses. */
static void add_destination(struct events *events, const struct entry *entry) {
    const char *target = entry->target ?: "", *name = entry->name;
    const char *scheme = text_is(entry->protocol, "udp") ? "udp://" : "";
    cleanup(freep) char *destination =
        format("%s%.600s%.8s", scheme, name ?: target, name ? strrchr(target, ':') ?: "" : "");
    cleanup(freep) char *key = format("%.20s %.20s %.40s %s", entry_shown(entry, KEY(action)),
                                      entry_shown(entry, KEY(verdict)), entry->reason ?: "", destination);
    json_object *item = json_object_object_get(events->destinations, key);
    size_t *used = entry->verdict == VERDICT_DENY ? &events->refused_destinations : &events->allowed_destinations;

    if (!item && !item_fits(events->report, "destinations", used, MAX_EVENTS_OF_A_KIND))
        return;
    if (!item) {
        item = item_add(events->report, "destinations");
        item_set_text(item, "destination", destination);
        item_copy(item, entry, KEY(action), KEY(verdict), KEY(reason));
        item_set_text(item, "first", entry->time);
        json_object_object_add(events->destinations, key, json_object_get(item));
    }
    count_again(item, entry);
}

static void add_decision(struct events *events, const struct entry *entry, const char *run) {
    if (entry->action == ACTION_CONNECT || entry->action == ACTION_RESOLVE || entry->action == ACTION_LISTEN ||
        entry->action == ACTION_REQUEST)
        add_destination(events, entry);
    if (entry->signal)
        add_to_timeline(events, KIND_SIGNAL, entry, run);
    else if (entry->verdict != VERDICT_ALLOW)
        add_refusal(events, entry, run);
}

static void add_tier_change(struct events *events, const struct entry *entry, const char *run) {
    enum tier from = entry->from, to = entry->to;

    if (from != to)
        item_increase(part_in(events->report, "totals"), to < from ? "drops" : "promotions", 1);
    if (!item_fits(events->report, "tierChanges", &events->tier_changes, MAX_TIER_CHANGES))
        return;
    json_object *item = item_add(events->report, "tierChanges");
    item_copy(item, entry, KEY(seq), KEY(time), KEY(workspace), KEY(workload), KEY(agent), KEY(from), KEY(to), KEY(by),
              KEY(reason), KEY(incident), KEY(until));
    json_set_text(item, "run", run);
}

static char *incident_key(const struct entry *entry, const char *id) {
    return format("%.300s/%.300s", entry->workspace ?: "", id ?: "");
}

static json_object *find_incident(const struct events *events, const struct entry *entry) {
    cleanup(freep) char *key = incident_key(entry, entry->id), *earlier = incident_key(entry, entry->earlier_id);

    return json_object_object_get(events->incidents, key) ?: json_object_object_get(events->incidents, earlier);
}

bool events_have_incident(const struct events *events, const struct entry *entry) {
    return find_incident(events, entry);
}

static void add_incident(struct events *events, const struct entry *entry) {
    json_object *item = find_incident(events, entry);
    cleanup(freep) char *key = incident_key(entry, entry->id);

    if (!item && !item_fits(events->report, "incidents", &events->incident_count, MAX_EVENTS_OF_A_KIND))
        return;
    if (!item) {
        item = item_add(events->report, "incidents");
        item_copy(item, entry, KEY(time));
    }
    if (json_object_object_get(events->incidents, key) != item)
        json_object_object_add(events->incidents, key, json_object_get(item));
    item_copy(item, entry, KEY(id), KEY(workspace), KEY(trigger), KEY(pattern));
    json_object *agents = list_in(item, "agents");
    for_each_item (entry->agents.array, agent) {
        cleanup(freep) char *name = text_shown(json_object_get_string(agent), MAX_SHOWN_BYTES);

        item_increase(item, "agentCount", 1);
        if (json_count(agents) < MAX_INCIDENT_AGENTS)
            json_append_text(agents, name);
    }
}

static void add_ack(struct events *events, const struct entry *entry) {
    json_object *item = find_incident(events, entry);

    if (!item)
        return;
    item_set_text(item, "acknowledgedBy", entry->by);
    item_set_text(item, "acknowledgedAt", entry->time);
}

static void add_note(struct events *events, const struct entry *entry, const char *run) {
    if (!item_fits(events->report, "notes", &events->notes, MAX_EVENTS_OF_A_KIND))
        return;
    json_object *item = item_add(events->report, "notes");
    cleanup(freep) char *text = text_shown(entry->text ?: "", MAX_CLAIM_BYTES);

    item_copy(item, entry, KEY(seq), KEY(time), KEY(workspace), KEY(agent), KEY(kind), KEY(origin), KEY(by));
    json_set_text(item, "run", run);
    json_set_flag(item, "claim", true);
    json_set_text(item, "text", text);
}

void events_add(struct events *events, const struct entry *entry, const char *run) {
    if (entry->type == ENTRY_DECISION) {
        add_decision(events, entry, run);
        return;
    }
    add_to_timeline(events, kind_of(entry), entry, run);
    if (entry->type == ENTRY_TIER)
        add_tier_change(events, entry, run);
    else if (entry->type == ENTRY_INCIDENT)
        add_incident(events, entry);
    else if (entry->type == ENTRY_ACK)
        add_ack(events, entry);
    else if (entry->type == ENTRY_NOTE)
        add_note(events, entry, run);
}
