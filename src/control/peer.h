#pragma once

/* What can be seen of a daemon from outside. Nothing can, if it is in another PID namespace. */

#include <stdbool.h>

/* Whether a signal has stopped the process at the other end of a Unix socket. */
bool peer_is_stopped(int socket);

/* Who holds the record lock on a file, for a message. Not for the holder, which would lose it. The caller frees it. */
char *lock_holder(const char *path);
