#include "record/entry.h"

/* A layout lists a type's keys in their order. It is part of the format, so keys are added and never moved. */
struct slot {
    enum {
        END,
        ALWAYS, /* a text or a tier that is missing is written as null */
        IF_SET,
        ALONG, /* if the key before it was written */
    } when;
    enum entry_key key;
};

/* clang-format off */
#define HAS(member) {ALWAYS, KEY(member)}
#define MAY(member) {IF_SET, KEY(member)}
#define AND(member) {ALONG, KEY(member)}
#define LAYOUT(...) (const struct slot[]){__VA_ARGS__, {END, 0}}

#define NAMES HAS(workspace), HAS(workload), HAS(agent)
#define CAUSE HAS(by), HAS(reason)

/* A hook's decision and a request each set some of these. */
#define TARGET \
    HAS(target), MAY(request), MAY(route), MAY(method), MAY(path), MAY(suffix), MAY(protocol), MAY(peer), MAY(name), \
    MAY(query), MAY(upstream), MAY(tool), MAY(tools), MAY(tool_count), MAY(guard), MAY(mapping), MAY(arguments), \
    MAY(arguments_cut), MAY(credential), MAY(trace), MAY(redacted), MAY(secrets), MAY(bytes)

static const struct slot decision_layout[] = {
    HAS(tier), HAS(action), TARGET, HAS(verdict), HAS(reason), HAS(allowed_at), HAS(count), HAS(pid), MAY(parent_pid),
    HAS(program), MAY(approved_by), MAY(signal),
};

/* The types up to ENTRY_UNCONFINED begin with their agent's identity, and these keys follow it. */
static const struct slot *const layouts[ENTRY_TYPE_COUNT] = {
    [ENTRY_RESULT] = LAYOUT(HAS(target), HAS(request), MAY(status), MAY(received), MAY(micros), MAY(scrubbed),
                            MAY(error), AND(reason)),
    [ENTRY_APPROVAL] = LAYOUT(HAS(event), TARGET, MAY(by), AND(reason)),
    [ENTRY_AGENT] = LAYOUT(HAS(event), HAS(tier), HAS(granted), HAS(policy_hash), HAS(cgroup), HAS(source),
                           MAY(pod_uid), AND(image), HAS(workdir), HAS(home), HAS(by), MAY(reason)),
    [ENTRY_LEARN] = LAYOUT(HAS(event), MAY(seconds), CAUSE),
    [ENTRY_LOSS] = LAYOUT(HAS(count)),
    [ENTRY_UNCONFINED] = LAYOUT(HAS(source), HAS(cgroup), HAS(since), HAS(reason)),
    [ENTRY_TIER] = LAYOUT(NAMES, MAY(run), MAY(tags), HAS(from), HAS(to), CAUSE, MAY(until), MAY(incident)),
    [ENTRY_NOTE] = LAYOUT(NAMES, HAS(run), MAY(tags), HAS(claim), HAS(kind), HAS(text), HAS(origin), HAS(by),
                          MAY(through_person)),
    [ENTRY_STAGE] = LAYOUT(NAMES, HAS(run), HAS(event), HAS(id), HAS(directory), MAY(changes), AND(overwrite), HAS(by),
                           MAY(reason)),
    [ENTRY_INCIDENT] = LAYOUT(HAS(workspace), HAS(id), HAS(event), HAS(trigger), HAS(pattern), MAY(agents),
                              MAY(earlier_id)),
    [ENTRY_ACK] = LAYOUT(HAS(workspace), HAS(id), HAS(by)),
    [ENTRY_LOCKDOWN] = LAYOUT(HAS(workspace), HAS(event), CAUSE, MAY(pods)),
    [ENTRY_POLICY] = LAYOUT(HAS(policy), HAS(policy_hash), HAS(count), CAUSE),
    [ENTRY_CREDENTIAL] = LAYOUT(HAS(credential), HAS(event), CAUSE),
    [ENTRY_DRILL] = LAYOUT(HAS(workspace), HAS(policy), HAS(policy_hash), HAS(tier), HAS(by), HAS(result), HAS(partial),
                           HAS(probes), HAS(computed), HAS(contained), HAS(escaped), HAS(allowed_by_policy),
                           HAS(inconclusive), HAS(drifted), HAS(repeat), HAS(gap_percent), HAS(escapes),
                           HAS(misconfigured), HAS(worsened)),
    [ENTRY_DAEMON] = LAYOUT(HAS(event), HAS(version), MAY(by), MAY(reason), MAY(file), MAY(since), MAY(seconds),
                            MAY(bytes)),
    [ENTRY_CHECKPOINT] = LAYOUT(HAS(through), HAS(hash)),
    [ENTRY_PRUNE] = LAYOUT(HAS(through), HAS(segments), HAS(bytes), HAS(reason), MAY(kept), AND(kept_hash),
                           MAY(kept_changed)),
};
/* clang-format on */

