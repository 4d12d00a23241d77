#include "metrics/page.h"

#include <inttypes.h>
#include <utlist.h>

#include "record/names.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct family {
    FILE *out;
    const char *name;
};

static struct family begin(FILE *out, const char *name, const char *help) {
    const char *last_word = strrchr(name, '_');

    fprintf(out, "# HELP agentmon_%s %s\n# TYPE agentmon_%s %s\n", name, help, name,
            last_word && text_equal(last_word, "_total") ? "counter" : "gauge");
    return (struct family){out, name};
}

static void put_escaped(FILE *out, const char *text) {
    for (; *text; text++)
        if (strchr("\\\"\n", *text))
            fprintf(out, "\\%c", *text == '\n' ? 'n' : *text);
        else
            putc(*text, out);
}

/* In `labels`, names and values take turns. */
static void put(struct family family, const char *const *labels, uint64_t value) {
    fprintf(family.out, "agentmon_%s", family.name);
    for (size_t i = 0; labels && labels[i]; i += 2) {
        fprintf(family.out, "%c%s=\"", i ? ',' : '{', labels[i]);
        put_escaped(family.out, labels[i + 1]);
        putc('"', family.out);
    }
    fprintf(family.out, "%s %" PRIu64 "\n", labels ? "}" : "", value);
}

void page_write_process(FILE *out, bool ready) {
    put(begin(out, "build_info", "The daemon's version."), LABELS("version", AGENTMON_VERSION), 1);
    put(begin(out, "ready", "Whether /readyz says that the node is ready."), NULL, ready);
}

/* Returns whether all workspaces are locked down. */
static bool count_gauges(struct tally *tally, const struct metrics_sample *sample) {
    json_object *lockdowns = json_list(sample->summary, "lockdowns");
    const struct incident *incident;
    const struct agent *agent;
    bool locks_all = false;

    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        row->now = (struct workspace_gauges){0};
    DL_FOREACH (sample->tiers->agents, agent)
        tally_of(tally, agent->workspace, sample->now)->now.agents[agent->tier] += !agent->waiting;
    for (const struct hold *hold = sample->tiers->holds; hold; hold = hold->hh.next)
        if (hold->tier != TIER_NONE)
            tally_of(tally, hold->workspace, sample->now)->now.holds++;
    DL_FOREACH (sample->tiers->incidents, incident)
        if (!incident->acknowledged)
            tally_of(tally, incident->workspace, sample->now)->now.open_incidents++;
    for_each_element (lockdowns, element) {
        const char *workspace = json_text(element, "workspace");

        if (text_equal(workspace, "*"))
            locks_all = true;
        else
            tally_of(tally, workspace, sample->now)->now.lockdowns++;
    }
    return locks_all;
}

static void write_gauges(FILE *out, const struct tally *tally, bool locks_all) {
    struct family family = begin(out, "agents", "Running agents, by the tier in force.");
    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        for (enum tier tier = 0; tier < TIER_COUNT; tier++)
            put(family, LABELS("workspace", row->name, "tier", tier_name(tier)), row->now.agents[tier]);

    family = begin(out, "holds", "Workloads that start below their granted tier until a person promotes them.");
    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        put(family, LABELS("workspace", row->name), row->now.holds);

    family = begin(out, "open_incidents", "Incidents that nobody has acknowledged.");
    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        put(family, LABELS("workspace", row->name), row->now.open_incidents);

    family = begin(out, "lockdowns", "Lockdowns in force. The workspace * stands for the lockdown of all.");
    put(family, LABELS("workspace", "*"), locks_all);
    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        put(family, LABELS("workspace", row->name), row->now.lockdowns);
}

static void write_counters(FILE *out, const struct tally *tally) {
    struct family family = begin(out, "decisions_total", "Recorded decisions, repeats included.");
    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        for (enum action action = ACTION_CONNECT; action < COUNT_OF(row->decisions); action++) {
            const char *name = action_name(action);

            if (action == ACTION_MAP) /* tallied as ACTION_EXEC */
                continue;
            for (int allowed = 0; allowed <= 1; allowed++)
                put(family,
                    LABELS("workspace", row->name, "action", name, "verdict",
                           verdict_name(allowed ? VERDICT_ALLOW : VERDICT_DENY)),
                    row->decisions[action][allowed]);
        }

    family = begin(out, "drops_total", "Times that an agent's tier fell, by the tier it reached.");
    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        for (enum tier tier = 0; tier < TIER_LIVE; tier++)
            put(family, LABELS("workspace", row->name, "to", tier_name(tier)), row->drops[tier]);

    family = begin(out, "unrecorded_total", "Refusals that found no room in the ring.");
    for (struct workspace_tally *row = tally->workspaces; row; row = row->hh.next)
        put(family, LABELS("workspace", row->name), row->unrecorded);
}

static void write_sink_family(struct family family, json_object *sinks, const char *key) {
    for_each_element (sinks, sink)
        put(family, LABELS("sink", json_text(sink, "name"), "kind", json_text(sink, "kind")),
            json_text(sink, key) ? 1 : json_number(sink, key));
}

static void write_node(FILE *out, const struct metrics_sample *sample) {
    json_object *summary = sample->summary, *sinks = json_list(summary, "sinks");

    write_sink_family(begin(out, "sink_waiting", "Notifications that a sink has not taken yet."), sinks, "waiting");
    write_sink_family(begin(out, "sink_failing", "Whether the last delivery to a sink failed."), sinks, "error");
    write_sink_family(begin(out, "sink_failing_seconds", "For how long a sink has been failing."), sinks,
                      "failingSeconds");
    put(begin(out, "ring_used_bytes", "Events that wait to be recorded."), NULL, json_number(summary, "ringUsed"));
    put(begin(out, "ring_size_bytes", "The room for events that wait."), NULL, json_number(summary, "ringSize"));
    put(begin(out, "record_failing", "Whether the record or the state cannot be written."), NULL,
        !!json_text(summary, "recordError"));
    put(begin(out, "record_disk_full", "Whether the record's disk is full."), NULL, json_flag(summary, "diskFull"));
    put(begin(out, "record_reserve_bytes", "What is left of the space that the record has set aside."), NULL,
        json_number(summary, "reserveBytes"));
    put(begin(out, "config_refused", "Whether the last reload was refused."), NULL,
        !!json_text(summary, "configError"));

    struct family reloads = begin(out, "config_reloads_total", "Reloads of the config.");
    put(reloads, LABELS("result", "applied"), sample->reloads);
    put(reloads, LABELS("result", "refused"), sample->refused_reloads);
}

void page_write_sample(FILE *out, struct tally *tally, const struct metrics_sample *sample) {
    bool locks_all = count_gauges(tally, sample);

    tally_expire(tally, sample->now);
    write_gauges(out, tally, locks_all);
    write_counters(out, tally);
    write_node(out, sample);
}
