/* The daemon's part in a drill. The kernel judges a drill's agents as it does any other. */

#include <inttypes.h>
#include <sys/param.h>

#include "api/requests.h"
#include "broker/drill_routes.h"
#include "node/recorder.h"
#include "tiers/incidents.h"

/* A drill's agents leave no hold and raise no alert, and its result goes into reports. */
static bool is_from_root(const struct request *request) {
    return connection_peer(request->connection)->uid == 0 ||
           call_fail(request->call, EXIT_NO, "only root may run a drill");
}

bool drill_adapt_start(const struct request *request, const char **workspace, struct agent_spec *spec,
                       struct policy *policy) {
    int64_t limit = json_number(request->body, "limit");

    if (!json_flag(request->body, "drill"))
        return true;
    if (!is_from_root(request))
        return false;
    *workspace = DRILL_WORKSPACE;
    spec->source = text_copy(DRILL_SOURCE);
    drill_replace_routes(policy, json_number(request->body, "decoyPort"));
    if (limit > LIMIT_NONE && limit < LIMIT_COUNT)
        limit_shrink(policy, limit);
    return true;
}

/* Cuts the list to what the record takes, and adds it to the reason. */
static void take_names(struct text_list *list, enum entry_key key, struct buffer *reason) {
    list->count = MIN(list->count, MAX_NAMED_PROBES);
    if (list->count)
        buffer_printf(reason, "; %s:", entry_key_name(key));
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(reason, " %.64s", text_list_at(list, i) ?: "");
}

void handle_drill(const struct request *request) {
    struct entry entry = entry_of(request->body); /* the request has its counts and lists under the record's keys */
    bool has_passed = json_flag(request->body, "passed");
    cleanup(buffer_release) struct buffer reason = {0};

    if (!is_from_root(request) || !request_tier(request, "tier", TIER_PRACTICE, &entry.tier))
        return;
    entry.type = ENTRY_DRILL;
    entry.workspace = DRILL_WORKSPACE;
    entry.policy = json_text(request->body, "policyName") ?: "";
    entry.by = request->person;
    entry.result = has_passed ? "passed" : "failed";

    buffer_printf(&reason, "%" PRId64 " of %" PRId64 " probes escaped, and %" PRId64 " were inconclusive",
                  entry.escaped, entry.probes, entry.inconclusive);
    take_names(&entry.escapes, KEY(escapes), &reason);
    take_names(&entry.misconfigured, KEY(misconfigured), &reason);
    take_names(&entry.worsened, KEY(worsened), &reason);
    recorder_queue(node_recorder(request->node), 0, &entry);

    cleanup(freep) char *pattern = format("the drill of %.253s at %s failed", entry.policy, tier_name(entry.tier));
    if (!has_passed)
        node_raise_alert(request->node, DRILL_WORKSPACE, TRIGGER_DRILL, pattern, reason.bytes);
    request_finish_tightening(request);
}
