#include "control/server.h"

#include <errno.h>
#include <inttypes.h>
#include <uthash.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"

#define MAX_CONNECTIONS 2048 /* a `run` for every agent, and as many again */
#define PATIENCE_SECONDS 10  /* to send a request, and again to read the answer */
#define WATCHER_BACKLOG_BYTES (1 << 20)
#define READ_SIZE 65536

struct connection {
    struct server *server;
    sd_event_source *io, *deadline;
    struct ucred peer;
    enum {
        READING,
        ANSWERING,
        WATCHING
    } state;
    struct buffer in, out;
    struct call call;
    size_t sent; /* of `out` */
    struct audience *audience;
    bool wants_allowed;
    uint64_t skipped;
    struct connection *prev, *next;
    struct connection *audience_prev, *audience_next;
};

/* The watchers of one agent, or of all. Every `run` watches its own, so an item must not visit them all. */
struct audience {
    uint64_t serial;
    struct connection *watchers;
    UT_hash_handle hh;
};

struct server {
    sd_event_source *listener;
    request_handler_fn *handler;
    void *context;
    struct connection *connections;
    unsigned connection_count;
    struct audience *audiences;
};

static struct audience *audience_find(const struct server *server, uint64_t serial) {
    struct audience *audience;

    HASH_FIND(hh, server->audiences, &serial, sizeof(serial), audience);
    return audience;
}

static void audience_join(struct connection *connection, uint64_t serial) {
    struct audience *audience = audience_find(connection->server, serial);

    if (!audience) {
        audience = allocate(struct audience);
        audience->serial = serial;
        HASH_ADD(hh, connection->server->audiences, serial, sizeof(serial), audience);
    }
    DL_APPEND2(audience->watchers, connection, audience_prev, audience_next);
    connection->audience = audience;
}

static void audience_leave(struct connection *connection) {
    struct audience *audience = connection->audience;

    DL_DELETE2(audience->watchers, connection, audience_prev, audience_next);
    if (!audience->watchers) {
        HASH_DEL(connection->server->audiences, audience);
        free(audience);
    }
}

static void connection_close(struct connection *connection) {
    struct server *server = connection->server;

    DL_DELETE(server->connections, connection);
    server->connection_count--;
    if (connection->audience)
        audience_leave(connection);
    sd_event_source_disable_unref(connection->io);
    sd_event_source_disable_unref(connection->deadline);
    buffer_release(&connection->in);
    buffer_release(&connection->out);
    free(connection);
}

static void queue_item(struct connection *connection, const char *json, size_t size) {
    protocol_add_line(&connection->out, "item", json, size);
}

/* May close the connection. */
static void send_queued(struct connection *connection) {
    struct buffer *out = &connection->out;
    size_t unsent = out->size - connection->sent;
    int fd = sd_event_source_get_io_fd(connection->io);
    ssize_t sent = unsent ? send(fd, out->bytes + connection->sent, unsent, MSG_NOSIGNAL) : 0;

    if (sent > 0)
        connection->sent += sent;
    if (connection->sent == out->size) {
        buffer_release(out);
        connection->sent = 0;
    }
    if ((sent < 0 && errno != EAGAIN) || (out->size == 0 && connection->state == ANSWERING)) {
        connection_close(connection);
        return;
    }
    if (out->size == 0 && connection->skipped) {
        cleanup(freep) char *notice =
            format("{\"type\":\"skipped\",\"count\":%" PRIu64 "}", take_value(connection->skipped, 0));
        queue_item(connection, notice, strlen(notice));
    }
    sd_event_source_set_io_events(connection->io, out->size ? EPOLLOUT : 0);
}

const struct ucred *connection_peer(const struct connection *connection) {
    return &connection->peer;
}

struct call *connection_call(struct connection *connection) {
    return &connection->call;
}

/* Queues the last line, once the call has been answered. */
static void conclude(struct connection *connection) {
    struct call *call = &connection->call;

    if (call->error) {
        scoped_json *reply = must(json_object_new_object());

        json_set_text(reply, "error", call->error);
        json_set_number(reply, "exit", call->code);
        connection->out.size = 0;
        buffer_add_text(&connection->out, json_line(reply));
        buffer_add_text(&connection->out, "\n");
    } else if (call->done) {
        const char *json = json_line(call->done);

        protocol_add_line(&connection->out, "done", json, strlen(json));
    } else {
        return;
    }
    call_release(call);
    connection->state = ANSWERING;
}

void connection_watch(struct connection *connection, struct topic wanted) {
    static const char ready[] = "{\"type\":\"ready\"}";

    connection->state = WATCHING;
    connection->wants_allowed = wanted.allowed;
    audience_join(connection, wanted.serial);
    connection->deadline = sd_event_source_disable_unref(connection->deadline);
    queue_item(connection, ready, strlen(ready));
}

static bool audience_wants(const struct audience *audience, bool allowed) {
    const struct connection *watcher;

    DL_FOREACH2 (audience ? audience->watchers : NULL, watcher, audience_next)
        if (!allowed || watcher->wants_allowed)
            return true;
    return false;
}

bool server_wants(const struct server *server, struct topic topic) {
    return server->audiences && (audience_wants(audience_find(server, 0), topic.allowed) ||
                                 audience_wants(audience_find(server, topic.serial), topic.allowed));
}

