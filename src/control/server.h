#pragma once

/* The daemon's end of the control socket. No client can make it wait. */

#include <sys/socket.h>
#include <systemd/sd-event.h>

#include "base/json.h"
#include "control/protocol.h"

struct server;
struct connection;

/* Must end with connection_done, connection_fail or connection_watch. */
typedef void request_handler_fn(void *context, struct connection *connection, json_object *request);

/* Takes over `fd`, a socket that listens. */
int server_start(sd_event *loop, int fd, request_handler_fn *handler, void *context, struct server **ret);

/* Takes over another listener, in place of the one that it has. Its connections go on. */
int server_listen(struct server *server, sd_event *loop, int fd);

void server_stop(struct server *server);

const struct ucred *connection_peer(const struct connection *connection);

/* Both take over the object. `summary` may be NULL. */
void connection_item(struct connection *connection, json_object *item);
void connection_done(struct connection *connection, json_object *summary);

void connection_say(struct connection *connection, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Replaces whatever the handler has answered so far. Gives false, so that a check can fail in its return statement. */
bool connection_fail(struct connection *connection, enum exit_code code, const char *pattern, ...)
    __attribute__((format(printf, 3, 4)));

/* What a watcher wants, or what an item is. */
struct topic {
    uint64_t serial; /* of an agent; 0 for all, or for none in particular */
    bool allowed;    /* allowed decisions */
};

void connection_watch(struct connection *connection, struct topic wanted);

/* Whether an item would reach anyone. Every `run` watches, but few watch what is allowed. */
bool server_wants(const struct server *server, struct topic topic);

/* `item` is one JSON object. A watcher that has fallen behind is told how many it missed. */
void server_publish(struct server *server, struct topic topic, const char *item, size_t size);

/* Sends what has been published now, and not in the loop's next turn. */
void server_push(struct server *server);
