#pragma once

/* Keeps the gateway's process running from the first listener on, and carries the messages of gateway/protocol.h. */

#include "daemon/daemon.h"
#include "gateway/channel.h"

/* Starts it, unless it runs or is waiting to be started again. */
void keeper_ensure(struct daemon *daemon);

/* Takes over the message. It is lost if no gateway runs. `fd` is borrowed, and may be -1. */
void keeper_send(struct daemon *daemon, json_object *message, int fd);

/* Why the last start failed, or the last gateway ended too soon; NULL if one runs or none is needed. */
const char *keeper_problem(const struct daemon *daemon);

/* Ends the process and every open request. */
void keeper_stop(struct daemon *daemon);
