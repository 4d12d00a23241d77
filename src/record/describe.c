#include "record/describe.h"

#include "base/memory.h"

/* A key's value through a pattern. It is left out if the value is absent, null or empty; a flag, unless it is true. */
struct phrase {
    const char *pattern;
    enum entry_key key;
};

/* clang-format off */
#define SAY(pattern, member) {pattern, KEY(member)}
#define PHRASES(...) (const struct phrase[]){__VA_ARGS__, {0}}
#define BY SAY(" by %s", by)
#define CAUSE BY, SAY(": %s", reason)

/* The first row that fits the type and the event is taken. What depends on more than one key is in the code below. */
static const struct wording {
    enum entry_type type;
    const char *event, *opening;
    const struct phrase *phrases; /* NULL for those of the next row */
} wordings[] = {
    {ENTRY_AGENT, "start", "started", NULL},
    {ENTRY_AGENT, "end", "ended", NULL},
    {ENTRY_AGENT, "policy", "has new rules", NULL},
    {ENTRY_AGENT, "grant", "has a new grant", NULL},
    {ENTRY_AGENT, NULL, "agent", PHRASES(SAY(" at %s", tier), SAY(" (granted %s)", granted),
                                         SAY(" under policy %s", policy), CAUSE)},
    {ENTRY_TIER, NULL, "tier", PHRASES(SAY(" %s", from), SAY(" -> %s", to), SAY(" until %.19sZ", until), CAUSE,
                                       SAY(" (incident %s)", incident))},
    {ENTRY_NOTE, NULL, "note, an unchecked claim", PHRASES(SAY(" from %s", origin), BY, SAY(" (%s)", kind),
                                                           SAY(": %s", text))},
    {ENTRY_INCIDENT, "open", "opened incident", NULL},
    {ENTRY_INCIDENT, "join", "joined incident", NULL},
    {ENTRY_INCIDENT, NULL, "incident", PHRASES(SAY(" %s", id), SAY(", which was %s here", earlier_id),
                                               SAY(" (%s)", trigger), SAY(": %s", pattern))},
    {ENTRY_LOCKDOWN, "lift", "lockdown lifted", NULL},
    {ENTRY_LOCKDOWN, "freeze", "LOCKDOWN, frozen,", NULL},
    {ENTRY_LOCKDOWN, NULL, "LOCKDOWN", PHRASES(CAUSE)},
    {ENTRY_ACK, NULL, "acknowledged incident", PHRASES(SAY(" %s", id), BY)},
    {ENTRY_LEARN, "start", "is LEARNING", NULL},
    {ENTRY_LEARN, NULL, "stopped learning", PHRASES(SAY(" for %s seconds", seconds), CAUSE)},
    {ENTRY_POLICY, NULL, "applied policy", PHRASES(SAY(" %s", policy), SAY(" to %s running", count), CAUSE)},
    {ENTRY_STAGE, NULL, "stage", PHRASES(SAY(" %s", id), SAY(" of %s", directory), SAY(": %s", event),
                                         SAY(" (changes: %s)", changes), SAY(", overwriting,", overwrite), CAUSE)},
    {ENTRY_DAEMON, NULL, "daemon", PHRASES(SAY(" %s", event), SAY(": cut a torn line of %s bytes", bytes),
                                           SAY(" of %s s", seconds), SAY(" of %s", file), CAUSE,
                                           SAY(" (version %s)", version))},
    {ENTRY_LOSS, NULL, "refusals went unrecorded, as the ring or the disk had no room", PHRASES(SAY(": %s", count))},
    {ENTRY_UNCONFINED, NULL, "ran UNCONFINED", PHRASES(SAY(" as %s", source), SAY(" since %s", since),
                                                       SAY(": %s", reason))},
    {ENTRY_CHECKPOINT, NULL, "checkpoint", PHRASES(SAY(": line %s of the record", through),
                                                   SAY(" has SHA-256 %s", hash))},
    {ENTRY_PRUNE, NULL, "pruned the record", PHRASES(SAY(" by %s", reason), SAY(", up to line %s", through),
                                                     SAY("; lines kept for open incidents: %s", kept))},
    {ENTRY_RESULT, NULL, "answered request", PHRASES(SAY(" %s", target), SAY(" with %s", status),
                                                     SAY(", %s bytes", received),
                                                     SAY(", less an echo of the credential", scrubbed),
                                                     SAY(": %s", error), SAY(" (%s)", reason))},
    {ENTRY_APPROVAL, "asked", "waits for a person:", PHRASES(SAY(" %s", target), SAY(", tool %s", tool),
                                                             SAY("; see `agentmon approvals %s`", request), CAUSE)},
    {ENTRY_APPROVAL, NULL, "approval", PHRASES(SAY(" %s:", event), SAY(" %s", target), SAY(", tool %s", tool),
                                               SAY(" (%s)", request), CAUSE)},
    {ENTRY_CREDENTIAL, "revoke", "revoked credential", NULL},
    {ENTRY_CREDENTIAL, NULL, "restored credential", PHRASES(SAY(" %s", credential), CAUSE)},
    {ENTRY_DRILL, NULL, "drill", PHRASES(SAY(" of %s", policy), SAY(" at %s", tier), BY, SAY(" %s", result),
                                         SAY(": %s", escaped), SAY(" of %s probes escaped", probes),
                                         SAY(", %s drifted", drifted), SAY(", and the gap is %s%%", gap_percent))},
};
/* clang-format on */

