/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "names.h"

#define DNS_TYPE_SVCB 64
#define DNS_TYPE_HTTPS 65
#define MAX_SERVICE_LABELS 2
#define MAX_LABELS_BEFORE_SUFFIX 6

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
    bounded_loop(length, count_dot, &search);
    return search.dots > 1 ? search.last : 0;
}

SUBPROGRAM int name_find(struct name_lookup *lookup, const struct host_name *name, __u32 skipped) {
    if (!lookup || !name)
        return 0;
    struct name_match *match = &lookup->match, *zone = &lookup->zone;
    __u64 text = as_number(name->text) + skipped;

    lookup->stem = name->length - skipped;
    match->rule = match->grant = lookup->opens = lookup->has_namespace = 0;
    match_name(zone, lookup->host_ruleset, text, lookup->stem);
    lookup->is_local = (zone->passed & HOST_LOCAL_ZONE) && lookup->has_zone;
    if (name->odd)
        return 0;
    match_name(match, lookup->ruleset, text, lookup->stem);
    lookup->opens = match->rule;

    /* Resolvers try a name with each search suffix first, and give up if one of those cannot be sent. */
    for (int i = 0; i < MAX_SUFFIXES && !match->rule && (zone->stems >> 8 * i) & 0xff; i++) {
        match_name(match, lookup->ruleset, text, (zone->stems >> 8 * i) & 0xff);
        if (i == 0 || match->rule)
            lookup->stem = (zone->stems >> 8 * i) & 0xff;
        lookup->opens = zone->passed & HOST_LOCAL_ZONE ? match->rule : 0;
    }
    if (match->rule)
        lookup->is_local = 0;
    __u32 length = lookup->is_local ? length_before_namespace(text, zone->stems & 0xff) : 0;
    if (!length)
        return 0;
    match_name(match, lookup->ruleset, text, length);
    if (match->rule) {
        lookup->opens = match->rule;
        lookup->stem = length;
        lookup->has_namespace = 1;
        lookup->is_local = 0;
    }
    return 0;
}

/* Returns 1 if no rule has the name, and it is not quiet. */
SUBPROGRAM int name_weigh(struct name_lookup *lookup, const struct host_name *name, __u32 question_type) {
    if (!lookup || !name)
        return 0;
    __u64 text = as_number(name->text);

    lookup->grant = lookup->match.grant;
    lookup->judged_stem = lookup->stem;
    lookup->before_unknown_suffix = 0;
    if (lookup->match.rule) {
        /* These bring other addresses, and the key by which a hello hides its server name. */
        if ((question_type == DNS_TYPE_HTTPS || question_type == DNS_TYPE_SVCB) && !(lookup->grant & GRANT_TRIPWIRE))
            lookup->grant = GRANT_QUIET;
        return 0;
    }
    /* It opens nothing, but the record of a connection then has the name, for `policy suggest`. */
    if (lookup->is_learning)
        lookup->opens = NO_NAME_RULE;
    if (lookup->is_local)
        lookup->grant = GRANT(ACCESS_CONNECT, TIER_LEASHED);
    else if ((lookup->zone.passed & HOST_QUIET_ZONE) || !lookup->stem || is_own_host_name(text, lookup->stem) ||
             is_own_host_name(text, name->length))
        lookup->grant = GRANT_QUIET;
    return lookup->grant != GRANT_QUIET;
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
SUBPROGRAM __u32 name_service_labels(const struct host_name *name) {
    if (!name)
        return 0;
    struct label_search search = {.name = as_number(name->text)};

    bounded_loop(name->length, pass_service_label, &search);
    return search.size;
}

/* apt, gRPC and browsers ask for a name's service records unbidden, and do without them. */
SUBPROGRAM int name_excuse_service(struct name_lookup *lookup) {
    if (!lookup)
        return 0;
    if (lookup->match.rule && !(lookup->match.grant & GRANT_TRIPWIRE)) {
        lookup->grant = GRANT_QUIET;
        lookup->is_local = 0;
    }
    lookup->opens = lookup->has_namespace = 0;
    return 0;
}

static long stop_at_dot(__u32 turn, struct dot_search *search) {
    __u8 byte = 0;

    (void)turn;
    read_kernel(&byte, 1, search->name + search->last);
    search->last += byte != '.';
    return byte == '.';
}

/* Of the first dot from `from` on, or `length`. */
SUBPROGRAM __u32 place_of_dot(__u64 name, __u32 from, __u32 length) {
    struct dot_search search = {.name = name, .last = from};

    bounded_loop(length - lesser(from, length), stop_at_dot, &search);
    return search.last;
}

/*
 * A resolver appends the suffixes of its own resolv.conf, which may have changed a moment ago, or be a container's.
 * Such a query cannot leave, but the agent did not choose it.
 */
SUBPROGRAM int name_excuse_suffix(struct name_lookup *lookup, const struct host_name *name, __u32 skipped) {
    if (!lookup || !name || lookup->grant || lookup->is_learning || name->odd)
        return 0;
    __u64 text = as_number(name->text) + skipped;
    __u32 length = name->length - skipped, end = 0;

    ROLLED
    for (int labels = 0; labels < MAX_LABELS_BEFORE_SUFFIX; labels++) {
        end = place_of_dot(text, end + 1, length);
        if (end >= length)
            break;
        match_name(&lookup->match, lookup->ruleset, text, end);
        if (name_is_expected(lookup->match.grant) || is_own_host_name(text, end)) {
            lookup->before_unknown_suffix = skipped + end;
            break;
        }
    }
    return 0;
}
