#pragma once

#include "control/call.h"

struct client;

json_object *request_new(const char *command);

/* Connects and sends the request. Returns a negative errno, and logs nothing. */
int client_open(const char *socket_path, json_object *request, struct client **ret);

/* Takes over a descriptor on which lines of JSON come, and the `child` that writes them unless that is 0. */
struct client *client_adopt(int fd, pid_t child);

void client_close(struct client *client);
DEFINE_CLEANUP(struct client *, client_close)

/* To poll. Call client_receive with no time-out until it returns -EAGAIN first: lines may be waiting in the client. */
int client_fd(const struct client *client);

/* The next line. -EAGAIN if none came in time, -ECONNRESET once the daemon has closed, -EBADMSG for garbage. */
int client_receive(struct client *client, int timeout_ms, json_object **ret);

/* The text of the line last received, until the next call of client_receive. */
const char *client_line(const struct client *client);

/* Why the daemon could not be reached or heard, for a person. */
const char *client_strerror(int error);

/* One whole exchange with the daemon. Returns the command's exit code, and logs nothing. The caller releases `ret`. */
enum exit_code client_call(json_object *request, struct call *ret);
