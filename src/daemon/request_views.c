/* Requests that change nothing. */

#include <string.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"
#include "daemon/alerting.h"
#include "daemon/approvals.h"
#include "daemon/gateway_keeper.h"
#include "daemon/recorder.h"
#include "daemon/reserve.h"
#include "daemon/self_check.h"
#include "daemon/sync.h"
#include "kernel/mode.h"
#include "kernel/slots.h"
#include "schema/set.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"

static json_object *status_item(const char *kind, const char *name, const char *workspace, const char *workload,
                                enum tier tier, enum tier granted, const struct hold *hold) {
    json_object *item = must(json_object_new_object());

    json_set_text(item, "kind", kind);
    json_set_text(item, "name", name);
    json_set_text(item, "workspace", workspace);
    json_set_text(item, "workload", workload);
    json_set_text(item, "tier", tier_name(tier));
    json_set_text(item, "granted", tier_name(granted));
    json_set_text(item, "held", hold ? tier_name(hold->tier) : NULL);
    return item;
}

static uint64_t seconds_until(uint64_t time) {
    uint64_t now = clock_boot();

    return time > now ? (time - now + SECOND - 1) / SECOND : 0;
}

static void list_agent(const struct request *request, const struct agent *agent) {
    const struct resident *resident = agent->owner;
    const volatile struct standing *standing = slot_standing(request->daemon->kernel, resident->placement.slot);
    cleanup(freep) char *gateway = door_url(resident);
    json_object *item =
        status_item("agent", agent->name, agent->workspace, agent->workload, agent->tier, agent->granted,
                    hold_find(&request->daemon->tiers, agent->workspace, agent->workload));

    json_set_text(item, "policy", resident->policy_name);
    json_set_text(item, "state", agent->waiting ? "waiting" : "running");
    json_set_number(item, "learningSeconds", seconds_until(standing->learns_until));
    json_set_flag(item, "lockedDown", agent->locked_from != TIER_NONE);
    json_set_flag(item, "frozen", agent->frozen);
    json_set_text(item, "fallsBackTo", agent->loan.until ? tier_name(agent->loan.tier) : NULL);
    json_set_number(item, "promotedSeconds", seconds_until(agent->loan.until));
    json_set_text(item, "cgroup", resident->placement.cgroup);
    json_set_text(item, "source", resident->placement.source);
    json_set_text(item, "gateway", gateway);
    json_set_text(item, "mode", mode_name(kernel_mode(request->daemon->kernel)));
    json_set_number(item, "allowed", standing->allowed);
    json_set_number(item, "refused", standing->refused);
    json_set_number(item, "unrecorded", standing->unrecorded);
    json_set_number(item, "files", standing->files);
    connection_item(request->connection, item);
}

static void list_hold(const struct request *request, const struct hold *hold) {
    connection_item(request->connection, status_item("hold", hold->workload, hold->workspace, hold->workload,
                                                     hold->tier, hold->granted, hold));
}

static int compare_holds(const void *a, const void *b) {
    return strcmp(((const struct hold *)a)->key, ((const struct hold *)b)->key);
}

/* A workload that has an agent shows its hold there. */
static void list_all(const struct request *request) {
    const struct tiers *tiers = &request->daemon->tiers;
    cleanup(set_release) struct set shown = {.compare = compare_holds};
    const struct agent *agent;

    DL_FOREACH (tiers->agents, agent) {
        const struct hold *hold = hold_find(tiers, agent->workspace, agent->workload);

        list_agent(request, agent);
        if (hold)
            set_add(&shown, hold);
    }
    for (const struct hold *hold = tiers->holds; hold; hold = hold->hh.next)
        if (hold->tier != TIER_NONE && !set_find(&shown, hold))
            list_hold(request, hold);
}

static void add_lockdowns(json_object *items, const struct lockdown *lockdown) {
    for (; lockdown; lockdown = lockdown->hh.next) {
        json_object *item = must(json_object_new_object());
        char time[TIME_TEXT_SIZE];

        time_format(lockdown->since, time);
        json_set_text(item, "workspace", lockdown->workspace);
        json_set_flag(item, "frozen", lockdown->frozen);
        json_set_text(item, "by", lockdown->by);
        json_set_text(item, "reason", lockdown->reason);
        json_set_text(item, "time", time);
        json_object_array_add(items, item);
    }
}

