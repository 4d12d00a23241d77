#include "daemon/request_claims.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "daemon/recorder.h"
#include "daemon/reserve.h"
#include "daemon/secret_values.h"
#include "kernel/slots.h"
#include "record/claim.h"
#include "record/tags.h"
#include "redact/text.h"

#define MAX_OUTSIDE_NOTES_PER_MINUTE 6000

json_object *note_subject(const struct resident *resident) {
    json_object *subject = must(json_object_new_object());
    cleanup(freep) char *run = format("%" PRIx64, resident->placement.serial);

    json_set_text(subject, "workspace", resident->agent->workspace);
    json_set_text(subject, "workload", resident->agent->workload);
    json_set_text(subject, "agent", resident->agent->name);
    json_set_text(subject, "run", run);
    if (resident->placement.tags)
        json_object_object_add(subject, "tags", json_tokener_parse(resident->placement.tags));
    return subject;
}

/* Answers with the error itself, and gives NULL. */
static json_object *find_subject(const struct request *request) {
    json_object *given = json_field(request->body, "subject", json_type_object);
    struct selection selection;

    if (json_text(given, "workspace") && json_text(given, "agent") && json_text(given, "run"))
        return json_object_get(given);
    if (!request_select(request, json_text(request->body, "agent"), &selection))
        return NULL;
    if (selection.agent_count == 1)
        return note_subject(selection.agents[0]->owner);
    connection_fail(request->connection, EXIT_NO, "'%s' is not one running agent", json_text(request->body, "agent"));
    return NULL;
}

/* `run` paces the notes of its own agent, so that no agent can use this up. */
static bool has_room(const struct request *request) {
    struct daemon *daemon = request->daemon;
    uint64_t minute = clock_boot() / MINUTE;

    if (take_value(daemon->note_minute, minute) != minute)
        daemon->notes_in_minute = 0;
    return ++daemon->notes_in_minute <= MAX_OUTSIDE_NOTES_PER_MINUTE ||
           connection_fail(request->connection, EXIT_NO, "a host takes %d notes a minute; try again",
                           MAX_OUTSIDE_NOTES_PER_MINUTE);
}

/* `resident` is NULL if the agent has ended. Its `run` keeps a note that is refused, and tries again. */
static bool has_share(const struct request *request, const struct resident *resident) {
    return !resident || !slot_is_past_share(request->daemon->kernel, resident->placement.slot) ||
           connection_fail(request->connection, EXIT_NO, "the record's disk is full");
}

void handle_note(const struct request *request) {
    const char *kind = json_text(request->body, "kind") ?: "other", *text = json_text(request->body, "text") ?: "";
    bool is_from_inside = json_flag(request->body, "inside");
    scoped_json *subject = request_check(request, claim_problem(kind, text)) ? find_subject(request) : NULL;
    cleanup(freep) char *tags = NULL;
    struct fields fields = {0};

    if (!subject || !request_check(request, tags_spell(json_object_object_get(subject, "tags"), &tags)))
        return;
    uint64_t serial = strtoull(json_text(subject, "run"), NULL, 16);
    const struct resident *resident = resident_of_serial(request->daemon, serial);
    if (!(is_from_inside ? has_share(request, resident) : has_room(request)))
        return;
    cleanup(freep) char *masked = redact_text_knowing(text, secret_values_of(request->daemon, resident));
    fields_identity(&fields, json_text(subject, "workspace"), json_text(subject, "workload"),
                    json_text(subject, "agent"));
    fields_text(&fields, "run", json_text(subject, "run"));
    fields_tags(&fields, tags);
    fields_flag(&fields, "claim", true);
    fields_text(&fields, "kind", claim_kind(kind));
    fields_text(&fields, "text", masked ?: text);
    fields_text(&fields, "origin", is_from_inside ? "inside" : "outside");
    fields_text(&fields, "by", is_from_inside ? NULL : request->person);
    if (is_from_inside)
        fields_text(&fields, "through", request->person);
    if (is_from_inside)
        reserve_charge(request->daemon, recorder_record(request->daemon->recorder), serial, fields.size);
    recorder_note(request->daemon->recorder, "note", 0, &fields);
    connection_say(request->connection, "noted for %s/%s, as a claim", json_text(subject, "workspace"),
                   json_text(subject, "agent"));
    connection_done(request->connection, NULL);
}
