#include "report/report.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/protocol.h"
#include "record/reader.h"
#include "record/verify.h"
#include "report/activity.h"
#include "report/comparison.h"
#include "report/events.h"
#include "report/findings.h"
#include "report/items.h"
#include "report/policies.h"
#include "report/processes.h"

struct gathering {
    const struct scope *scope;
    json_object *report;
    json_object *homes; /* a set: the runs' WORKSPACE and WORKSPACE/WORKLOAD */
    char earliest[TIME_TEXT_SIZE];
    struct runs runs;
    struct events events;
    struct activity activity;
    struct policies policies;
    size_t processes;
};

static void gathering_release(struct gathering *gathering) {
    json_object_put(gathering->report);
    json_object_put(gathering->homes);
    runs_release(&gathering->runs);
    events_release(&gathering->events);
    policies_release(&gathering->policies);
}

static char *home_of(const struct entry *entry) {
    return format("%.300s/%.300s", entry->workspace ?: "", entry->workload ?: "");
}

static bool is_incident_of_scope(const struct gathering *gathering, const struct entry *entry) {
    if (gathering->scope->incident)
        return json_flag(gathering->scope->incident_ids, entry->id ?: "") &&
               text_is(entry->workspace, gathering->scope->workspace);
    for_each_item (entry->agents.array, agent) {
        if (runs_have_name(&gathering->runs, entry->workspace ?: "", json_object_get_string(agent)))
            return true;
    }
    return events_have_incident(&gathering->events, entry);
}

/* For a line that names no agent. */
static bool concerns_scope(const struct gathering *gathering, const struct entry *entry) {
    const char *workspace = entry->workspace;
    cleanup(freep) char *home = home_of(entry);

    if (entry->type == ENTRY_CHECKPOINT || entry->type == ENTRY_PRUNE)
        return false;
    if (entry->type == ENTRY_DAEMON)
        return gathering->runs.open && (text_is(entry->event, "outage") || text_is(entry->event, "repair"));
    if (scope_covers(gathering->scope, workspace))
        return true;
    if (entry->type == ENTRY_INCIDENT || entry->type == ENTRY_ACK)
        return is_incident_of_scope(gathering, entry);
    if (entry->workload)
        return json_flag(gathering->homes, home);
    if (!workspace || text_equal(workspace, "*"))
        return gathering->runs.open && entry->type != ENTRY_POLICY;
    return json_flag(gathering->homes, workspace);
}

static void count_line(struct gathering *gathering, const struct entry *entry, struct run *run) {
    json_object *totals = part_in(gathering->report, "totals"), *period = part_in(gathering->report, "period");
    const char *time = entry->time ?: "";

    if (strcmp(time, (json_text(period, "from") ?: "~")) < 0)
        item_set_text(period, "from", time);
    if (strcmp(time, (json_text(period, "to") ?: "")) > 0)
        item_set_text(period, "to", time);
    if (!field_is(gathering->report, "node", entry->node ?: ""))
        item_copy(gathering->report, entry, KEY(node));
    if (run)
        run_count(&gathering->runs, run, entry);
    if (entry->type == ENTRY_DECISION)
        activity_add(&gathering->activity, gathering->report, entry);
    if (entry->type == ENTRY_DECISION && entry->action == ACTION_EXEC)
        processes_add(gathering->report, &gathering->processes, run ? run->listed : NULL, entry);
    if (entry->type == ENTRY_LOSS)
        item_increase(totals, "unrecorded", line_count(entry));
    if (entry_is(entry, ENTRY_DAEMON, "outage"))
        item_increase(totals, "outages", 1);
    if (entry->type == ENTRY_NOTE)
        item_increase(totals, "notes", 1);
    events_add(&gathering->events, entry, run ? run->id : NULL);
}

/* Lines from before the period count for nothing, but say what the runs are. False if there are too many of those. */
static bool take_agent_line(struct gathering *gathering, const struct entry *entry, bool is_in_period) {
    bool is_about_run = entry->type == ENTRY_AGENT;

    if (!is_in_period && !is_about_run && entry->type != ENTRY_TIER)
        return true;
    struct run *run = runs_find(&gathering->runs, entry);
    if (!run)
        return false;
    run_follow(&gathering->runs, run, entry);
    if (is_about_run && is_in_period) {
        cleanup(freep) char *home = home_of(entry);

        json_set_flag(gathering->homes, home, true);
        json_set_flag(gathering->homes, entry->workspace ?: "", true);
        policies_add(&gathering->policies, run->policy_hash, run->policy);
    }
    if (is_in_period)
        count_line(gathering, entry, run);
    else if (run->has_ended)
        runs_forget(&gathering->runs, run, entry);
    return true;
}

static bool take_line(struct gathering *gathering, const struct entry *entry) {
    bool is_in_period = strcmp(entry->time ?: "~", gathering->earliest) >= 0;

    if (entry->type == ENTRY_DRILL) {
        policies_add_drill(&gathering->policies, entry);
    } else if (!gathering->scope->workspace && is_about_probe(entry)) {
        item_increase(part_in(gathering->report, "omitted"), "drillLines", 1);
    } else if (entry->agent) {
        /* A line that is written after its run has ended may lack the tags. */
        bool belongs = scope_holds(gathering->scope, entry) || runs_have_id(&gathering->runs, entry->run);

        return !belongs || take_agent_line(gathering, entry, is_in_period);
    } else if (entry->type == ENTRY_POLICY && runs_switch_policy(&gathering->runs, entry) && is_in_period) {
        policies_add(&gathering->policies, entry->policy_hash, entry->policy);
        count_line(gathering, entry, NULL);
    } else if (is_in_period && concerns_scope(gathering, entry)) {
        count_line(gathering, entry, NULL);
    }
    return true;
}