static json_object *lockdown_items(const struct tiers *tiers) {
    json_object *items = must(json_object_new_array());

    add_lockdowns(items, tiers->lockdowns);
    add_lockdowns(items, tiers->pod_lockdowns);
    return items;
}

json_object *status_summary(const struct daemon *daemon) {
    struct recorder_state recorder = recorder_state(daemon->recorder);
    json_object *summary = must(json_object_new_object());
    const struct incident *incident;
    const struct agent *agent;
    int agents, alerts = 0;

    DL_COUNT(daemon->tiers.agents, agent, agents);
    DL_FOREACH (daemon->tiers.incidents, incident)
        alerts += !incident->acknowledged;
    json_set_text(summary, "node", recorder.node);
    json_set_text(summary, "version", AGENTMON_VERSION);
    json_set_text(summary, "mode", mode_name(kernel_mode(daemon->kernel)));
    json_set_text(summary, "modeError", daemon->mode_fault);
    json_set_text(summary, "checkError", self_check_problem(daemon));
    json_object_object_add(summary, "lockdowns", lockdown_items(&daemon->tiers));
    json_set_number(summary, "agents", agents);
    json_set_number(summary, "alerts", alerts + approvals_count(daemon));
    json_set_text(summary, "gatewayError", keeper_problem(daemon));
    json_set_text(summary, "recordError", sync_error(daemon));
    reserve_describe(daemon, summary);
    json_set_text(summary, "configError", daemon->config_error);
    json_object_object_add(summary, "sinks", alerting_sinks_json(daemon));
    json_set_text(summary, "metricsError", http_error(daemon->http));
    json_set_number(summary, "ringUsed", recorder.head - recorder.released);
    json_set_number(summary, "ringSize", recorder.ring_size);
    return summary;
}

void handle_status(const struct request *request) {
    const char *name = json_text(request->body, "name");
    struct selection selection;

    self_check_all(request->daemon);
    daemon_refresh(request->daemon);
    if (name) {
        if (!request_select(request, name, &selection))
            return;
        for (size_t i = 0; i < selection.agent_count; i++)
            list_agent(request, selection.agents[i]);
        if (selection.agent_count == 0)
            list_hold(request, selection.hold);
    } else {
        list_all(request);
    }
    connection_done(request->connection, status_summary(request->daemon));
}

/* Patterns hold an agent's own bytes, which only the record's writer turns into valid JSON. */
static json_object *alert_item(const struct incident *incident) {
    cleanup(fields_release) struct fields fields = {0};
    char time[TIME_TEXT_SIZE];

    time_format(incident->opened_at, time);
    fields_text(&fields, "id", incident_id(incident));
    fields_text(&fields, "workspace", incident->workspace);
    fields_texts(&fields, "agents", (const char *const *)incident->agents, incident->agent_count);
    fields_text(&fields, "trigger", trigger_name(incident->trigger));
    fields_text(&fields, "pattern", incident->pattern);
    fields_text(&fields, "time", time);
    fields_number(&fields, "count", incident->count);
    /* For a fault of the host, it says what to do. */
    if (incident->agent_count == 0 && incident->reason)
        fields_text(&fields, "reason", incident->reason);
    fields_enclose(&fields);
    return must(json_parse_object(fields.text, fields.size));
}

void handle_alerts(const struct request *request) {
    const struct incident *incident;

    DL_FOREACH (request->daemon->tiers.incidents, incident)
        if (!incident->acknowledged)
            connection_item(request->connection, alert_item(incident));
    approvals_list(request);
    connection_done(request->connection, NULL);
}

void handle_watch(const struct request *request) {
    struct topic wanted = {.serial = json_number(request->body, "serial"),
                           .allowed = !json_flag(request->body, "denied")};

    connection_watch(request->connection, wanted);
}

/* Every request is preceded by a sync, and this one asks for nothing more. */
void handle_flush(const struct request *request) {
    connection_done(request->connection, NULL);
}
