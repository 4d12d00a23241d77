/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "lookup.h"
#include "fingerprint.h"
#include "match.h"

#define LOOKUP_SECONDS 15 /* glibc tries twice, five seconds apart */
#define NODE_NAME_BYTES 64
#define DNS_TYPE_SVCB 64
#define DNS_TYPE_HTTPS 65
#define MAX_SERVICE_LABELS 2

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

SUBPROGRAM int lookup_match(struct lookup *lookup, __u32 slot, const struct host_name *name, __u32 skipped) {
    const struct agent_settings *agent = settings_of(slot), *host = settings_of(HOST_SLOT);

    if (!lookup || !name || !agent || !host)
        return 0;
    struct name_match *match = &lookup->match, *zone = &lookup->zone;
    __u64 text = as_number(name->text) + skipped;

    lookup->stem = name->length - skipped;
    match->rule = match->grant = lookup->opens = lookup->has_namespace = 0;
    match_name(zone, host->ruleset, text, lookup->stem);
    /* A host's resolver has no such zone, and would send the query on. */
    lookup->is_local = (zone->passed & HOST_LOCAL_ZONE) && (agent->flags & AGENT_IS_POD) && !lookup->goes_upstream;
    if (name->odd)
        return 0;
    match_name(match, agent->ruleset, text, lookup->stem);
    lookup->opens = match->rule;

    /* Resolvers try a name with each search suffix first, and give up if one of those cannot be sent. */
    for (int i = 0; i < MAX_SUFFIXES && !match->rule && (zone->stems >> 8 * i) & 0xff; i++) {
        match_name(match, agent->ruleset, text, (zone->stems >> 8 * i) & 0xff);
        if (i == 0 || match->rule)
            lookup->stem = (zone->stems >> 8 * i) & 0xff;
        lookup->opens = zone->passed & HOST_LOCAL_ZONE ? match->rule : 0;
    }
    if (match->rule)
        lookup->is_local = 0;
    __u32 length = lookup->is_local ? length_before_namespace(text, zone->stems & 0xff) : 0;
    if (!length)
        return 0;
    match_name(match, agent->ruleset, text, length);
    if (match->rule) {
        lookup->opens = match->rule;
        lookup->stem = length;
        lookup->has_namespace = 1;
        lookup->is_local = 0;
    }
    return 0;
}

SUBPROGRAM __u32 lookup_searched_stem(struct lookup *lookup, const struct host_name *name) {
    const struct agent_settings *host = settings_of(HOST_SLOT);

    if (!lookup || !name || !host)
        return 0;
    match_name(&lookup->zone, host->ruleset, as_number(name->text), name->length);
    /* A pod's first suffix has its namespace, which the host does not know. */
    return lookup->zone.passed & HOST_LOCAL_ZONE ? 1 : lookup->zone.stems & 0xff;
}

/* Returns 1 if no rule has the name, and it is not quiet. */
SUBPROGRAM int lookup_describe(struct lookup *lookup, __u32 slot, const struct dns_parser *query) {
    if (!lookup || !query)
        return 0;
    struct decision *decision = &lookup->decision;
    const struct name_match *match = &lookup->match;
    __u64 text = as_number(query->name.text);

    __builtin_memset(decision, 0, sizeof(*decision));
    decision->slot = slot;
    decision->grant = match->grant;
    decision->action = ACTION_RESOLVE;
    decision->flags = DECISION_ANY_TASK;
    decision->target_kind = TARGET_IS_NAME;
    decision->text = text;
    decision->text_size = query->name.length;
    decision->stem_size = lookup->stem;
    if (match->rule) {
        /* These bring other addresses, and the key by which a hello hides its server name. */
        if ((query->question_type == DNS_TYPE_HTTPS || query->question_type == DNS_TYPE_SVCB) &&
            !(match->grant & GRANT_TRIPWIRE))
            decision->grant = GRANT_QUIET;
        return 0;
    }
    /* It opens nothing, but the record of a connection then has the name, for `policy suggest`. */
    if (is_learning(slot))
        lookup->opens = NO_NAME_RULE;
    if (lookup->is_local) {
        decision->grant = GRANT(ACCESS_CONNECT, TIER_LEASHED);
        decision->endpoint.port = NAME_IN_CLUSTER_ZONE;
    } else if ((lookup->zone.passed & HOST_QUIET_ZONE) || !lookup->stem || is_own_host_name(text, lookup->stem) ||
               is_own_host_name(text, query->name.length)) {
        decision->grant = GRANT_QUIET;
    }
    return decision->grant != GRANT_QUIET;
}

struct label_search {
    __u64 name;
    __u32 size, count;
};

static long pass_service_label(__u32 at, struct label_search *search) {
    __u8 byte = 0;

    read_kernel(&byte, 1, search->name + at);
    if (byte != '.')
        return at == search->size && byte != '_';
    search->size = at + 1;
    return ++search->count == MAX_SERVICE_LABELS;
}

/* The size of `_http._tcp.` or `_grpc_config.` at the name's start, or 0. */
SUBPROGRAM __u32 service_labels_size(const struct host_name *name) {
    if (!name)
        return 0;
    struct label_search search = {.name = as_number(name->text)};

    bpf_loop(name->length, pass_service_label, &search, 0);
    return search.size;
}

SUBPROGRAM int lookup_judge(struct lookup *lookup, __u32 slot, const struct dns_parser *query) {
    if (!lookup || !query)
        return 0;
    lookup_match(lookup, slot, &query->name, 0);
    __u32 skipped = lookup_describe(lookup, slot, query) ? service_labels_size(&query->name) : 0;

    if (!skipped)
        return 0;
    /* apt, gRPC and browsers ask for a name's service records unbidden, and do without them. */
    lookup_match(lookup, slot, &query->name, skipped);
    if (lookup->match.rule && !(lookup->match.grant & GRANT_TRIPWIRE)) {
        lookup->decision.grant = GRANT_QUIET;
        lookup->decision.endpoint.port = 0;
    }
    lookup->opens = lookup->has_namespace = 0;
    lookup->is_local = lookup->decision.endpoint.port == NAME_IN_CLUSTER_ZONE;
    return 0;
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
    if (!(lookup->is_local | lookup->has_namespace))
        return 0;
    const struct agent_settings *agent = settings_of(decision->slot);
    const struct traffic *traffic = traffic_of(decision->slot);
    if (!agent || !traffic)
        return 0;
    __u32 listed = lookup->has_namespace * decision->stem_size;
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
                        lookup->is_local ? decision->text_size : decision->stem_size);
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