static void put(FILE *out, const struct entry *entry, const struct phrase *phrase) {
    for (; phrase->pattern; phrase++) {
        json_object *value = entry_value(entry, phrase->key);
        const char *text = json_object_get_string(value) ?: "";

        if (phrase->key == KEY(granted) && text_equal(text, entry_shown(entry, KEY(tier))))
            continue;
        if (strchr(phrase->pattern, '%') ? *text : json_object_is_type(value, json_type_boolean) && *text == 't')
            fprintf(out, phrase->pattern, text);
    }
}

static void describe_decision(FILE *out, const struct entry *entry) {
    fputs(entry->verdict == VERDICT_DENY ? "refused" : entry->verdict == VERDICT_ALLOW ? "allowed" : "decision", out);
    put(out, entry,
        PHRASES(SAY(" %s", action), SAY(text_is(entry->protocol, "udp") ? " udp://%s" : " %s", target),
                SAY(", tool %s", tool)));
    for (size_t i = 1; i < entry->arguments.count; i++)
        fprintf(out, " %s", json_line(json_object_array_get_idx(entry->arguments.array, i)));
    put(out, entry,
        PHRASES(SAY(" as a library", mapping), SAY(" [%s]", name), SAY(" [asked as %s]", query),
                SAY(" from %s", peer)));
    if (entry->reason && !text_equal(entry->reason, reason_name(REASON_LISTED))) {
        fprintf(out, " (%s", entry->reason);
        put(out, entry, PHRASES(SAY("; allowed at %s", allowed_at)));
        fputs(")", out);
    }
    put(out, entry,
        PHRASES(SAY(" by %s", program), SAY(" by %s", approved_by), SAY(", stripped of %s", redacted),
                SAY(", holding %s", secrets)));
    if (entry->count > 1)
        put(out, entry, PHRASES(SAY(" x%s", count)));
    fputs(entry->signal ? ", a signal" : "", out);
}

static const char *opening_of(const struct entry *entry, const struct wording *wording) {
    if (entry->type == ENTRY_TIER && entry->from != TIER_NONE && entry->to != TIER_NONE && entry->from != entry->to)
        return entry->to < entry->from ? "dropped" : "promoted";
    if (entry->type == ENTRY_RESULT && entry->error)
        return "ended request";
    return entry->type == ENTRY_DRILL && entry->partial ? "partial drill" : wording->opening;
}

static void describe_by_wording(FILE *out, const struct entry *entry) {
    const struct wording *wording = wordings;

    while (wording->type != entry->type || (wording->event && !text_is(wording->event, entry->event)))
        wording++;
    fputs(opening_of(entry, wording), out);
    while (!wording->phrases)
        wording++;
    put(out, entry, wording->phrases);
    for (size_t i = 0; entry->type == ENTRY_INCIDENT && i < entry->agents.count; i++)
        fprintf(out, "%s%s", i == 0 ? " by " : ", ", text_list_at(&entry->agents, i) ?: "?");
    if (!entry_is(entry, ENTRY_AGENT, "start") || !entry->tags.object)
        return;
    json_object_object_foreach (entry->tags.object, key, value)
        fprintf(out, " [%s=%s]", key, json_object_get_string(value) ?: "");
}

/* A type from a later release: all that it holds, but for what every line has and whom it is about. */
static void describe_unknown(FILE *out, const struct entry *entry) {
    fputs(json_text(entry->json, entry_key_name(KEY(type))) ?: "record", out);
    if (!json_object_is_type(entry->json, json_type_object))
        return;
    json_object_object_foreach (entry->json, spelling, value) {
        bool is_common = false;

        for (enum entry_key key = 0; key <= KEY(tags); key++)
            is_common |= text_equal(spelling, entry_key_name(key));
        if (!is_common)
            fprintf(out, " %s=%s", spelling, json_line(value));
    }
}

char *record_describe(const struct entry *entry) {
    cleanup(freep) char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    if (entry->type == ENTRY_DECISION)
        describe_decision(out, entry);
    else if (entry->type == ENTRY_UNKNOWN)
        describe_unknown(out, entry);
    else
        describe_by_wording(out, entry);
    fclose(out);
    return text_printable(must(text));
}
