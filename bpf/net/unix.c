/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges reaching a Unix socket that is not the agent's own. The kernel keeps a socket's path as its listener saw it,
 * so that is the path which rules name, however the agent came by it.
 */

#include "unix.h"
#include "../core/handover.h"
#include "../core/maps.h"
#include "../core/match.h"
#include "../core/membership.h"
#include "../file/own_directories.h"
#include "../file/path.h"
#include "sockets.h"

#define FAMILY_AND_NUL_BYTES 3

/* Set by the loader. Only an LSM program may use a socket's own storage; otherwise the trie below stands in. */
const volatile bool has_socket_storage;

/* No other socket ever has the same cookie, so an entry that outlasts its socket does no harm. */
struct connection_key {
    __u32 bits;
    __u32 cookie[2];
};

/* A trie costs nothing for entries that it does not have, so the limit can lie beyond what any host can open. */
struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 1 << 28);
    __type(key, struct connection_key);
    __type(value, struct socket_state);
} unix_connections SEC(".maps");

static const struct socket_state blank;

static __always_inline struct connection_key key_of(__u64 cookie) {
    return (struct connection_key){KEY_BITS(struct connection_key), {cookie, cookie >> 32}};
}

/* A socket has no cookie until someone asks for one, which spares most of them the lookup. */
static __always_inline struct socket_state *connection_state(struct sock *socket, bool create) {
    if (has_socket_storage)
        return socket_storage(&sockets, socket, create);
    __u64 cookie = create ? bpf_get_socket_cookie(socket) : socket->__sk_common.skc_cookie.counter;
    struct connection_key key = key_of(cookie);

    if (create)
        bpf_map_update_elem(&unix_connections, &key, &blank, BPF_NOEXIST);
    return cookie ? bpf_map_lookup_elem(&unix_connections, &key) : 0;
}

/* Loaded only where the trie is in use. */
LSM_PROGRAM(sk_free_security, net_unix_freed, struct sock *socket) {
    struct connection_key key = key_of(socket->__sk_common.skc_cookie.counter);

    if (socket->__sk_common.skc_family == AF_UNIX && bpf_map_lookup_elem(&unix_connections, &key))
        bpf_map_delete_elem(&unix_connections, &key);
    return 0;
}

/* Returns the lowest tier that allows it, or TIER_NONE if it is refused now. `reason` refuses it whatever the rules
 * say.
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

LSM_PROGRAM(unix_stream_connect, net_unix_connect, struct sock *caller, struct sock *listener) {
    int slot = agent_of_task();

    /* The kernel's own connections, such as for a core dump, go where the host's settings say. */
    if (slot == BYSTANDER || is_kernel_socket(as_number(caller)))
        return 0;
    /* Here, and not in the daemon: by the time that the daemon looked up a caller's pid, it could be another's. */
    if (has_own_inode(POINTER(unix_sock, as_number(listener), path.dentry, d_parent)))
        return refuse_control_socket(slot) ? 0 : -EPERM;

    enum tier needs = judge_reach(slot, as_number(listener), REASON_LISTED);
    if (needs == TIER_PRACTICE)
        return 0;
    struct socket_state *state = needs == TIER_NONE ? 0 : socket_state_claim(connection_state(caller, true), slot, 0);
    if (!state)
        return -EPERM;
    state->needs = needs;
    return 0;
}

__hidden SUBPROGRAM int unix_judge_transfer(struct sock *socket) {
    struct socket_state *state = connection_state(socket, false);
    const struct standing *standing = state ? standing_of(state->slot) : 0;
    if (!standing || standing->serial != state->serial || tier_of(state->slot).tier >= state->needs)
        return 0;
    if (!(state->flags & SOCKET_CUT)) {
        /* As far as learning would open it: see learning.c. */
        if (state->needs <= TIER_LEASHED && is_learning(state->slot))
            return 0;
        socket_set(state, SOCKET_CUT);
        judge_reach(state->slot, POINTER(unix_sock, as_number(socket), peer), REASON_CUT);
    }
    return -EPERM;
}

LSM_PROGRAM(unix_may_send, net_unix_send, struct socket *sender, struct socket *receiver) {
    int slot = agent_of_task();

    if (slot == BYSTANDER || is_kernel_socket(POINTER(socket, sender, sk)))
        return 0;
    return judge_reach(slot, POINTER(socket, receiver, sk), REASON_LISTED) == TIER_NONE ? -EPERM : 0;
}
