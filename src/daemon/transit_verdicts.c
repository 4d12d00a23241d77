#include "daemon/transit_verdicts.h"

#include <openssl/sha.h>

#include "base/log.h"
#include "base/text.h"
#include "daemon/lines.h"
#include "daemon/metrics.h"
#include "daemon/recorder.h"
#include "daemon/sync.h"
#include "gateway/protocol.h"
#include "kernel/gateway.h"

static void begin_line(const struct daemon *daemon, const struct transit *transit, struct fields *line) {
    fields_text(line, "node", recorder_state(daemon->recorder).node);
    fields_append(line, transit->identity.text, transit->identity.size);
}

/* After what the hooks have reported, and at once. It reaches the disk with the next batch. */
static bool write_line(struct daemon *daemon, const char *type, struct topic topic, const struct fields *line) {
    recorder_write(daemon->recorder);
    if (recorder_state(daemon->recorder).error)
        return false;
    line_add(daemon, recorder_record(daemon->recorder), clock_wall(), type, line, topic);
    recorder_write(daemon->recorder);
    sync_soon(daemon);
    return !recorder_state(daemon->recorder).error;
}

static bool write_decision(struct daemon *daemon, const struct transit *transit, const struct transit_verdict *verdict,
                           const struct event *event) {
    cleanup(fields_release) struct fields line = {0};
    bool allowed = event->reason == REASON_LISTED;

    begin_line(daemon, transit, &line);
    fields_text(&line, "tier", tier_name(event->tier));
    fields_text(&line, "action", "request");
    transit_describe(transit, verdict->tool, &line);
    fields_text(&line, "verdict", allowed ? "allow" : "deny");
    fields_text(&line, "reason", verdict->reason);
    fields_text(&line, "allowedAt", tier_name(event->allowed_at));
    fields_number(&line, "count", 1);
    fields_number(&line, "pid", 0);
    fields_text(&line, "program", NULL);
    if (transit->approved_by)
        fields_text(&line, "approvedBy", transit->approved_by);
    if (event->signal != SIGNAL_NONE)
        fields_flag(&line, "signal", true);
    return write_line(daemon, "decision", (struct topic){transit->serial, allowed}, &line);
}

/* The line that allows it may be waiting in the record's buffer, and must not stand alone. */
static void note_unsent(struct daemon *daemon, const struct transit *transit) {
    struct fields fields = {0};

    fields_append(&fields, transit->identity.text, transit->identity.size);
    fields_text(&fields, "target", transit->target);
    fields_text(&fields, "request", transit->id);
    fields_text(&fields, "error", UNRECORDED_REASON);
    fields_text(&fields, "reason", "its decision could not be written, so nothing was sent");
    recorder_note(daemon->recorder, "result", transit->serial, &fields);
}

/* A storm's target: a tool, a route that the policy lacks, or else a method with a path. */
static uint32_t target_id(const struct resident *resident, const struct transit *transit,
                          const struct transit_verdict *verdict) {
    bool by_path = verdict->kind == REASON_UNLISTED && transit->upstream && !verdict->tool;
    cleanup(freep) char *text =
        format("%jx %s", (uintmax_t)resident->placement.seed, by_path ? transit->target : verdict->pattern);
    uint32_t digest[SHA256_DIGEST_LENGTH / sizeof(uint32_t)];

    SHA256((const void *)text, strlen(text), (void *)digest);
    return digest[0] | 1;
}

static void observe(struct daemon *daemon, struct resident *resident, const struct transit *transit,
                    const struct transit_verdict *verdict, const struct event *event) {
    cleanup(freep) char *cause =
        format("%s: request %s%s%.*s", event->signal == SIGNAL_STORM ? "storm" : verdict->reason, transit->target,
               verdict->tool ? ", tool " : "", MAX_TOOL_NAME_BYTES, verdict->tool ?: "");

    resident_take_blame(daemon, resident, event, verdict->pattern ?: verdict->reason, cause);
}

static const char *kernels_reason(enum reason reason) {
    return reason == REASON_CONNECT_CAP ? "connect-cap" : reason == REASON_SEND_CAP ? "send-cap" : "tier-too-low";
}

bool transit_settle(struct daemon *daemon, const struct transit *transit, struct transit_verdict *verdict) {
    struct resident *resident = daemon->residents[transit->slot];
    struct request_weighing weighing = {
        .event = {.slot = transit->slot,
                  .action = ACTION_REQUEST,
                  .reason = verdict->kind,
                  .allowed_at = verdict->allowed_at,
                  .target_id = verdict->pattern ? target_id(resident, transit, verdict) : 1},
        .bytes = json_number(transit->message, "bytes"),
        .flags = verdict->flags,
    };
    const struct event *event = &weighing.event;
    int r = kernel_weigh_request(daemon->kernel, &weighing);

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
    recorded = recorded && write_decision(daemon, transit, verdict, event);
    if (recorded)
        tally_decision(metrics_of(daemon, resident->agent), event);
    if (event->flags & EVENT_BLAMABLE)
        observe(daemon, resident, transit, verdict, event);
    if (allowed && !recorded) {
        if (!(weighing.flags & REQUEST_UNRECORDED))
            note_unsent(daemon, transit);
        verdict->reason = UNRECORDED_REASON;
        verdict->allowed_at = TIER_NONE;
    }
    return allowed && recorded;
}

void transit_record_result(struct daemon *daemon, const struct transit *transit, json_object *result) {
    static const char *const numbers[] = {"status", "received", "micros"};
    const char *error = json_text(result, "error");
    cleanup(fields_release) struct fields line = {0};

    begin_line(daemon, transit, &line);
    fields_text(&line, "target", transit->target);
    fields_text(&line, "request", transit->id);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (json_field(result, numbers[i], json_type_int))
            fields_number(&line, numbers[i], json_number(result, numbers[i]));
    if (json_flag(result, "scrubbed"))
        fields_flag(&line, "scrubbed", true);
    if (error) {
        fields_text(&line, "error", error);
        fields_text(&line, "reason", transit->cut_for ?: json_text(result, "message"));
    }
    write_line(daemon, "result", (struct topic){transit->serial, !error || text_equal(error, ERROR_CLIENT_LEFT)},
               &line);
}
