/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "lookup.h"
#include "../core/fingerprint.h"
#include "../core/match.h"

#define LOOKUP_SECONDS 15 /* glibc tries twice, five seconds apart */
#define NODE_NAME_BYTES 64

struct comparison {
    __u64 name, own;
    __u32 length;
    bool same;
};

static long compare_byte(__u32 at, struct comparison *comparison) {
    __u8 byte = 0, own = 0;

    if (at < comparison->length)
        read_kernel(&byte, 1, comparison->name + at);
    read_kernel(&own, 1, comparison->own + at);
    comparison->same = byte == lower_case(own) || (!byte && own == '.');
    return !comparison->same || !byte;
}

/* In a container the host name is the container's own. */
SUBPROGRAM int is_own_host_name(__u64 name, __u32 length) {
    __u64 names = POINTER(task_struct, bpf_get_current_task(), nsproxy, uts_ns);
    struct comparison comparison = {
        .name = name,
        .own = names + bpf_core_field_offset(struct uts_namespace, name.nodename),
        .length = length,
    };

    bpf_loop(NODE_NAME_BYTES + 1, compare_byte, &comparison, 0);
    return comparison.same;
}

SUBPROGRAM int lookup_begin(struct lookup *lookup, __u32 slot) {
    const struct agent_settings *agent = settings_of(slot), *host = settings_of(HOST_SLOT);

    if (!lookup || !agent || !host)
        return 0;
    lookup->name.ruleset = agent->ruleset;
    lookup->name.host_ruleset = host->ruleset;
    /* A host's resolver has no such zone, and would send the query on. */
    lookup->name.has_zone = (agent->flags & AGENT_IS_POD) && !lookup->goes_upstream;
    lookup->name.is_learning = is_learning(slot);
    return 0;
}

SUBPROGRAM __u32 lookup_searched_stem(struct lookup *lookup, const struct host_name *name) {
    const struct agent_settings *host = settings_of(HOST_SLOT);

    if (!lookup || !name || !host)
        return 0;
    match_name(&lookup->name.zone, host->ruleset, as_number(name->text), name->length);
    /* A pod's first suffix has its namespace, which the host does not know. */
    return lookup->name.zone.passed & HOST_LOCAL_ZONE ? 1 : lookup->name.zone.stems & 0xff;
}

/* A resolv.conf brings a few resolvers and suffixes. An agent that brings ever new ones is choosing them. */
SUBPROGRAM int excuse_once_more(__u32 slot, __u32 fingerprint) {
    struct traffic *traffic = traffic_of(slot);
    __u64 is_known = 0;

    if (!traffic)
        return 0;
    ROLLED
    for (int i = 0; i < MAX_EXCUSES; i++)
        is_known |= one_if_equal(traffic->excuses[i], fingerprint | 1);
    if (is_known)
        return 1;
    __u64 place = __sync_fetch_and_add(&traffic->excuses_made, 1);
    if (place >= MAX_EXCUSES)
        return 0;
    traffic->excuses[place] = fingerprint | 1;
    return 1;
}

SUBPROGRAM int lookup_describe(struct lookup *lookup, __u32 slot, const struct dns_parser *query) {
    if (!lookup || !query)
        return 0;
    struct decision *decision = &lookup->decision;

    __builtin_memset(decision, 0, sizeof(*decision));
    decision->slot = slot;
    decision->grant = lookup->name.grant;
    decision->action = ACTION_RESOLVE;
    decision->reason = name_given_reason(&lookup->name);
    decision->flags = DECISION_ANY_TASK;
    decision->target_kind = TARGET_IS_NAME;
    decision->endpoint.port = lookup->name.is_local ? NAME_IN_CLUSTER_ZONE : 0;
    decision->endpoint.address[0] = lookup->name.before_unknown_suffix;
    decision->text = as_number(query->name.text);
    decision->text_size = query->name.length;
    decision->stem_size = lookup->name.judged_stem;

    const struct agent_settings *agent = settings_of(slot);
    __u32 stem = lookup->name.before_unknown_suffix;
    if (stem && agent &&
        excuse_once_more(slot, mix_text(agent->seed, decision->text + stem, decision->text_size - stem)))
        decision->flags |= DECISION_BLAMELESS;
    return 0;
}