/* `out` shrinks only once all of it is sent, so the notice of what was skipped stands exactly at the gap. */
static void audience_tell(const struct audience *audience, bool allowed, const char *item, size_t size) {
    struct connection *watcher;

    DL_FOREACH2 (audience ? audience->watchers : NULL, watcher, audience_next) {
        if (allowed && !watcher->wants_allowed)
            continue;
        if (watcher->out.size > WATCHER_BACKLOG_BYTES)
            watcher->skipped++;
        else
            queue_item(watcher, item, size);
    }
}

void server_publish(struct server *server, struct topic topic, const char *item, size_t size) {
    audience_tell(audience_find(server, 0), topic.allowed, item, size);
    if (topic.serial)
        audience_tell(audience_find(server, topic.serial), topic.allowed, item, size);
}

void server_push(struct server *server) {
    struct connection *watcher, *next;

    DL_FOREACH_SAFE (server->connections, watcher, next)
        if (watcher->state == WATCHING && watcher->out.size)
            send_queued(watcher);
}

static void restart_deadline(struct connection *connection) {
    sd_event_source_set_time(connection->deadline, (clock_boot() + PATIENCE_SECONDS * SECOND) / MICROSECOND);
    sd_event_source_set_enabled(connection->deadline, SD_EVENT_ONESHOT);
}

static void read_request(struct connection *connection, int fd) {
    struct buffer *in = &connection->in;
    char chunk[READ_SIZE];
    ssize_t size = read(fd, chunk, sizeof(chunk));

    if (size < 0 && errno == EAGAIN)
        return;
    const char *newline = size > 0 ? memchr(chunk, '\n', size) : NULL;
    if (size > 0)
        buffer_add(in, chunk, newline ? newline - chunk : size);
    if (in->size > MAX_REQUEST_BYTES) {
        call_fail(&connection->call, EXIT_USAGE, "the request is longer than %d bytes", MAX_REQUEST_BYTES);
    } else if (newline || size <= 0) {
        scoped_json *request = newline ? json_parse_object(in->bytes, in->size) : NULL;

        if (request)
            connection->server->handler(connection->server->context, connection, request);
        else
            call_fail(&connection->call, EXIT_USAGE, "a request is one JSON object on one line");
        if (connection->state == READING && !connection->call.done)
            call_done(&connection->call, NULL);
    }
    conclude(connection);
    if (connection->state != READING)
        buffer_release(in);
}

static int on_connection_io(sd_event_source *, int fd, uint32_t events, void *data) {
    struct connection *connection = data;

    if (connection->state == READING) {
        read_request(connection, fd);
        if (connection->state == ANSWERING)
            restart_deadline(connection);
    }
    if (connection->state == WATCHING && (events & (EPOLLHUP | EPOLLERR)))
        connection_close(connection);
    else if (connection->state != READING)
        send_queued(connection);
    return 0;
}

static int on_deadline(sd_event_source *, uint64_t, void *data) {
    struct connection *connection = data;

    if (connection->state != READING) {
        connection_close(connection);
        return 0;
    }
    call_fail(&connection->call, EXIT_USAGE, "no whole request came within %d seconds", PATIENCE_SECONDS);
    conclude(connection);
    restart_deadline(connection);
    send_queued(connection);
    return 0;
}

static int on_caller(sd_event_source *source, int listener, uint32_t, void *data) {
    cleanup(closep) int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    sd_event *loop = sd_event_source_get_event(source);
    struct server *server = data;

    if (fd < 0)
        return 0;
    struct connection *connection = allocate(struct connection);
    socklen_t size = sizeof(connection->peer);
    connection->server = server;
    connection->call.lines = &connection->out;
    DL_APPEND(server->connections, connection);
    server->connection_count++;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &connection->peer, &size) < 0 ||
        sd_event_add_time(loop, &connection->deadline, CLOCK_BOOTTIME, UINT64_MAX, 0, on_deadline, connection) < 0 ||
        sd_event_add_io(loop, &connection->io, fd, EPOLLIN, on_connection_io, connection) < 0) {
        connection_close(connection);
        return 0;
    }
    sd_event_source_set_io_fd_own(connection->io, true);
    fd = -1;
    /* A daemon that was stopped for a while reads what has come meanwhile, before it calls anyone late. */
    sd_event_source_set_priority(connection->deadline, SD_EVENT_PRIORITY_IDLE);
    restart_deadline(connection);
    if (server->connection_count > MAX_CONNECTIONS) {
        call_fail(&connection->call, EXIT_NO, "the daemon already has %d clients", MAX_CONNECTIONS);
        conclude(connection);
        send_queued(connection);
    }
    return 0;
}

int server_listen(struct server *server, sd_event *loop, int fd) {
    sd_event_source *listener;
    int r = sd_event_add_io(loop, &listener, fd, EPOLLIN, on_caller, server);

    if (r < 0) {
        close(fd);
        return log_error(r, "cannot watch the control socket: %s", strerror(-r));
    }
    sd_event_source_set_io_fd_own(listener, true);
    sd_event_source_disable_unref(take_value(server->listener, listener));
    return 0;
}

int server_start(sd_event *loop, int fd, request_handler_fn *handler, void *context, struct server **ret) {
    cleanup(freep) struct server *server = allocate(struct server);
    int r = server_listen(server, loop, fd);

    if (r < 0)
        return r;
    server->handler = handler;
    server->context = context;
    *ret = take_ptr(server);
    return 0;
}

void server_stop(struct server *server) {
    while (server->connections)
        connection_close(server->connections);
    sd_event_source_disable_unref(server->listener);
    free(server);
}
