#include "gateway/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "gateway/worker.h"

#define WORKER_STACK (1 << 20)
#define START_AGAIN SECOND
#define MAX_SERIAL (INT64_MAX >> ID_COUNTER_BITS)

/* It gets a worker with its first connection, so an agent that never calls costs one descriptor. */
struct listener {
    struct gateway *gateway;
    int64_t number, serial;
    int fd;
    json_object *routes; /* the last `listen` */
    sd_event_source *arrival;
    struct channel *worker;
    pthread_t thread;
    bool is_closed;
    UT_hash_handle hh;
};

struct gateway {
    sd_event *loop;
    int daemon_fd;
    struct listener *all; /* by serial; a closed one stays until its worker has ended */
    int64_t last_serial;
    bool is_ending;
};

static void exit_if_done(struct gateway *gateway) {
    if (gateway->is_ending && !gateway->all)
        sd_event_exit(gateway->loop, 0);
}

static void listener_free(struct listener *listener) {
    struct gateway *gateway = listener->gateway;

    HASH_DELETE(hh, gateway->all, listener);
    json_object_put(listener->routes);
    free(listener);
    exit_if_done(gateway);
}

static void listener_close(struct listener *listener) {
    scoped_json *order = channel_message("close", 0);

    sd_event_source_disable_unref(listener->arrival);
    close(listener->fd);
    listener->is_closed = true;
    if (listener->worker)
        channel_send(listener->worker, order, -1);
    else
        listener_free(listener);
}

/* A worker says nothing, so this is its end. Unasked, that means that the machine is short of something. */
static void on_worker_end(void *context, json_object *, int *) {
    struct listener *listener = context;

    channel_free(take_ptr(listener->worker));
    pthread_join(listener->thread, NULL);
    if (listener->is_closed)
        listener_free(listener);
    else
        sd_event_source_set_enabled(listener->arrival, SD_EVENT_ON);
}

static int start_thread(pthread_t *thread, struct worker_start given) {
    cleanup(freep) struct worker_start *start = allocate(struct worker_start);
    pthread_attr_t attributes;

    *start = given;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK);

    int r = -pthread_create(thread, &attributes, worker_run, start);
    pthread_attr_destroy(&attributes);
    if (r == 0)
        start = NULL;
    return r;
}

static int start_worker(struct listener *listener) {
    cleanup(closep) int daemon_fd = fcntl(listener->gateway->daemon_fd, F_DUPFD_CLOEXEC, 0);
    cleanup(closep) int listener_fd = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
    int pair[2];

    if (daemon_fd < 0 || listener_fd < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -errno;

    int r = start_thread(&listener->thread,
                         (struct worker_start){listener->serial, listener->number, pair[1], daemon_fd, listener_fd});
    if (r < 0) {
        close(pair[0]);
        close(pair[1]);
        return r;
    }
    daemon_fd = listener_fd = -1;
    listener->worker = channel_new(listener->gateway->loop, pair[0], on_worker_end, listener);
    channel_send(listener->worker, listener->routes, -1);
    return 0;
}

static int on_arrival(sd_event_source *source, int, uint32_t, void *listener) {
    int r = start_worker(listener);

    if (r < 0)
        log_line("the gateway cannot serve an agent: %s", strerror(-r));
    return sd_event_source_set_enabled(source, r < 0 ? SD_EVENT_ON : SD_EVENT_OFF);
}

static struct listener *find_serial(const struct gateway *gateway, int64_t serial) {
    struct listener *listener;

    HASH_FIND(hh, gateway->all, &serial, sizeof(serial), listener);
    return listener;
}

static struct listener *listener_new(struct gateway *gateway, int64_t number, int fd) {
    struct listener *listener = allocate(struct listener);

    do
        gateway->last_serial = gateway->last_serial % MAX_SERIAL + 1;
    while (find_serial(gateway, gateway->last_serial));
    *listener = (struct listener){.gateway = gateway, .number = number, .serial = gateway->last_serial, .fd = fd};
    HASH_ADD(hh, gateway->all, serial, sizeof(listener->serial), listener);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    if (sd_event_add_io(gateway->loop, &listener->arrival, fd, EPOLLIN, on_arrival, listener) >= 0)
        sd_event_source_set_ratelimit(listener->arrival, START_AGAIN / MICROSECOND, 1);
    return listener;
}

static void change_listener(struct gateway *gateway, json_object *message, int *fd) {
    int64_t number = json_number(message, "listener");
    bool closes = text_equal(json_text(message, "type"), "close");
    struct listener *listener = gateway->all;

    while (listener && (listener->number != number || listener->is_closed))
        listener = listener->hh.next;
    if (listener && (closes || *fd >= 0))
        listener_close(take_ptr(listener));
    if (!closes && *fd >= 0)
        listener = listener_new(gateway, number, take_fd(*fd));
    if (!listener)
        return;
    json_object_put(take_value(listener->routes, json_object_get(message)));
    if (listener->worker)
        channel_send(listener->worker, message, -1);
}

static void on_message(void *context, json_object *message, int *fd) {
    struct gateway *gateway = context;

    if (!message) {
        struct listener *listener, *next;

        gateway->is_ending = true;
        HASH_ITER (hh, gateway->all, listener, next)
            if (!listener->is_closed)
                listener_close(listener);
        exit_if_done(gateway);
    } else if (json_number(message, "id")) {
        struct listener *listener = find_serial(gateway, json_number(message, "id") >> ID_COUNTER_BITS);

        if (listener && listener->worker && !listener->is_closed)
            channel_send(listener->worker, message, -1);
    } else {
        change_listener(gateway, message, fd);
    }
}

int gateway_serve(int channel_fd) {
    struct gateway gateway = {.daemon_fd = channel_fd};
    int r = sd_event_new(&gateway.loop);

    if (r < 0)
        return r;

    struct channel *daemon = channel_new(gateway.loop, channel_fd, on_message, &gateway);
    r = sd_event_loop(gateway.loop);
    channel_free(daemon);
    sd_event_unref(gateway.loop);
    return r;
}