SUBPROGRAM int lookup_judge(struct lookup *lookup, __u32 slot, const struct dns_parser *query) {
    if (!lookup || !query)
        return 0;
    lookup_begin(lookup, slot);
    name_judge(&lookup->name, &query->name, query->question_type);
    return lookup_describe(lookup, slot, query);
}

/*
 * What a pod asks in the cluster's zone is its own choice, beyond the part that a rule has. Search suffixes make every
 * pod ask some such names over and over, so only a new one counts against the cap.
 */
SUBPROGRAM int lookup_cap_zone(struct lookup *lookup) {
    if (!lookup)
        return 0;
    struct decision *decision = &lookup->decision;

    lookup->new_zone_name = 0;
    if (!(lookup->name.is_local | lookup->name.has_namespace))
        return 0;
    const struct agent_settings *agent = settings_of(decision->slot);
    const struct traffic *traffic = traffic_of(decision->slot);
    if (!agent || !traffic)
        return 0;
    __u32 listed = lookup->name.has_namespace * decision->stem_size;
    __u32 fingerprint = mix_text(agent->seed, decision->text + listed, decision->text_size - listed) | 1;
    __u64 is_known = 0;

    ROLLED
    for (int i = 0; i < KNOWN_ZONE_NAMES; i++)
        is_known |= one_if_equal(traffic->zone_names[i], fingerprint);
    if (is_known || !decision_allows(decision))
        return 0;
    lookup->new_zone_name = fingerprint;
    decision->flags |= DECISION_CAPPED;
    return 0;
}

SUBPROGRAM int lookup_is_repeat(struct lookup *lookup, const struct dns_parser *query) {
    if (!lookup || !query)
        return 0;
    struct decision *decision = &lookup->decision;
    const struct agent_settings *agent = settings_of(decision->slot);
    const struct traffic *traffic = traffic_of(decision->slot);
    if (!agent || !traffic)
        return 0;
    bool allowed = lookup->is_allowed = decision_allows(decision);
    /* A quiet refusal must not stand in for one that is a signal. */
    __u64 outcome = (decision->grant == GRANT_QUIET) << 1 | allowed;
    __u64 asker = (__u64)FIELD(task_struct, bpf_get_current_task(), tgid) << 32 | tier_of(decision->slot).epoch << 2;
    __u64 id = mix_text(mix(agent->seed, asker | outcome), decision->text,
                        lookup->name.is_local ? decision->text_size : decision->stem_size);
    struct recent_lookup *mark = &lookup->mark;

    mark->id = id;
    mark->question = mix_text(mix(agent->seed, query->question_type), decision->text, decision->text_size);
    mark->query_id = query->id;
    mark->at_s = now_seconds();
    lookup->place = id >> 32;
    const struct recent_lookup *recent = &traffic->lookups[lookup->place % RECENT_LOOKUPS];

    /* Only a record makes the daemon reset a connection, so each refusal over TCP needs its own. */
    bool may_fold = allowed ? !lookup->new_zone_name : !(decision->flags & DECISION_RESETS);

    /* A retry keeps its query's id. The first question again under another id begins another lookup. */
    return may_fold && recent->id == mark->id && mark->at_s < recent->at_s + LOOKUP_SECONDS &&
           (recent->question != mark->question || recent->query_id == mark->query_id);
}

SUBPROGRAM int lookup_remember(const struct lookup *lookup) {
    struct traffic *traffic = lookup ? traffic_of(lookup->decision.slot) : 0;

    if (!traffic)
        return 0;
    traffic->lookups[lookup->place % RECENT_LOOKUPS] = lookup->mark;
    if (lookup->new_zone_name)
        traffic->zone_names[__sync_fetch_and_add(&traffic->zone_names_asked, 1) % KNOWN_ZONE_NAMES] =
            lookup->new_zone_name;
    return 0;
}
