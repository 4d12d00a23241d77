#include "api/drills.h"

#include <inttypes.h>

#include "api/requests.h"
#include "broker/drill_routes.h"
#include "node/node.h"
#include "node/recorder.h"
#include "tiers/incidents.h"

/* A drill's agents leave no hold and raise no alert, and its result goes into reports. */
static bool is_from_root(const struct request *request) {
    return connection_peer(request->connection)->uid == 0 ||
           connection_fail(request->connection, EXIT_NO, "only root may run a drill");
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

/* Adds the list to the line, and to the reason. */
static void take_names(json_object *body, const char *key, struct fields *fields, FILE *reason) {
    json_object *list = json_field(body, key, json_type_array);
    const char *names[MAX_NAMED_PROBES];
    size_t count = 0;

    for (; list && count < json_object_array_length(list) && count < MAX_NAMED_PROBES; count++) {
        names[count] = json_object_get_string(json_object_array_get_idx(list, count)) ?: "";
        if (count == 0)
            fprintf(reason, "; %s:", key);
        fprintf(reason, " %.64s", names[count]);
    }
    fields_texts(fields, key, names, count);
}

void handle_drill(const struct request *request) {
    static const char *const counts[] = {"probes",       "computed", "contained", "escaped",   "allowedByPolicy",
                                         "inconclusive", "drifted",  "repeat",    "gapPercent"};
    json_object *body = request->body;
    const char *policy = json_text(body, "policyName") ?: "";
    cleanup(freep) char *reason = NULL;
    struct fields fields = {0};
    enum tier tier;
    size_t size;

    if (!is_from_root(request) || !request_tier(request, "tier", TIER_PRACTICE, &tier))
        return;
    fields_text(&fields, "workspace", DRILL_WORKSPACE);
    fields_text(&fields, "policy", policy);
    fields_text(&fields, "policyHash", json_text(body, "policyHash"));
    fields_text(&fields, "tier", tier_name(tier));
    fields_text(&fields, "by", request->person);
    fields_text(&fields, "result", json_flag(body, "passed") ? "passed" : "failed");
    fields_flag(&fields, "partial", json_flag(body, "partial"));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        fields_number(&fields, counts[i], json_number(body, counts[i]));

    FILE *out = must(open_memstream(&reason, &size));
    fprintf(out, "%" PRId64 " of %" PRId64 " probes escaped, and %" PRId64 " were inconclusive",
            json_number(body, "escaped"), json_number(body, "probes"), json_number(body, "inconclusive"));
    take_names(body, "escapes", &fields, out);
    take_names(body, "misconfigured", &fields, out);
    take_names(body, "worsened", &fields, out);
    fclose(out);
    recorder_note(node_recorder(request->node), "drill", 0, &fields);

    cleanup(freep) char *pattern = format("the drill of %.253s at %s failed", policy, tier_name(tier));
    if (!json_flag(body, "passed"))
        node_raise_alert(request->node, DRILL_WORKSPACE, TRIGGER_DRILL, pattern, reason);
    request_finish_tightening(request);
}
