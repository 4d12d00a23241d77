#include "broker/approvals.h"

#include "base/file.h"
#include "base/log.h"
#include "broker/private.h"
#include "node/commit.h"
#include "node/recorder.h"

void approvals_start(struct broker *broker) {
    for_each_entry (alerting_outbox(broker->alerting), entry)
        if (notification_is_approval(entry->notification))
            outbox_resolve(alerting_outbox(broker->alerting), entry->id);
}

static void queue_approval(struct broker *broker, const struct gateway_request *request, const char *event,
                           const char *by, const char *reason) {
    struct entry entry = {.type = ENTRY_APPROVAL, .event = event, .by = text_equal(event, "asked") ? NULL : by ?: "daemon", .reason = reason};
    scoped_json *texts __attribute__((unused)) = gateway_request_describe(request, NULL, &entry);

    recorder_queue(node_recorder(broker->node), request->serial, &entry);
}

void approval_begin(struct broker *broker, struct gateway_request *request) {
    request->state = GATEWAY_REQUEST_WAITING;
    request->asked_at = clock_wall();
    request->deadline = clock_boot() + node_config(broker->node)->gateway.approval_timeout;
    listener_of(broker, node_slots(broker->node)[request->slot])->waiting_requests++;
}

static char *pattern_of(const struct gateway_request *request) {
    const struct routed_request *routed = &request->routed;

    return format(routed->tool_count == 1 ? "%s, tool %.256s" : "%s%.0s", request->target, routed->tools[0] ?: "");
}

void approvals_on_held(struct broker *broker, json_object *message, int *fd) {
    struct gateway_request *request = gateway_request_of(broker, message);
    const struct managed_agent *managed = request ? gateway_request_agent(broker, request) : NULL;

    if (!managed || request->state != GATEWAY_REQUEST_WAITING || request->shown >= 0 || *fd < 0)
        return;
    /* Or the gateway could change what a person reads, or stall the daemon with a file that is no memory. */
    if (!file_is_sealed(*fd)) {
        approval_refuse(broker, request, "cancelled", NULL, "it could not be shown");
        return;
    }
    cleanup(freep) char *pattern = pattern_of(request);
    struct notification notification = {
        .id = request->id,
        .node = recorder_state(node_recorder(broker->node)).node,
        .workspace = managed->agent->workspace,
        .trigger = APPROVAL_TRIGGER,
        .pattern = pattern,
        .opened_at = request->asked_at,
        .agents = &(struct notified_agent){.name = managed->agent->name},
        .agent_count = 1,
    };

    request->shown = take_fd(*fd);
    log_line("%s/%s waits for a person: see `agentmon approvals %s`", notification.workspace, managed->agent->name,
             request->id);
    queue_approval(broker, request, "asked", NULL, NULL);
    outbox_post(alerting_outbox(broker->alerting), &notification, clock_boot());
    node_commit(broker->node);
}

static void stop_waiting(struct broker *broker, struct gateway_request *request) {
    struct managed_agent *managed = gateway_request_agent(broker, request);

    if (managed)
        listener_of(broker, managed)->waiting_requests--;
    request->state = GATEWAY_REQUEST_NEW;
    if (request->shown >= 0)
        close(take_fd(request->shown));
    outbox_resolve(alerting_outbox(broker->alerting), request->id);
}

void approval_refuse(struct broker *broker, struct gateway_request *request, const char *event, const char *by,
                     const char *reason) {
    cleanup(freep) char *text =
        by ? format("A person has refused this request%s%s. Do not try another way.", reason ? ": " : "", reason ?: "")
           : format("The request needed a person's approval, and was not sent: %s.", reason);
    cleanup(freep) char *word = format("approval-%s", event);

    queue_approval(broker, request, event, by, reason);
    stop_waiting(broker, request);
    gateway_request_refuse(broker, request, word, text);
}

bool approval_is_shown(struct broker *broker, const struct gateway_request *request) {
    return request->state == GATEWAY_REQUEST_WAITING && request->shown >= 0 && gateway_request_agent(broker, request);
}

struct gateway_request *approval_find(struct broker *broker, const char *id) {
    for_each_gateway_request (broker, request) {
        if (approval_is_shown(broker, request) && text_equal(request->id, id))
            return request;
    }
    return NULL;
}

size_t approvals_count(struct broker *broker) {
    size_t count = 0;

    for_each_gateway_request (broker, request) {
        count += approval_is_shown(broker, request);
    }
    return count;
}

json_object *approval_item(struct broker *broker, const struct gateway_request *request) {
    cleanup(fields_release) struct fields fields = {0};
    cleanup(freep) char *pattern = pattern_of(request);
    const char *agent = gateway_request_agent(broker, request)->agent->name;
    struct entry entry = {0};
    scoped_json *texts __attribute__((unused)) = gateway_request_describe(request, NULL, &entry);
    uint64_t now = clock_boot();
    char time[TIME_TEXT_SIZE];

    time_format(request->asked_at, time);
    fields_text(&fields, "id", request->id);
    fields_append(&fields, request->identity.text, request->identity.size);
    fields_texts(&fields, "agents", &agent, 1);
    fields_text(&fields, "trigger", APPROVAL_TRIGGER);
    fields_text(&fields, "pattern", pattern);
    fields_text(&fields, "time", time);
    fields_number(&fields, "count", 1);
    fields_number(&fields, "secondsLeft", request->deadline > now ? (request->deadline - now) / SECOND : 0);
    entry_write_request(&entry, &fields);
    fields_enclose(&fields);
    return must(json_parse_object(fields.text, fields.size));
}

json_object *approval_summary(struct broker *broker, const struct gateway_request *request) {
    json_object *summary = approval_item(broker, request);

    /* The record's are cut short. */
    json_set_text(summary, "path", request->masked_path);
    json_set_text(summary, "query", json_text(request->message, "query"));
    return summary;
}

const char *approval_grant(struct broker *broker, struct gateway_request *request, const char *by, const char *reason) {
    cleanup(freep) char *id = text_copy(request->id);

    queue_approval(broker, request, "approved", by, reason);
    const char *error = node_commit(broker->node);
    /* That may have ended it. */
    if (!(request = approval_find(broker, id)))
        return "it has stopped waiting; see `agentmon log --denied`";
    if (error) {
        approval_refuse(broker, request, "cancelled", NULL, "its approval could not be recorded");
        return "its approval could not be recorded";
    }
    stop_waiting(broker, request);
    request->approved_by = text_copy(by);
    return gateway_request_release(broker, request);
}
