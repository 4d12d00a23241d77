/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges reaching a Unix socket that is not the agent's own. The kernel keeps a socket's path as its listener saw it,
 * so that is the path which rules name, however the agent came by it.
 */

#include "unix.h"
#include "handover.h"
#include "maps.h"
#include "match.h"
#include "membership.h"
#include "path.h"
#include "sockets.h"

#define FAMILY_AND_NUL_BYTES 3

/* Gives the lowest tier that allows it, or TIER_NONE if it is refused now. `reason` refuses it whatever the rules say.
 */
SUBPROGRAM int judge_reach(int slot, __u64 peer, enum reason reason) {
    const struct agent_settings *agent = settings_of(slot);
    __u64 address = POINTER(unix_sock, peer, addr);

    /* Without an address it can only be the other end of a pair that the agent was given. */
    if (!agent || !address)
        return TIER_PRACTICE;
    /* The far end of a connection is made by the caller, and so always looks like its own. */
    if (reason != REASON_CUT && agent_of_socket(peer) == slot)
        return TIER_PRACTICE;
    struct decision decision = {
        .slot = slot,
        .action = ACTION_CONNECT,
        .reason = reason,
        .flags = DECISION_ANY_ROOT | (reason == REASON_CUT ? DECISION_BLAMELESS : 0),
        .file = {POINTER(unix_sock, peer, path.dentry), POINTER(unix_sock, peer, path.mnt)},
    };
    if (decision.file.dentry) {
        path_judge(&decision);
    } else {
        decision.target_kind = TARGET_IS_ABSTRACT;
        decision.text = address + bpf_core_field_offset(struct unix_address, name) + FAMILY_AND_NUL_BYTES;
        decision.text_size = FIELD(unix_address, address, len) - FAMILY_AND_NUL_BYTES;
        decision.grant = match_abstract(agent->ruleset, decision.text, decision.text_size);
    }
    return decide_once(&decision) ? decision_tier(&decision) : TIER_NONE;
}

SUBPROGRAM int refuse_control_socket(int slot) {
    struct decision decision = {
        .slot = slot,
        .action = ACTION_GUARD,
        .reason = REASON_GUARD,
        .target_kind = TARGET_IS_CONTROL_SOCKET,
    };
    return decide(&decision);
}

SEC("lsm/unix_stream_connect")
int BPF_PROG(net_unix_connect, struct sock *caller, struct sock *listener) {
    int slot = agent_of_task();

    if (slot == BYSTANDER)
        return 0;
    /* Here, and not in the daemon: by the time that the daemon looked up a caller's pid, it could be another's. */
    if (bpf_sk_storage_get(&own_sockets, listener, 0, 0))
        return refuse_control_socket(slot) ? 0 : -EPERM;

    enum tier needs = judge_reach(slot, as_number(listener), REASON_LISTED);
    if (needs == TIER_PRACTICE)
        return 0;
    struct socket_state *state = needs == TIER_NONE ? 0 : socket_state_of(caller, slot, 0);
    if (!state)
        return -EPERM;
    state->needs = needs;
    return 0;
}

__hidden SUBPROGRAM int unix_judge_transfer(struct sock *socket) {
    struct socket_state *state = bpf_sk_storage_get(&sockets, socket, 0, 0);
    const struct standing *standing = state ? standing_of(state->slot) : 0;
    if (!standing || standing->serial != state->serial || tier_of(state->slot).tier >= state->needs)
        return 0;
    if (!(state->flags & SOCKET_CUT)) {
        socket_set(state, SOCKET_CUT);
        judge_reach(state->slot, POINTER(unix_sock, as_number(socket), peer), REASON_CUT);
    }
    return -EPERM;
}

SEC("lsm/unix_may_send")
int BPF_PROG(net_unix_send, struct socket *sender, struct socket *receiver) {
    int slot = agent_of_task();

    if (slot == BYSTANDER)
        return 0;
    return judge_reach(slot, POINTER(socket, receiver, sk), REASON_LISTED) == TIER_NONE ? -EPERM : 0;
}