static void put_list(struct fields *fields, const struct text_list *list) {
    fields_put(fields, "[");
    for (size_t i = 0; i < list->count; i++) {
        fields_put(fields, i ? "," : "");
        fields_text_value(fields, text_list_at(list, i) ?: "");
    }
    fields_put(fields, "]");
}

/* For each kind, whether a member is set, and how its value is written. */
#define WRITE_TEXT(value) (value) != NULL, fields_text_value(fields, value)
#define WRITE_NUMBER(value) (value) != 0, fields_number_value(fields, value)
#define WRITE_OPTIONAL(number) (number).is_set, fields_number_value(fields, (number).value)
#define WRITE_FLAG(value) (value), fields_put(fields, (value) ? "true" : "false")
#define WRITE_TEXTS(list) (list).items || (list).array, put_list(fields, &(list))
#define WRITE_TAGS(tags) (tags).spelled || (tags).object, fields_put(fields, (tags).spelled ?: json_line((tags).object))
#define WRITE_TYPE(value) true, fields_text_value(fields, entry_type_name(value))
#define WRITE_TIER(value) (value) != TIER_NONE, fields_text_value(fields, tier_name(value))
#define WRITE_ACTION(value) true, fields_text_value(fields, action_name(value))
#define WRITE_VERDICT(value) true, fields_text_value(fields, verdict_name(value))
#define PUT_IF(spelling, is_set, put) ((is_due || (is_set)) && (fields_key(fields, spelling), (put), true))
#define PUT(...) PUT_IF(__VA_ARGS__)
#define AS_CASE(kind, member, spelling)                                                                                \
    case KEY(member):                                                                                                  \
        return PUT(spelling, WRITE_##kind(entry->member));

/* Returns whether it wrote the key, which it does if that is due or set. */
static inline __attribute__((always_inline)) bool put_key(const struct entry *entry, enum entry_key key, bool is_due,
                                                          struct fields *fields) {
    switch (key) {
        ENTRY_KEYS(AS_CASE)
    default:
        return false;
    }
}

static void put_layout(const struct entry *entry, const struct slot *slot, struct fields *fields) {
    for (bool was_written = false; slot && slot->when != END; slot++)
        if (slot->when != ALONG || was_written)
            was_written = put_key(entry, slot->key, slot->when != IF_SET, fields);
}

void entry_write_identity(const struct entry *entry, struct fields *fields) {
    put_layout(entry, LAYOUT(NAMES, HAS(policy), HAS(run), MAY(tags)), fields);
}

void entry_write_request(const struct entry *entry, struct fields *fields) {
    put_layout(entry, LAYOUT(TARGET), fields);
}

void entry_write(const struct entry *entry, struct fields *fields) {
    if (entry->identity)
        fields_append(fields, entry->identity->text, entry->identity->size);
    else if (entry->type <= ENTRY_UNCONFINED && entry->workspace)
        entry_write_identity(entry, fields);
    else if (entry->type == ENTRY_DECISION)
        put_layout(entry, LAYOUT(HAS(agent)), fields);
    if (entry->type != ENTRY_DECISION) {
        put_layout(entry, layouts[entry->type], fields);
        return;
    }
    /* Decisions come by the hundred thousand. Unrolled, their layout costs no more than code written by hand. */
#pragma GCC unroll 64
    for (size_t i = 0; i < COUNT_OF(decision_layout); i++)
        put_key(entry, decision_layout[i].key, decision_layout[i].when == ALWAYS, fields);
}
