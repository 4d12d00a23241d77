#pragma once

/* A TCP listener on 127.0.0.1 of any network namespace, and who connects to it. */

#include <stdint.h>

#include "base/cleanup.h"

struct loopback {
    int listener;
    uint16_t port; /* the kernel's choice */
    struct mnl_socket *diag;
};

/* While it is open, the namespace cannot end. */
int loopback_open(int namespace_fd, struct loopback **ret);
void loopback_close(struct loopback *loopback);
DEFINE_CLEANUP(struct loopback *, loopback_close)

/* The id of the cgroup that made the socket at the other end of a connection. -ENOENT if that has been closed. */
int loopback_peer_cgroup(const struct loopback *loopback, const char *address, uint16_t port, uint64_t *ret);
