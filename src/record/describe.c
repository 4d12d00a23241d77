#include "record/describe.h"

#include "base/memory.h"
#include "record/parsed.h"
#include "tiers/tier.h"

/* Writes a field through `pattern`, or nothing if it is absent, null or empty. */
static void put(FILE *out, const char *pattern, json_object *line, const char *key) {
    const char *value = json_object_get_string(json_object_object_get(line, key));

    if (value && *value)
        fprintf(out, pattern, value);
}

static void describe_decision(FILE *out, json_object *line) {
    bool refused = field_is(line, "verdict", "deny");

    fputs(refused ? "refused" : field_is(line, "verdict", "allow") ? "allowed" : "decision", out);
    put(out, " %s", line, "action");
    put(out, field_is(line, "protocol", "udp") ? " udp://%s" : " %s", line, "target");
    put(out, ", tool %s", line, "tool");
    json_object *arguments = json_field(line, "arguments", json_type_array);
    for (size_t i = 1; arguments && i < json_object_array_length(arguments); i++)
        fprintf(out, " %s", json_line(json_object_array_get_idx(arguments, i)));
    if (json_flag(line, "mapping"))
        fputs(" as a library", out);
    put(out, " [%s]", line, "name");
    put(out, " [asked as %s]", line, "query");
    put(out, " from %s", line, "peer");
    if (json_text(line, "reason") && !field_is(line, "reason", "listed")) {
        fprintf(out, " (%s", json_text(line, "reason"));
        put(out, "; allowed at %s", line, "allowedAt");
        fputs(")", out);
    }
    put(out, " by %s", line, "program");
    put(out, " by %s", line, "approvedBy");
    put(out, ", stripped of %s", line, "redacted");
    put(out, ", holding %s", line, "secrets");
    if (json_number(line, "count") > 1)
        put(out, " x%s", line, "count");
    if (json_flag(line, "signal"))
        fputs(", a signal", out);
}

static const char *tier_verb(json_object *line) {
    enum tier from = tier_from_name(json_text(line, "from")), to = tier_from_name(json_text(line, "to"));

    return from == TIER_NONE || to == TIER_NONE || from == to ? "tier" : to < from ? "dropped" : "promoted";
}

static void describe_tier(FILE *out, json_object *line) {
    fputs(tier_verb(line), out);
    put(out, " %s", line, "from");
    put(out, " -> %s", line, "to");
    put(out, " until %.19sZ", line, "until");
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
    put(out, " (incident %s)", line, "incident");
}

static void describe_agent(FILE *out, json_object *line) {
    fputs(field_is(line, "event", "start")    ? "started"
          : field_is(line, "event", "end")    ? "ended"
          : field_is(line, "event", "policy") ? "has new rules"
          : field_is(line, "event", "grant")  ? "has a new grant"
                                              : "agent",
          out);
    put(out, " at %s", line, "tier");
    if (json_text(line, "granted") && !field_is(line, "tier", json_text(line, "granted")))
        put(out, " (granted %s)", line, "granted");
    put(out, " under policy %s", line, "policy");
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
    json_object *tags = field_is(line, "event", "start") ? json_field(line, "tags", json_type_object) : NULL;
    if (!tags)
        return;
    json_object_object_foreach (tags, key, value)
        fprintf(out, " [%s=%s]", key, json_object_get_string(value) ?: "");
}

static void describe_note(FILE *out, json_object *line) {
    fputs("note, an unchecked claim", out);
    put(out, " from %s", line, "origin");
    put(out, " by %s", line, "by");
    put(out, " (%s)", line, "kind");
    put(out, ": %s", line, "text");
}

static void describe_incident(FILE *out, json_object *line) {
    json_object *agents = json_field(line, "agents", json_type_array);

    fputs(field_is(line, "event", "open")   ? "opened incident"
          : field_is(line, "event", "join") ? "joined incident"
                                            : "incident",
          out);
    put(out, " %s", line, "id");
    put(out, ", which was %s here", line, "earlierId");
    put(out, " (%s)", line, "trigger");
    put(out, ": %s", line, "pattern");
    for (size_t i = 0; agents && i < json_object_array_length(agents); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(agents, i));

        fprintf(out, "%s%s", i == 0 ? " by " : ", ", name ? name : "?");
    }
}

static void describe_lockdown(FILE *out, json_object *line) {
    fputs(field_is(line, "event", "lift") ? "lockdown lifted" : "LOCKDOWN", out);
    if (field_is(line, "event", "freeze"))
        fputs(", frozen,", out);
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
}

static void describe_ack(FILE *out, json_object *line) {
    fputs("acknowledged incident", out);
    put(out, " %s", line, "id");
    put(out, " by %s", line, "by");
}

static void describe_learn(FILE *out, json_object *line) {
    fputs(field_is(line, "event", "start") ? "is LEARNING" : "stopped learning", out);
    put(out, " for %s seconds", line, "seconds");
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
}

static void describe_policy(FILE *out, json_object *line) {
    fputs("applied policy", out);
    put(out, " %s", line, "policy");
    put(out, " to %s running", line, "count");
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
}

