/* Claims about an agent go into the record, and nowhere else. */

#include "api/requests.h"
#include "kernel/slots.h"
#include "node/recorder.h"
#include "node/secret_values.h"
#include "record/claim.h"
#include "record/tags.h"
#include "redact/text.h"

#define MAX_OUTSIDE_NOTES_PER_MINUTE 6000

json_object *note_subject(const struct managed_agent *managed) {
    json_object *subject = must(json_object_new_object());
    cleanup(freep) char *run = agent_spec_run(&managed->spec);

    json_set_text(subject, "workspace", managed->agent->workspace);
    json_set_text(subject, "workload", managed->agent->workload);
    json_set_text(subject, "agent", managed->agent->name);
    json_set_text(subject, "run", run);
    if (managed->spec.tags)
        json_object_object_add(subject, "tags", json_tokener_parse(managed->spec.tags));
    return subject;
}

/* Answers with the error itself, and returns NULL. */
static json_object *find_subject(const struct request *request) {
    json_object *given = json_part(request->body, "subject");
    struct selection selection;

    if (json_text(given, "workspace") && json_text(given, "agent") && json_text(given, "run"))
        return json_object_get(given);
    if (!request_select(request, json_text(request->body, "agent"), &selection))
        return NULL;
    if (selection.agent_count == 1)
        return note_subject(selection.agents[0]->owner);
    call_fail(request->call, EXIT_NO, "'%s' is not one running agent", json_text(request->body, "agent"));
    return NULL;
}

/* `run` paces the notes of its own agent, so that no agent can use this up. */
static bool has_room(const struct request *request) {
    struct api *api = request->api;
    uint64_t minute = clock_boot() / MINUTE;

    if (take_value(api->note_minute, minute) != minute)
        api->notes_in_minute = 0;
    return ++api->notes_in_minute <= MAX_OUTSIDE_NOTES_PER_MINUTE ||
           call_fail(request->call, EXIT_NO, "a host takes %d notes a minute; try again", MAX_OUTSIDE_NOTES_PER_MINUTE);
}

/* `managed` is NULL if the agent has ended. Its `run` keeps a note that is refused, and tries again. */
static bool has_share(const struct request *request, const struct managed_agent *managed) {
    return !managed || !slot_is_past_share(node_kernel(request->node), managed->spec.slot) ||
           call_fail(request->call, EXIT_NO, "the record's disk is full");
}

void handle_note(const struct request *request) {
    const char *kind = json_text(request->body, "kind") ?: "other", *text = json_text(request->body, "text") ?: "";
    bool is_from_inside = json_flag(request->body, "inside");
    scoped_json *subject = request_check(request, claim_problem(kind, text)) ? find_subject(request) : NULL;
    cleanup(freep) char *tags = NULL;
    struct entry entry = entry_of(subject);

    if (!subject || !request_check(request, tags_spell(entry.tags.object, &tags)))
        return;
    uint64_t serial = strtoull(entry.run, NULL, 16);
    const struct managed_agent *managed = managed_of_serial(request->node, serial);
    if (!(is_from_inside ? has_share(request, managed) : has_room(request)))
        return;
    cleanup(freep) char *masked = redact_text_knowing(text, secret_values_of(request->node, managed));
    entry.type = ENTRY_NOTE;
    entry.tags = (struct entry_tags){.spelled = tags};
    entry.claim = true;
    entry.kind = claim_kind(kind);
    entry.text = masked ?: text;
    entry.origin = is_from_inside ? "inside" : "outside";
    entry.by = is_from_inside ? NULL : request->person;
    entry.through_person = is_from_inside ? request->person : NULL;
    size_t size = recorder_queue(node_recorder(request->node), 0, &entry);
    if (is_from_inside)
        recorder_charge(node_recorder(request->node), serial, size);
    call_say(request->call, "noted for %s/%s, as a claim", entry.workspace, entry.agent);
}
