/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Keeps an agent to the sockets that the packet programs can judge: TCP and UDP ones that were made in its own cgroup.
 * A socket belongs for good to the cgroup that made it, so an outsider's would be a way round them.
 */

#include "../core/task.h"
#include "../core/verdict.h"
#include "echo.h"
#include "sockets.h"
#include "unix.h"

static __always_inline bool stays_on_host(int family) {
    return family == AF_UNIX || family == AF_NETLINK;
}

static __always_inline bool can_be_judged(int family, int type, int protocol) {
    return (family == AF_INET || family == AF_INET6) &&
           ((type == SOCK_STREAM && (protocol == 0 || protocol == PROTOCOL_TCP)) ||
            (type == SOCK_DGRAM && (protocol == 0 || protocol == PROTOCOL_UDP)));
}

/* Ordinary tools try other kinds of socket and fall back, so this is no signal. */
static __always_inline int refuse_socket(int slot, int family, int type, int protocol, enum reason reason) {
    struct decision decision = {
        .slot = slot,
        .action = ACTION_GUARD,
        .reason = reason,
        .flags = DECISION_BLAMELESS,
        .target_kind = TARGET_IS_SOCKET_KIND,
        .endpoint = {.address = {type}, .port = family, .protocol = protocol},
    };
    return decide(&decision) ? 0 : -EPERM;
}

LSM_PROGRAM(socket_create, net_socket, int family, int type, int protocol, int for_kernel) {
    if (for_kernel || stays_on_host(family) || can_be_judged(family, type, protocol))
        return 0;
    int slot = agent_of_task();
    return slot == BYSTANDER ? 0 : refuse_socket(slot, family, type, protocol, REASON_UNSUPPORTED_PROTOCOL);
}

SUBPROGRAM int may_use(int slot, __u64 socket) {
    int family = FIELD(sock, socket, __sk_common.skc_family);
    int type = FIELD(sock, socket, sk_type), protocol = FIELD(sock, socket, sk_protocol);
    bool judged = can_be_judged(family, type, protocol);

    /* A network file system sends on the kernel's own socket in the name of whichever task does the reading. */
    if (stays_on_host(family) || (judged && agent_of_socket(socket) == slot) || is_kernel_socket(socket))
        return 1;
    return refuse_socket(slot, family, type, protocol, judged ? REASON_FOREIGN_SOCKET : REASON_UNSUPPORTED_PROTOCOL) ==
           0;
}

/* A socket of the task's own cgroup is its agent's, if it has one. That needs no lookup. */
static __always_inline bool is_plainly_usable(const struct sock *socket) {
    int family = socket->__sk_common.skc_family;

    return stays_on_host(family) || (socket->sk_cgrp_data.cgroup->kn->id == bpf_get_current_cgroup_id() &&
                                     can_be_judged(family, socket->sk_type, socket->sk_protocol));
}

static __always_inline int judge_use(const struct sock *socket) {
    int slot = !socket || is_plainly_usable(socket) ? BYSTANDER : agent_of_task();

    return slot == BYSTANDER || may_use(slot, as_number(socket)) ? 0 : -EPERM;
}

static __always_inline int judge_transfer(struct sock *socket) {
    return socket && socket->__sk_common.skc_family == AF_UNIX ? unix_judge_transfer(socket) : judge_use(socket);
}

LSM_PROGRAM(socket_connect, net_use_connect, struct socket *socket) {
    return judge_use(socket->sk);
}

LSM_PROGRAM(socket_listen, net_use_listen, struct socket *socket) {
    return judge_use(socket->sk);
}

LSM_PROGRAM(socket_accept, net_use_accept, struct socket *socket) {
    return judge_use(socket->sk);
}

LSM_PROGRAM(socket_recvmsg, net_use_receive, struct socket *socket) {
    return judge_transfer(socket->sk);
}

LSM_PROGRAM(socket_sendmsg, net_use_send, struct socket *socket, struct msghdr *message) {
    struct sock *inner = socket->sk;
    int verdict = judge_transfer(inner);

    if (verdict || !inner || stays_on_host(inner->__sk_common.skc_family) || inner->sk_protocol != PROTOCOL_UDP ||
        !message->msg_name)
        return verdict;
    int slot = agent_of_task();
    if (slot != BYSTANDER)
        echo_ask(as_number(inner), wants_echo(slot, as_number(inner), as_number(message)));
    return 0;
}

/* Before Linux 6.5, splice and sendfile reach a socket without socket_sendmsg. Later kernels do not get this. */
LSM_PROGRAM(file_permission, net_use_splice, struct file *file, int access) {
    const struct socket *socket = access & MAY_WRITE ? bpf_sock_from_file(file) : 0;

    return socket ? judge_use(socket->sk) : 0;
}
