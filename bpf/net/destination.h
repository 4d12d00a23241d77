/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What an agent's rules, and the answers that it has had, say of one address and port. */

#include "../core/maps.h"
#include "../core/match.h"
#include "../core/verdict.h"
#include "agentmon/address.h"
#include "agentmon/socket.h"

#define DNS_PORT 53
#define TLS_PORT 443

/* Adds the grants of the names that have led to the address. */
int destination_add_names(struct decision *decision, __u64 ruleset);

/* Clients try both addresses of `localhost` in turn. Where only one has a rule, refusing the other is no signal. */
int destination_excuse_localhost(struct decision *decision, __u64 ruleset);

/* Fills in a connect decision for its endpoint. Returns the lowest tier that allows it by address alone. */
static __always_inline enum tier destination_judge(struct decision *decision) {
    const struct agent_settings *agent = settings_of(decision->slot);

    if (!agent)
        return TIER_NONE;
    decision->action = ACTION_CONNECT;
    decision->target_kind = TARGET_IS_ENDPOINT;
    decision->flags |= DECISION_CAPPED;
    decision->grant = match_endpoint(agent->ruleset, &decision->endpoint);
    enum tier unnamed = grant_lowest_tier(decision->grant, ACCESS_CONNECT);

    destination_add_names(decision, agent->ruleset);
    destination_excuse_localhost(decision, agent->ruleset);
    if ((agent->flags & AGENT_SIMULATED) && address_is_public(&decision->endpoint))
        decision->reason = REASON_SIMULATED;
    return unnamed;
}

static __always_inline __u32 host_grant(const struct endpoint *endpoint) {
    const struct agent_settings *host = settings_of(HOST_SLOT);
    struct endpoint by_tcp = *endpoint;

    by_tcp.protocol = PROTOCOL_TCP;
    return host ? match_endpoint(host->ruleset, &by_tcp) : 0;
}

int is_resolver(const struct endpoint *endpoint);
int is_upstream_resolver(const struct endpoint *endpoint);

/* Decides a TCP connection that destination_judge has seen, and marks its socket. */
static __always_inline int connection_decide(struct decision *decision, struct socket_state *state, enum tier unnamed) {
    int allowed = decide(decision);

    state->peer = decision->endpoint;
    state->needs = allowed ? decision_tier(decision) : TIER_NONE;
    state->needs_unnamed = unnamed;
    state->rule = decision->rule;
    state->flags = SOCKET_CLEARED | (allowed ? 0 : SOCKET_CUT);
    /* What learning opens will be allowed by its name, so its server name is read as it will be then. */
    bool is_named = unnamed == TIER_NONE && decision->text_size && !address_needs_literal_rule(&decision->endpoint);

    if (allowed && (state->needs < unnamed || is_named))
        state->flags |= SOCKET_AWAITS_SNI;
    return allowed;
}