/* Up to the line that was checked last, or to the end for a `last` of 0. */
static int read_record(struct gathering *gathering, const char *directory, uint64_t last) {
    cleanup(reader_closep) struct reader *reader = NULL;
    struct line line;

    int r = reader_open(directory, (struct filter){0}, &reader);
    while (reader && r != -EACCES && (r = reader_next(reader, &line)) != 0) {
        if (r < 0 || !scope_may_hold(gathering->scope, line))
            continue;
        if (last && reader_position(reader)->first + reader_position(reader)->number - 1 > last)
            break;
        scoped_entry entry = entry_parse(line);
        if (entry.json && !take_line(gathering, &entry))
            return log_error(EXIT_USAGE, "that is over %d runs; narrow it with --since, --workspace or --tag",
                             MAX_RUNS);
    }
    return r < 0 ? log_error(EXIT_NO, "cannot read the record in %s: %s", directory, lines_strerror(r)) : EXIT_DONE;
}

static int check_chain(struct report_order *order, json_object *chain) {
    cleanup(freep) char *problem = NULL;
    struct verified verified;

    int r = record_check(order->directory, &order->checkpoints, &verified, &problem);
    if (r < 0 && r != -EBADMSG)
        return log_error(EXIT_NO, "%s", problem);
    json_set_flag(chain, "intact", r >= 0);
    if (r < 0) {
        item_set_text(chain, "problem", problem);
        return EXIT_DONE;
    }
    json_set_number(chain, "lines", verified.end.seq);
    json_set_text(chain, "hash", verified.end.hash);
    json_set_number(chain, "pruned", verified.pruned);
    json_set_number(chain, "checkpoints", order->checkpoints.count);
    if (order->checkpoints.count)
        json_set_number(chain, "vouchedThrough", order->checkpoints.items[order->checkpoints.count - 1].seq);
    return EXIT_DONE;
}

/* Every list and total is there, also when it is empty. */
static json_object *report_new(const struct scope *scope, const char *since) {
    static const char *const totals[] = {"runs",       "decisions", "allowed",    "refused", "signals", "drops",
                                         "promotions", "learned",   "unrecorded", "outages", "notes"};
    static const char *const lists[] = {"findings", "actions",      "tierChanges", "incidents", "timeline",
                                        "runs",     "destinations", "notes",       "policies"};
    json_object *report = must(json_object_new_object());
    char now[TIME_TEXT_SIZE];

    time_format(clock_wall(), now);
    json_set_number(report, "v", REPORT_VERSION);
    json_set_text(report, "agentmon", AGENTMON_VERSION);
    json_set_text(report, "generated", now);
    json_set_text(report, "node", NULL);
    json_object *about = part_in(report, "scope");
    item_set_text(about, "agent", scope->agent);
    item_set_text(about, "workspace", scope->workspace);
    item_set_text(about, "incident", scope->incident);
    json_object_object_add(about, "tags", json_object_get(scope->tags));
    json_set_text(about, "since", scope->since ? since : NULL);
    part_in(report, "period");
    part_in(report, "chain");
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        json_set_number(part_in(report, "totals"), totals[i], 0);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_in(report, lists[i]);
    part_in(report, "omitted");
    return report;
}

static int finish(struct gathering *gathering, const char *directory) {
    json_object *report = gathering->report;

    if (!gathering->runs.by_id && !json_count(list_in(report, "incidents")))
        return log_error(EXIT_NO, "the record has no such agents%s; see `agentmon log`",
                         json_flag(part_in(report, "chain"), "intact") ? "" : ", and fails `log verify`");
    for (const struct run *run = gathering->runs.by_id; run; run = run->hh.next)
        if (run->policy_hash && !json_object_object_get(gathering->policies.names, run->policy_hash))
            policies_add(&gathering->policies, run->policy_hash, run->policy);
    runs_write(&gathering->runs, report);
    activity_write(&gathering->activity, report);
    policies_write(&gathering->policies, directory, report);
    findings_write(report);
    return gathering->runs.compared_tag ? comparison_write(&gathering->runs, report) : EXIT_DONE;
}

int report_build(struct report_order *order, json_object **ret) {
    cleanup(gathering_release) struct gathering gathering = {
        .scope = &order->scope,
        .homes = must(json_object_new_object()),
        .runs = {.compared_tag = order->compared_tag, .by_name = must(json_object_new_object())},
        .policies = {must(json_object_new_object()), must(json_object_new_object())},
    };
    scoped_json *chain = must(json_object_new_object());

    int code = check_chain(order, chain) ?: scope_resolve(&order->scope, order->directory);
    if (code != EXIT_DONE)
        return code;
    time_format(order->scope.since, gathering.earliest);
    gathering.report = report_new(&order->scope, gathering.earliest);
    json_object_object_add(gathering.report, "chain", json_object_get(chain));
    events_init(&gathering.events, gathering.report);
    code = read_record(&gathering, order->directory, json_number(chain, "lines"))
               ?: finish(&gathering, order->policy_directory);
    if (code == EXIT_DONE)
        *ret = take_ptr(gathering.report);
    return code;
}