static void describe_stage(FILE *out, json_object *line) {
    fputs("stage", out);
    put(out, " %s", line, "id");
    put(out, " of %s", line, "directory");
    put(out, ": %s", line, "event");
    put(out, " (changes: %s)", line, "changes");
    if (json_flag(line, "overwrite"))
        fputs(", overwriting,", out);
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
}

static void describe_daemon(FILE *out, json_object *line) {
    fputs("daemon", out);
    put(out, " %s", line, "event");
    put(out, ": cut a torn line of %s bytes", line, "bytes");
    put(out, " of %s s", line, "seconds");
    put(out, " of %s", line, "file");
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
    put(out, " (version %s)", line, "version");
}

static void describe_loss(FILE *out, json_object *line) {
    fputs("refusals went unrecorded, as the ring or the disk had no room", out);
    put(out, ": %s", line, "count");
}

static void describe_unconfined(FILE *out, json_object *line) {
    fputs("ran UNCONFINED", out);
    put(out, " as %s", line, "source");
    put(out, " since %s", line, "since");
    put(out, ": %s", line, "reason");
}

static void describe_checkpoint(FILE *out, json_object *line) {
    fputs("checkpoint", out);
    put(out, ": line %s of the record", line, "through");
    put(out, " has SHA-256 %s", line, "hash");
}

static void describe_prune(FILE *out, json_object *line) {
    fputs("pruned the record", out);
    put(out, " by %s", line, "reason");
    put(out, ", up to line %s", line, "through");
    put(out, "; lines kept for open incidents: %s", line, "kept");
}

static void describe_result(FILE *out, json_object *line) {
    fputs(json_text(line, "error") ? "ended request" : "answered request", out);
    put(out, " %s", line, "target");
    put(out, " with %s", line, "status");
    put(out, ", %s bytes", line, "received");
    if (json_flag(line, "scrubbed"))
        fputs(", less an echo of the credential", out);
    put(out, ": %s", line, "error");
    put(out, " (%s)", line, "reason");
}

static void describe_approval(FILE *out, json_object *line) {
    bool waits = field_is(line, "event", "asked");

    fputs(waits ? "waits for a person:" : "approval", out);
    if (!waits)
        put(out, " %s:", line, "event");
    put(out, " %s", line, "target");
    put(out, ", tool %s", line, "tool");
    put(out, waits ? "; see `agentmon approvals %s`" : " (%s)", line, "request");
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
}

static void describe_credential(FILE *out, json_object *line) {
    fputs(field_is(line, "event", "revoke") ? "revoked credential" : "restored credential", out);
    put(out, " %s", line, "credential");
    put(out, " by %s", line, "by");
    put(out, ": %s", line, "reason");
}

static void describe_drill(FILE *out, json_object *line) {
    fputs(json_flag(line, "partial") ? "partial drill" : "drill", out);
    put(out, " of %s", line, "policy");
    put(out, " at %s", line, "tier");
    put(out, " by %s", line, "by");
    put(out, " %s", line, "result");
    put(out, ": %s", line, "escaped");
    put(out, " of %s probes escaped", line, "probes");
    put(out, ", %s drifted", line, "drifted");
    put(out, ", and the gap is %s%%", line, "gapPercent");
}

/* A type from a later release: all that it holds, but for what every line has. */
static void describe_unknown(FILE *out, json_object *line) {
    static const char *const common[] = {"v",         "seq",      "time",  "prev", "type", "node",
                                         "workspace", "workload", "agent", "run",  "tags"};

    fputs(text_or(line, "type", "record"), out);
    if (!json_object_is_type(line, json_type_object))
        return;
    json_object_object_foreach (line, key, value) {
        bool is_common = false;

        for (size_t i = 0; i < COUNT_OF(common); i++)
            is_common |= text_equal(key, common[i]);
        if (!is_common)
            fprintf(out, " %s=%s", key, json_line(value));
    }
}

char *record_describe(json_object *line) {
    static const struct {
        const char *type;
        void (*describe)(FILE *out, json_object *line);
    } types[] = {
        {"decision", describe_decision}, {"tier", describe_tier},
        {"agent", describe_agent},       {"incident", describe_incident},
        {"ack", describe_ack},           {"daemon", describe_daemon},
        {"loss", describe_loss},         {"unconfined", describe_unconfined},
        {"learn", describe_learn},       {"policy", describe_policy},
        {"lockdown", describe_lockdown}, {"checkpoint", describe_checkpoint},
        {"prune", describe_prune},       {"result", describe_result},
        {"approval", describe_approval}, {"credential", describe_credential},
        {"stage", describe_stage},       {"drill", describe_drill},
        {"note", describe_note},
    };
    void (*describe)(FILE *, json_object *) = describe_unknown;
    cleanup(freep) char *text = NULL;
    size_t size;

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (field_is(line, "type", types[i].type))
            describe = types[i].describe;
    FILE *out = must(open_memstream(&text, &size));
    describe(out, line);
    fclose(out);
    return text_printable(must(text));
}
