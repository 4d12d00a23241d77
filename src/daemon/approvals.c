#include "daemon/approvals.h"

#include <sys/stat.h>

#include "alert/outbox.h"
#include "base/base64.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/alerting.h"
#include "daemon/gateway_questions.h"
#include "daemon/kubernetes.h"
#include "daemon/recorder.h"
#include "daemon/sync.h"

#define SHOWN_AT_ONCE (256 << 10)

void approvals_start(struct daemon *daemon) {
    for_each_entry (alerting_outbox(daemon), entry)
        if (notification_is_approval(entry->notification))
            outbox_resolve(alerting_outbox(daemon), entry->id);
}

static void note_approval(struct daemon *daemon, const struct transit *transit, const char *event, const char *by,
                          const char *reason) {
    struct fields fields = {0};

    fields_append(&fields, transit->identity.text, transit->identity.size);
    fields_text(&fields, "event", event);
    transit_describe(transit, NULL, &fields);
    if (!text_equal(event, "asked")) {
        fields_text(&fields, "by", by ?: "daemon");
        fields_text(&fields, "reason", reason);
    }
    recorder_note(daemon->recorder, "approval", transit->serial, &fields);
}

void approval_begin(struct daemon *daemon, struct transit *transit) {
    transit->state = TRANSIT_WAITING;
    transit->asked_at = clock_wall();
    transit->deadline = clock_boot() + daemon->config->gateway.approval_timeout;
    daemon->residents[transit->slot]->door.waiting_requests++;
}

static char *pattern_of(const struct transit *transit) {
    const struct routed_request *request = &transit->request;

    return format(request->tool_count == 1 ? "%s, tool %.256s" : "%s%.0s", transit->target, request->tools[0] ?: "");
}

void approvals_on_held(struct daemon *daemon, json_object *message, int *fd) {
    struct transit *transit = transit_of(daemon, message);
    const struct resident *resident = transit ? transit_resident(daemon, transit) : NULL;

    if (!resident || transit->state != TRANSIT_WAITING || transit->shown >= 0 || *fd < 0)
        return;
    /* Or the gateway could change what a person reads, or stall the daemon with a file that is no memory. */
    if (!file_is_sealed(*fd)) {
        approval_refuse(daemon, transit, "cancelled", NULL, "it could not be shown");
        return;
    }
    cleanup(freep) char *pattern = pattern_of(transit);
    struct notification notification = {
        .id = transit->id,
        .node = recorder_state(daemon->recorder).node,
        .workspace = resident->agent->workspace,
        .trigger = APPROVAL_TRIGGER,
        .pattern = pattern,
        .opened_at = transit->asked_at,
        .agents = &(struct notified_agent){.name = resident->agent->name},
        .agent_count = 1,
    };

    transit->shown = take_fd(*fd);
    log_line("%s/%s waits for a person: see `agentmon approvals %s`", notification.workspace, resident->agent->name,
             transit->id);
    note_approval(daemon, transit, "asked", NULL, NULL);
    outbox_post(alerting_outbox(daemon), &notification, clock_boot());
    daemon_sync(daemon);
}

static void stop_waiting(struct daemon *daemon, struct transit *transit) {
    struct resident *resident = transit_resident(daemon, transit);

    if (resident)
        resident->door.waiting_requests--;
    transit->state = TRANSIT_NEW;
    if (transit->shown >= 0)
        close(take_fd(transit->shown));
    outbox_resolve(alerting_outbox(daemon), transit->id);
}

void approval_refuse(struct daemon *daemon, struct transit *transit, const char *event, const char *by,
                     const char *reason) {
    cleanup(freep) char *text =
        by ? format("A person has refused this request%s%s. Do not try another way.", reason ? ": " : "", reason ?: "")
           : format("The request needed a person's approval, and was not sent: %s.", reason);
    cleanup(freep) char *word = format("approval-%s", event);

    note_approval(daemon, transit, event, by, reason);
    stop_waiting(daemon, transit);
    transit_refuse(daemon, transit, word, text);
}

bool approval_is_shown(const struct daemon *daemon, const struct transit *transit) {
    return transit->state == TRANSIT_WAITING && transit->shown >= 0 && transit_resident(daemon, transit);
}

struct transit *approval_find(const struct daemon *daemon, const char *id) {
    for_each_transit (daemon, transit) {
        if (approval_is_shown(daemon, transit) && text_equal(transit->id, id))
            return transit;
    }
    return NULL;
}

size_t approvals_count(const struct daemon *daemon) {
    size_t count = 0;

    for_each_transit (daemon, transit) {
        count += approval_is_shown(daemon, transit);
    }
    return count;
}

