/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "lookup.h"
#include "fingerprint.h"
#include "match.h"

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

struct dot_search {
    __u64 name;
    __u32 dots, last;
};

static long count_dot(__u32 at, struct dot_search *search) {
    __u8 byte = 0;

    read_kernel(&byte, 1, search->name + at);
    if (byte == '.') {
        search->dots++;
        search->last = at;
    }
    return 0;
}

/*
 * The length of NAME in NAME.NAMESPACE.svc.cluster.local, or 0: a pod's first search suffix is one that the host does
 * not have. `length` is that of the name without its longest known suffix. NAME must have a dot, or a rule for `db`
 * would open that service of every namespace.
 */
SUBPROGRAM __u32 length_before_namespace(__u64 local_name, __u32 length) {
    struct dot_search search = {.name = local_name};
    char zone[5] = {0};

    read_kernel(zone, sizeof(zone), local_name + length);
    if (zone[0] != '.' || zone[1] != 's' || zone[2] != 'v' || zone[3] != 'c' || zone[4] != '.')
        return 0;
    bpf_loop(length, count_dot, &search, 0);
    return search.dots > 1 ? search.last : 0;
}

/* Describes the decision, once lookup_judge has matched the name. `stem` is its length without a search suffix. */
SUBPROGRAM int lookup_describe(struct lookup *lookup, const struct host_name *name, __u32 stem) {
    if (!lookup || !name)
        return 0;
    struct decision *decision = &lookup->decision;
    const struct name_match *match = &lookup->match, *zone = &lookup->zone;
    __u64 text = as_number(name->text);

    decision->grant = match->grant;
    decision->action = ACTION_RESOLVE;
    decision->flags = DECISION_ANY_TASK;
    decision->target_kind = TARGET_IS_NAME;
    decision->text = text;
    decision->text_size = name->length;
    decision->stem_size = stem;
    lookup->is_local = (zone->passed & HOST_LOCAL_ZONE) && !match->rule;
    /* It opens nothing, but the record of a connection then has the name, for `policy suggest`. */
    if (!match->rule && is_learning(decision->slot))
        lookup->opens = NO_NAME_RULE;
    if (lookup->is_local)
        decision->grant = GRANT(ACCESS_CONNECT, TIER_LEASHED);
    else if (!match->rule && ((zone->passed & HOST_QUIET_ZONE) || !stem || is_own_host_name(text, stem) ||
                              is_own_host_name(text, name->length)))
        decision->grant = GRANT_QUIET;
    return 0;
}

SUBPROGRAM int lookup_judge(struct lookup *lookup, __u32 slot, const struct host_name *name) {
    const struct agent_settings *agent = settings_of(slot), *host = settings_of(HOST_SLOT);

    if (!lookup || !name || !agent || !host)
        return 0;
    lookup->decision = (struct decision){.slot = slot};
    lookup->match.rule = lookup->match.grant = lookup->is_allowed = 0;
    struct name_match *match = &lookup->match, *zone = &lookup->zone;
    __u64 text = as_number(name->text);
    __u32 stem = name->length;
    match_name(zone, host->ruleset, text, name->length);
    if (!name->odd)
        match_name(match, agent->ruleset, text, name->length);
    bool local = zone->passed & HOST_LOCAL_ZONE;
    lookup->opens = match->rule;

    /* Resolvers try a name with each search suffix first, and give up if one of those cannot be sent. */
    for (int i = 0; i < MAX_SUFFIXES && !name->odd && !match->rule && (zone->stems >> 8 * i) & 0xff; i++) {
        __u32 length = (zone->stems >> 8 * i) & 0xff;

        match_name(match, agent->ruleset, text, length);
        if (i == 0 || match->rule)
            stem = length;
        lookup->opens = local ? match->rule : 0;
    }
    __u32 in_pod = local && !name->odd && !match->rule ? length_before_namespace(text, zone->stems & 0xff) : 0;
    if (in_pod) {
        match_name(match, agent->ruleset, text, in_pod);
        lookup->opens = match->rule;
        if (match->rule)
            stem = in_pod;
    }

    return lookup_describe(lookup, name, stem);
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
    if (lookup->is_local && allowed)
        return 1;

    __u64 asker = (__u64)FIELD(task_struct, bpf_get_current_task(), tgid) << 32 | tier_of(decision->slot).epoch << 1;
    __u64 id = mix_text(mix(agent->seed, asker | allowed), decision->text, decision->stem_size);
    struct recent_lookup *mark = &lookup->mark;

    mark->id = id;
    mark->question = mix_text(mix(agent->seed, query->question_type), decision->text, decision->text_size);
    mark->query_id = query->id;
    mark->at_s = now_seconds();
    lookup->place = id >> 32;
    const struct recent_lookup *recent = &traffic->lookups[lookup->place % RECENT_LOOKUPS];

    /* Only a record makes the daemon reset a connection, so each refusal over TCP needs its own. */
    bool may_fold = allowed || !(decision->flags & DECISION_RESETS);

    /* A retry keeps its query's id. The first question again under another id begins another lookup. */
    return may_fold && recent->id == mark->id && mark->at_s < recent->at_s + LOOKUP_SECONDS &&
           (recent->question != mark->question || recent->query_id == mark->query_id);
}

SUBPROGRAM int lookup_remember(const struct lookup *lookup) {
    struct traffic *traffic = lookup ? traffic_of(lookup->decision.slot) : 0;

    if (traffic)
        traffic->lookups[lookup->place % RECENT_LOOKUPS] = lookup->mark;
    return 0;
}
