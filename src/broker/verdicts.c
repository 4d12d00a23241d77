#include "broker/verdicts.h"

#include <openssl/sha.h>

#include "base/log.h"
#include "base/text.h"
#include "broker/broker.h"
#include "broker/private.h"
#include "broker/request.h"
#include "gateway/protocol.h"
#include "kernel/gateway.h"
#include "node/agents.h"
#include "node/lines.h"
#include "node/news.h"
#include "node/node.h"
#include "node/recorder.h"
#include "node/tally.h"

static void begin_line(struct broker *broker, const struct gateway_request *request, struct fields *line) {
    fields_text(line, "node", recorder_state(node_recorder(broker->node)).node);
    fields_append(line, request->identity.text, request->identity.size);
}

/* After what the hooks have reported, and at once. It reaches the disk with the next batch. */
static bool write_line(struct broker *broker, const char *type, struct topic topic, const struct fields *line) {
    recorder_write(node_recorder(broker->node));
    if (recorder_state(node_recorder(broker->node)).error)
        return false;
    line_add(broker->node, recorder_record(node_recorder(broker->node)), clock_wall(), type, line, topic);
    recorder_write(node_recorder(broker->node));
    node_commit_soon(broker->node);
    return !recorder_state(node_recorder(broker->node)).error;
}

static bool write_decision(struct broker *broker, const struct gateway_request *request,
                           const struct request_verdict *verdict, const struct event *event) {
    cleanup(fields_release) struct fields line = {0};
    bool allowed = event->reason == REASON_LISTED;

    begin_line(broker, request, &line);
    fields_text(&line, "tier", tier_name(event->tier));
    fields_text(&line, "action", "request");
    gateway_request_describe(request, verdict->tool, &line);
    fields_text(&line, "verdict", allowed ? "allow" : "deny");
    fields_text(&line, "reason", verdict->reason);
    fields_text(&line, "allowedAt", tier_name(event->allowed_at));
    fields_number(&line, "count", 1);
    fields_number(&line, "pid", 0);
    fields_text(&line, "program", NULL);
    if (request->approved_by)
        fields_text(&line, "approvedBy", request->approved_by);
    if (event->signal != SIGNAL_NONE)
        fields_flag(&line, "signal", true);
    return write_line(broker, "decision", (struct topic){request->serial, allowed}, &line);
}

/* The line that allows it may be waiting in the record's buffer, and must not stand alone. */
static void note_unsent(struct broker *broker, const struct gateway_request *request) {
    struct fields fields = {0};

    fields_append(&fields, request->identity.text, request->identity.size);
    fields_text(&fields, "target", request->target);
    fields_text(&fields, "request", request->id);
    fields_text(&fields, "error", UNRECORDED_REASON);
    fields_text(&fields, "reason", "its decision could not be written, so nothing was sent");
    recorder_note(node_recorder(broker->node), "result", request->serial, &fields);
}

/* A storm's target: a tool, a route that the policy lacks, or else a method with a path. */
static uint32_t target_id(const struct managed_agent *managed, const struct gateway_request *request,
                          const struct request_verdict *verdict) {
    bool by_path = verdict->kind == REASON_UNLISTED && request->upstream && !verdict->tool;
    cleanup(freep) char *text =
        format("%jx %s", (uintmax_t)managed->spec.seed, by_path ? request->target : verdict->pattern);
    uint32_t digest[SHA256_DIGEST_LENGTH / sizeof(uint32_t)];

    SHA256((const void *)text, strlen(text), (void *)digest);
    return digest[0] | 1;
}

static void observe(struct broker *broker, struct managed_agent *managed, const struct gateway_request *request,
                    const struct request_verdict *verdict, const struct event *event) {
    cleanup(freep) char *cause =
        format("%s: request %s%s%.*s", event->signal == SIGNAL_STORM ? "storm" : verdict->reason, request->target,
               verdict->tool ? ", tool " : "", MAX_TOOL_NAME_BYTES, verdict->tool ?: "");

    managed_take_blame(broker->node, managed, event, verdict->pattern ?: verdict->reason, cause);
}

static const char *kernels_reason(enum reason reason) {
    return reason == REASON_CONNECT_CAP ? "connect-cap" : reason == REASON_SEND_CAP ? "send-cap" : "tier-too-low";
}

bool gateway_request_settle(struct broker *broker, const struct gateway_request *request,
                            struct request_verdict *verdict) {
    struct managed_agent *managed = node_slots(broker->node)[request->slot];
    struct request_weighing weighing = {
        .event = {.slot = request->slot,
                  .action = ACTION_REQUEST,
                  .reason = verdict->kind,
                  .allowed_at = verdict->allowed_at,
                  .target_id = verdict->pattern ? target_id(managed, request, verdict) : 1},
        .bytes = json_number(request->message, "bytes"),
        .flags = verdict->flags,
    };
    const struct event *event = &weighing.event;
    int r = kernel_weigh_request(node_kernel(broker->node), &weighing);

    if (r < 0) {
        verdict->reason = UNRECORDED_REASON;
        return log_error(false, "the kernel cannot weigh a request, so it is refused: %s", strerror(-r));
    }
    if (event->reason != verdict->kind)
        verdict->reason = kernels_reason(event->reason);
    verdict->kind = event->reason;
    verdict->allowed_at = event->allowed_at;

    bool allowed = event->reason == REASON_LISTED, recorded = !(weighing.flags & REQUEST_UNRECORDED);
    if (allowed && recorded && (verdict->flags & REQUEST_WAITS))
        return true;
    recorded = recorded && write_decision(broker, request, verdict, event);
    if (recorded)
        tally_decision(node_tally_of(broker->node, managed->agent), event);
    if (event->flags & EVENT_BLAMABLE)
        observe(broker, managed, request, verdict, event);
    if (allowed && !recorded) {
        if (!(weighing.flags & REQUEST_UNRECORDED))
            note_unsent(broker, request);
        verdict->reason = UNRECORDED_REASON;
        verdict->allowed_at = TIER_NONE;
    }
    return allowed && recorded;
}

void gateway_request_record_result(struct broker *broker, const struct gateway_request *request, json_object *result) {
    static const char *const numbers[] = {"status", "received", "micros"};
    const char *error = json_text(result, "error");
    cleanup(fields_release) struct fields line = {0};

    begin_line(broker, request, &line);
    fields_text(&line, "target", request->target);
    fields_text(&line, "request", request->id);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (json_field(result, numbers[i], json_type_int))
            fields_number(&line, numbers[i], json_number(result, numbers[i]));
    if (json_flag(result, "scrubbed"))
        fields_flag(&line, "scrubbed", true);
    if (error) {
        fields_text(&line, "error", error);
        fields_text(&line, "reason", request->cut_for ?: json_text(result, "message"));
    }
    write_line(broker, "result", (struct topic){request->serial, !error || text_equal(error, ERROR_CLIENT_LEFT)},
               &line);
}
