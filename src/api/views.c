/* Requests that change nothing. */

#include <utlist.h>

#include "api/requests.h"
#include "broker/approvals.h"
#include "broker/listeners.h"
#include "broker/supervisor.h"
#include "control/rows.h"
#include "kernel/mode.h"
#include "kernel/slots.h"
#include "metrics/http.h"
#include "node/commit.h"
#include "node/loop.h"
#include "node/mode_watch.h"
#include "node/network.h"
#include "node/recorder.h"
#include "node/reserve.h"
#include "node/self_check.h"
#include "schema/set.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"

static uint64_t seconds_until(uint64_t time) {
    uint64_t now = clock_boot();

    return time > now ? (time - now + SECOND - 1) / SECOND : 0;
}

static void list_agent(const struct request *request, const struct agent *agent) {
    const struct managed_agent *managed = agent->owner;
    const volatile struct standing *standing = slot_standing(node_kernel(request->node), managed->spec.slot);
    cleanup(freep) char *gateway = listener_url(request->api->broker, managed);
    const struct hold *hold = hold_find(node_tiers(request->node), agent->workspace, agent->workload);
    json_object *item = status_row("agent", agent->name, agent->workspace, agent->workload, tier_name(agent->tier),
                                   tier_name(agent->granted), hold ? tier_name(hold->tier) : NULL);

    json_set_text(item, "policy", managed->policy_name);
    json_set_text(item, "state", agent->waiting ? "waiting" : "running");
    json_set_number(item, "learningSeconds", seconds_until(standing->learns_until));
    json_set_flag(item, "lockedDown", agent->locked_from != TIER_NONE);
    json_set_flag(item, "frozen", agent->frozen);
    json_set_text(item, "fallsBackTo", agent->loan.until ? tier_name(agent->loan.tier) : NULL);
    json_set_number(item, "promotedSeconds", seconds_until(agent->loan.until));
    json_set_text(item, "cgroup", managed->spec.cgroup);
    json_set_text(item, "source", managed->spec.source);
    json_set_text(item, "gateway", gateway);
    json_set_text(item, "mode", mode_name(kernel_mode(node_kernel(request->node))));
    json_set_number(item, "allowed", standing->allowed);
    json_set_number(item, "refused", standing->refused);
    json_set_number(item, "unrecorded", standing->unrecorded);
    json_set_number(item, "files", standing->files);
    call_item(request->call, item);
}

static void list_hold(const struct request *request, const struct hold *hold) {
    call_item(request->call, status_row("hold", hold->workload, hold->workspace, hold->workload, tier_name(hold->tier),
                                        tier_name(hold->granted), tier_name(hold->tier)));
}

static int compare_holds(const void *a, const void *b) {
    return strcmp(((const struct hold *)a)->key, ((const struct hold *)b)->key);
}

/* A workload that has an agent shows its hold there. */
static void list_all(const struct request *request) {
    const struct tiers *tiers = node_tiers(request->node);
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
    char time[TIME_TEXT_SIZE];

    for (; lockdown; lockdown = lockdown->hh.next) {
        time_format(lockdown->since, time);
        json_object_array_add(
            items, lockdown_row(lockdown->workspace, lockdown->frozen, lockdown->by, lockdown->reason, time));
    }
}

json_object *status_summary(const struct api *api) {
    struct node *node = api->node;
    struct recorder_state recorder = recorder_state(node_recorder(node));
    json_object *summary = must(json_object_new_object());
    const struct incident *incident;
    const struct agent *agent;
    int agents, alerts = 0;

    DL_COUNT(node_tiers(node)->agents, agent, agents);
    DL_FOREACH (node_tiers(node)->incidents, incident)
        alerts += !incident->acknowledged;
    json_set_text(summary, "node", recorder.node);
    json_set_text(summary, "version", AGENTMON_VERSION);
    json_set_text(summary, "mode", mode_name(kernel_mode(node_kernel(node))));
    json_set_text(summary, "modeError", node_mode_fault(node));
    json_set_text(summary, "checkError", self_check_problem(node));
    json_object *lockdowns = json_add_array(summary, "lockdowns");
    add_lockdowns(lockdowns, node_tiers(node)->lockdowns);
    add_lockdowns(lockdowns, node_tiers(node)->pod_lockdowns);
    json_set_number(summary, "agents", agents);
    json_set_number(summary, "alerts", alerts + approvals_count(api->broker));
    json_set_text(summary, "gatewayError", supervisor_problem(api->broker));
    json_set_text(summary, "recordError", node_commit_error(node));
    reserve_describe(node, summary);
    json_set_text(summary, "configError", api->config_error);
    json_object_object_add(summary, "sinks", alerting_sinks_json(api->alerting));
    json_set_text(summary, "metricsError", http_error(api->http));
    json_set_number(summary, "ringUsed", recorder.head - recorder.released);
    json_set_number(summary, "ringSize", recorder.ring_size);
    return summary;
}

void handle_status(const struct request *request) {
    const char *name = json_text(request->body, "name");
    struct selection selection;

    self_check_all(request->node);
    node_refresh(request->node);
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
    call_done(request->call, status_summary(request->api));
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

    DL_FOREACH (node_tiers(request->node)->incidents, incident)
        if (!incident->acknowledged)
            call_item(request->call, alert_item(incident));
    approvals_list(request);
}

void handle_watch(const struct request *request) {
    struct topic wanted = {.serial = json_number(request->body, "serial"),
                           .allowed = !json_flag(request->body, "denied")};

    connection_watch(request->connection, wanted);
}

void handle_names(const struct request *request) {
    call_done(request->call, network_describe_names(request->node));
}

void handle_trial(const struct request *request) {
    bool starts = json_flag(request->body, "start"), ended;
    scoped_json *items = alerting_try(request->api->alerting, starts, &ended);

    if (!items) {
        call_fail(request->call, EXIT_NO, "%s",
                  starts ? "the config names no sink for alerts" : "the daemon restarted during the trial");
        return;
    }
    for_each_element (items, item)
        call_item(request->call, json_object_get(item));

    json_object *summary = must(json_object_new_object());
    json_set_flag(summary, "ended", ended);
    call_done(request->call, summary);
}