static json_object *approval_item(const struct daemon *daemon, const struct transit *transit) {
    cleanup(fields_release) struct fields fields = {0};
    cleanup(freep) char *pattern = pattern_of(transit);
    const char *agent = transit_resident(daemon, transit)->agent->name;
    uint64_t now = clock_boot();
    char time[TIME_TEXT_SIZE];

    time_format(transit->asked_at, time);
    fields_text(&fields, "id", transit->id);
    fields_append(&fields, transit->identity.text, transit->identity.size);
    fields_texts(&fields, "agents", &agent, 1);
    fields_text(&fields, "trigger", APPROVAL_TRIGGER);
    fields_text(&fields, "pattern", pattern);
    fields_text(&fields, "time", time);
    fields_number(&fields, "count", 1);
    fields_number(&fields, "secondsLeft", transit->deadline > now ? (transit->deadline - now) / SECOND : 0);
    transit_describe(transit, NULL, &fields);
    fields_enclose(&fields);
    return must(json_parse_object(fields.text, fields.size));
}

void approvals_list(const struct request *request) {
    for_each_transit (request->daemon, transit) {
        if (approval_is_shown(request->daemon, transit))
            connection_item(request->connection, approval_item(request->daemon, transit));
    }
}

/* Answers with the error itself. */
static struct transit *approval_named(const struct request *request) {
    const char *id = json_text(request->body, "id") ?: "";
    struct transit *transit = approval_find(request->daemon, id);

    if (!transit)
        connection_fail(request->connection, EXIT_NO, "no request waits under the id '%s'; see `agentmon approvals`",
                        id);
    return transit;
}

json_object *approval_summary(const struct daemon *daemon, const struct transit *transit) {
    json_object *summary = approval_item(daemon, transit);

    /* The record's are cut short. */
    json_set_text(summary, "path", transit->masked_path);
    json_set_text(summary, "query", json_text(transit->message, "query"));
    return summary;
}

/* With an id, the summary has a part of what would be sent, from `offset` on. */
void handle_approvals(const struct request *request) {
    if (!json_text(request->body, "id")) {
        approvals_list(request);
        connection_done(request->connection, NULL);
        return;
    }
    const struct transit *transit = approval_named(request);
    if (!transit)
        return;

    cleanup(freep) char *part = must(malloc(SHOWN_AT_ONCE));
    ssize_t size = pread(transit->shown, part, SHOWN_AT_ONCE, json_number(request->body, "offset"));
    struct stat info;
    if (size < 0 || fstat(transit->shown, &info) < 0) {
        connection_fail(request->connection, EXIT_NO, "cannot read the request: %m");
        return;
    }
    cleanup(freep) char *encoded = base64_encode(part, size);
    json_object *summary = approval_summary(request->daemon, transit);
    json_set_text(summary, "part", encoded);
    json_set_number(summary, "size", info.st_size);
    connection_done(request->connection, summary);
}

const char *approval_grant(struct daemon *daemon, struct transit *transit, const char *by, const char *reason) {
    cleanup(freep) char *id = text_copy(transit->id);

    note_approval(daemon, transit, "approved", by, reason);
    daemon_sync(daemon);
    /* That may have ended it. */
    if (!(transit = approval_find(daemon, id)))
        return "it has stopped waiting; see `agentmon log --denied`";
    if (sync_error(daemon)) {
        approval_refuse(daemon, transit, "cancelled", NULL, "its approval could not be recorded");
        return "its approval could not be recorded";
    }
    stop_waiting(daemon, transit);
    transit->approved_by = text_copy(by);
    return transit_release(daemon, transit);
}

void handle_approve(const struct request *request) {
    struct transit *transit = approval_named(request);
    const char *reason;

    if (!transit || !request_reason(request, &reason) ||
        !request_spares_pods(request, &transit_resident(request->daemon, transit)->agent, 1,
                             "use `kubectl agentmon approve`"))
        return;
    cleanup(freep) char *news = format("%s is approved, and on its way: %s", transit->id, transit->target);
    const char *problem = approval_grant(request->daemon, transit, request->person, reason);
    if (problem) {
        connection_fail(request->connection, EXIT_NO, "%s", problem);
        return;
    }
    connection_say(request->connection, "%s", news);
    connection_done(request->connection, NULL);
}

void handle_deny(const struct request *request) {
    struct transit *transit = approval_named(request);
    const char *reason;

    if (!transit || !request_reason(request, &reason))
        return;
    connection_say(request->connection, "%s is denied: %s", transit->id, transit->target);
    approval_refuse(request->daemon, transit, "denied", request->person, reason);
    daemon_sync(request->daemon);
    connection_done(request->connection, NULL);
}
