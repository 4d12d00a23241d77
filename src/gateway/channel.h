#pragma once

/* One end of the socket between the daemon and the gateway: JSON objects, each with at most one descriptor. */

#include <systemd/sd-event.h>

#include "base/json.h"

#define MAX_CHANNEL_MESSAGE (192 << 10) /* fits the kernel's default send buffer */
#define MAX_CHANNEL_BACKLOG (64 << 20)

struct channel;

/*
 * `message` is borrowed. `*fd` is -1 or a descriptor, which is closed unless the handler takes it. A null `message` is
 * the last call: the other end has gone, spoke nonsense, or stopped reading. The handler may free the channel.
 */
typedef void channel_handler(void *context, json_object *message, int *fd);

/* Takes `fd`. Without a handler the channel only sends, so several can share a socket. */
struct channel *channel_new(sd_event *loop, int fd, channel_handler *handler, void *context);
void channel_free(struct channel *channel);

/* An object with "type" and, unless it is 0, "id". */
json_object *channel_message(const char *type, int64_t id);

/* Never blocks, nor calls the handler. Borrows `message` and `fd`, which may be -1. -EMSGSIZE if it is too long. */
int channel_send(struct channel *channel, json_object *message, int fd);
