/* Puts what was decided of a request through the kernel, into the record and before the tiers, in that order. */

#include <openssl/sha.h>

#include "base/log.h"
#include "broker/private.h"
#include "gateway/protocol.h"
#include "kernel/gateway.h"
#include "node/news.h"
#include "node/recorder.h"

/* After what the hooks have reported, and at once. It reaches the disk with the next batch. */
static bool write_entry(struct broker *broker, struct topic topic, const struct entry *entry) {
    struct recorder *recorder = node_recorder(broker->node);

    recorder_write(recorder);
    if (recorder_state(recorder).error)
        return false;
    recorder_add(recorder, topic, entry);
    recorder_write(recorder);
    node_commit_soon(broker->node);
    return !recorder_state(recorder).error;
}

static bool write_decision(struct broker *broker, const struct gateway_request *request,
                           const struct request_verdict *verdict, const struct event *event) {
    bool allowed = event->reason == REASON_LISTED;
    struct entry entry = {.type = ENTRY_DECISION,
                          .tier = event->tier,
                          .action = ACTION_REQUEST,
                          .verdict = allowed ? VERDICT_ALLOW : VERDICT_DENY,
                          .reason = verdict->reason,
                          .allowed_at = event->allowed_at,
                          .count = 1,
                          .approved_by = request->approved_by,
                          .signal = event->signal != SIGNAL_NONE};
    scoped_json *texts __attribute__((unused)) = gateway_request_describe(request, verdict->tool, &entry);

    return write_entry(broker, (struct topic){request->serial, allowed}, &entry);
}

/* Returns its `result` entry, with what the gateway's message says of the reply. That may be NULL. */
static struct entry result_of(const struct gateway_request *request, json_object *message) {
    struct entry entry = entry_of(message);

    entry.type = ENTRY_RESULT;
    entry.identity = &request->identity;
    entry.target = request->target;
    entry.request = request->id;
    entry.reason = request->cut_for ?: json_text(message, "message");
    return entry;
}

/* The line that allows it may be waiting in the record's buffer, and must not stand alone. */
static void queue_unsent(struct broker *broker, const struct gateway_request *request) {
    struct entry entry = result_of(request, NULL);

    entry.error = UNRECORDED_REASON;
    entry.reason = "its decision could not be written, so nothing was sent";
    recorder_queue(node_recorder(broker->node), request->serial, &entry);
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
        verdict->reason =
            reason_name(event->reason == REASON_CONNECT_CAP || event->reason == REASON_SEND_CAP ? event->reason
                                                                                                : REASON_TIER_TOO_LOW);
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
            queue_unsent(broker, request);
        verdict->reason = UNRECORDED_REASON;
        verdict->allowed_at = TIER_NONE;
    }
    return allowed && recorded;
}

void gateway_request_record_result(struct broker *broker, const struct gateway_request *request, json_object *result) {
    struct entry entry = result_of(request, result);

    write_entry(broker, (struct topic){request->serial, !entry.error || text_equal(entry.error, ERROR_CLIENT_LEFT)},
                &entry);
}
