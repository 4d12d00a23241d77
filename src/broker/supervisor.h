#pragma once

/* Keeps the gateway's process running from the first listener on, and carries the messages of gateway/protocol.h. */

#include "broker/broker.h"
#include "gateway/channel.h"

/* Starts it, unless it runs or is waiting to be started again. */
void supervisor_ensure(struct broker *broker);

/* Takes over the message. It is lost if no gateway runs. `fd` is borrowed, and may be -1. */
void supervisor_send(struct broker *broker, json_object *message, int fd);

/* Whether any agent has had a route. */
bool supervisor_has_started(struct broker *broker);

/* Why the last start failed, or the last gateway ended too soon; NULL if one runs or none is needed. */
const char *supervisor_problem(struct broker *broker);

/* Ends the process and every open request. */
void supervisor_stop(struct broker *broker);
