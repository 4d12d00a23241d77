#pragma once

/* The daemon's end of the control socket. No client can make it wait. */

#include <sys/socket.h>
#include <systemd/sd-event.h>

#include "control/call.h"

struct server;
struct connection;

/* Unless it calls call_fail or connection_watch, the request is done when it returns. */
typedef void request_handler_fn(void *context, struct connection *connection, json_object *request);

/* Takes over `fd`, a socket that listens. */
int server_start(sd_event *loop, int fd, request_handler_fn *handler, void *context, struct server **ret);

/* Takes over another listener, in place of the one that it has. Its connections go on. */
int server_listen(struct server *server, sd_event *loop, int fd);

void server_stop(struct server *server);

const struct ucred *connection_peer(const struct connection *connection);

/* Returns what the handler answers into, which stays the connection's. A failure takes back the items before it. */
struct call *connection_call(struct connection *connection);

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
