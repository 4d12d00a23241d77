#pragma once

/* Asks the kernel about the sockets of a network namespace. */

#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

#include "base/cleanup.h"

#define DIAG_REQUEST_SIZE 256

DEFINE_CLEANUP(struct mnl_socket *, mnl_socket_close)

/*
 * Returns what `work` returns. A socket stays in the namespace where it was opened. A thread of its own does the work
 * and ends there, so no lasting thread has a way back that could fail.
 */
int in_network_namespace(int namespace_fd, int (*work)(void *context), void *context);

/* `ret` is a struct mnl_socket **. */
int diag_open_here(void *ret);

struct nlmsghdr *diag_put_request(void *buffer, uint16_t type, uint16_t flags, const struct inet_diag_req_v2 *body);
int diag_exchange(struct mnl_socket *diag, const struct nlmsghdr *request, mnl_cb_t on_reply, void *context);
const struct nlattr *diag_find_attribute(const void *attributes, size_t size, uint16_t type);
