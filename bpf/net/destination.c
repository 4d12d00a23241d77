/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "destination.h"
#include "addresses.h"

SUBPROGRAM int is_resolver(const struct endpoint *endpoint) {
    return endpoint && endpoint->port == DNS_PORT && (host_grant(endpoint) & HOST_RESOLVER);
}

SUBPROGRAM int is_upstream_resolver(const struct endpoint *endpoint) {
    return endpoint && (host_grant(endpoint) & HOST_UPSTREAM_RESOLVER);
}

struct name_search {
    const struct learned_address *learned;
    __u64 ruleset;
    struct endpoint endpoint;
    __u32 now_s;
    __u32 current, lapsed;
    __u32 rule; /* that gives `current` its lowest tier */
};

static long try_name(__u32 way, struct name_search *search) {
    __u64 index = way;

    keep_bounds(index);
    if (index >= RULES_PER_ADDRESS || !search->learned->names[index].rule)
        return 1;
    __u32 grant = match_name_port(search->ruleset, search->learned->names[index].rule, &search->endpoint);
    if (search->learned->names[index].lapses_s <= search->now_s) {
        search->lapsed |= grant;
        return 0;
    }
    if (grant & ~search->current & GRANT(ACCESS_CONNECT, TIER_PRACTICE))
        search->rule = search->learned->names[index].rule;
    search->current |= grant;
    return 0;
}

SUBPROGRAM int destination_add_names(struct decision *decision, __u64 ruleset) {
    if (!decision)
        return 0;
    struct address_key key = address_key_of(decision->slot, decision->endpoint.address);
    struct name_search search = {.learned = address_find(&key), .ruleset = ruleset, .endpoint = decision->endpoint};
    const __u32 allows = GRANT(ACCESS_CONNECT, TIER_PRACTICE);

    if (!search.learned) {
        if (decision->grant || is_learning(decision->slot) || address_needs_literal_rule(&decision->endpoint))
            return 0;
        __u32 rule = address_evicted_rule(&key);

        if (rule && (match_name_port(ruleset, rule, &search.endpoint) & allows)) {
            decision->reason = REASON_LAPSED;
            decision->flags |= DECISION_BLAMELESS;
        }
        return 0;
    }
    decision->text = as_number(search.learned->name);
    decision->text_size = search.learned->name_length;
    if (address_needs_literal_rule(&decision->endpoint))
        return 0;
    /* QUIC hides its server name. Clients try it beside TCP and fall back, so it is refused without blame. */
    bool quic = search.endpoint.protocol == PROTOCOL_UDP && search.endpoint.port == TLS_PORT;
    if (quic)
        search.endpoint.protocol = PROTOCOL_TCP;
    search.now_s = now_seconds();
    bpf_loop(RULES_PER_ADDRESS, try_name, &search, 0);

    decision->rule = search.rule;
    if (!quic)
        decision->grant |= search.current;
    if (!(decision->grant & allows) && ((search.current | search.lapsed) & allows)) {
        decision->reason = quic ? REASON_QUIC : REASON_LAPSED;
        decision->flags |= DECISION_BLAMELESS;
    }
    return 0;
}

/* Turns 127.0.0.1 into ::1, and back. */
static __always_inline void swap_localhost(struct endpoint *endpoint) {
    endpoint->address[2] ^= IPV4_MAPPED_WORD;
    endpoint->address[3] ^= bpf_htonl(IPV4(127, 0, 0, 1) ^ 1);
}

SUBPROGRAM int destination_excuse_localhost(struct decision *decision, __u64 ruleset) {
    struct endpoint *endpoint = decision ? &decision->endpoint : 0;

    if (!endpoint || !address_is_loopback(endpoint) ||
        address_word(endpoint, 3) != (endpoint_is_ipv4(endpoint) ? IPV4(127, 0, 0, 1) : 1))
        return 0;
    if (decision->grant & (GRANT(ACCESS_CONNECT, TIER_PRACTICE) | GRANT_NEVER))
        return 0;
    /* In place, since the stack has no room for a copy. */
    swap_localhost(endpoint);
    if (grant_lowest_tier(match_endpoint(ruleset, endpoint), ACCESS_CONNECT) != TIER_NONE)
        decision->flags |= DECISION_BLAMELESS;
    swap_localhost(endpoint);
    return 0;
}
