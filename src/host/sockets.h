#pragma once

/* Resets sockets from outside, so that a program whose packets are being dropped sees an error and does not hang. */

#include <stdbool.h>
#include <stddef.h>

/* `value` is what the map keeps with a socket. It is aligned for any type, and valid during the call. */
typedef bool socket_filter_fn(void *context, const void *value, size_t size);

/*
 * Resets each TCP connection and UDP socket that has a value in the socket storage map and that the filter picks.
 * Looks in the caller's network namespace, and in each one that a thread of the cgroup's subtree is in.
 * Returns the number reset. A failure in one namespace is returned, but does not spare the others.
 *
 * A UDP socket is found only while a process of the subtree holds it. The kernel then looks it up by its addresses,
 * so of several that have the same ones (SO_REUSEPORT), some may be missed.
 */
int sockets_reset(const char *cgroup, int storage_map_fd, socket_filter_fn *should_reset, void *context);
