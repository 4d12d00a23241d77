#include "metrics/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/timer.h"
#include "config/describe.h"

#define CLIENT_PATIENCE (10 * SECOND)
#define BIND_AGAIN (2 * SECOND)
#define REST_PER_WORK 9 /* clients get at most a tenth of the loop's time */
#define MAX_REST (500 * MILLISECOND)

struct client {
    int fd;
    uint64_t deadline; /* 0 for a free place */
};

struct http {
    http_page *page;
    void *context;
    struct endpoint address;
    char *error;
    struct MHD_Daemon *server;
    struct client clients[HTTP_MAX_CLIENTS];
    sd_event_source *activity, *timer;
    pthread_t thread;
    int stop_thread; /* an eventfd, or -1 while there is no thread */
};

/* The library closes the socket when it sees the end. */
static void dismiss(struct client *client) {
    shutdown(client->fd, SHUT_RDWR);
    client->deadline = 0;
}

/* A newcomer takes the place of the oldest client, so that idle ones cannot keep a probe out. */
static void on_connection(void *context, struct MHD_Connection *connection, void **,
                          enum MHD_ConnectionNotificationCode code) {
    struct http *http = context;
    struct client *oldest = http->clients;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

    for (struct client *client = http->clients; client < http->clients + HTTP_MAX_CLIENTS; client++) {
        if (client->fd == fd)
            client->deadline = 0;
        if (client->deadline < oldest->deadline)
            oldest = client;
    }
    if (code != MHD_CONNECTION_NOTIFY_STARTED)
        return;
    if (oldest->deadline)
        dismiss(oldest);
    *oldest = (struct client){fd, clock_boot() + CLIENT_PATIENCE};
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *, const char *, size_t *, void **) {
    const struct http *http = context;
    cleanup(freep) char *text = NULL;
    size_t size;
    FILE *body = must(open_memstream(&text, &size));
    bool reads = text_equal(method, MHD_HTTP_METHOD_GET) || text_equal(method, MHD_HTTP_METHOD_HEAD);
    unsigned status = reads ? http->page(http->context, path, body) : MHD_HTTP_METHOD_NOT_ALLOWED;

    fclose(body);
    struct MHD_Response *response = must(MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static int open_listener(const struct endpoint *address) {
    struct sockaddr_in four = {
        .sin_family = AF_INET, .sin_port = htons(address->port), .sin_addr = {address->address[3]}};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    bool is_ipv4 = endpoint_is_ipv4(address);
    cleanup(closep) int fd = socket(is_ipv4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    memcpy(&six.sin6_addr, address->address, sizeof(six.sin6_addr));
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, is_ipv4 ? (struct sockaddr *)&four : (struct sockaddr *)&six, is_ipv4 ? sizeof(four) : sizeof(six)) <
            0 ||
        listen(fd, SOMAXCONN) < 0)
        return -errno;
    return take_fd(fd);
}

static void open_server(struct http *http) {
    int fd = open_listener(&http->address);
    cleanup(freep) char *earlier = take_ptr(http->error), *address = endpoint_describe(&http->address);

    /* Dismissed clients count towards the library's limit until its next round. */
    if (fd >= 0)
        http->server = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET, fd,
                                        MHD_OPTION_CONNECTION_LIMIT, 2 * HTTP_MAX_CLIENTS, MHD_OPTION_NOTIFY_CONNECTION,
                                        on_connection, http, MHD_OPTION_END);
    if (!http->server)
        http->error = format("cannot listen on %s: %s", address, strerror(fd < 0 ? -fd : errno));
    if (http->error && !earlier)
        log_line("no metrics or health checks for now: %s", http->error);
    else if (!http->error && earlier)
        log_line("metrics and health checks are now on %s", address);
}

static void close_server(struct http *http) {
    http->activity = sd_event_source_disable_unref(http->activity);
    if (http->server)
        MHD_stop_daemon(take_ptr(http->server));
    free(take_ptr(http->error));
}

static void work(struct http *http) {
    uint64_t start = clock_boot();

    sd_event_source_set_enabled(http->activity, SD_EVENT_OFF);
    MHD_run(http->server);
    timer_arm(http->timer, MIN((clock_boot() - start) * REST_PER_WORK, MAX_REST));
}

static int on_activity(sd_event_source *, int, uint32_t, void *http) {
    work(http);
    return 0;
}

/* The library's own timeout starts again with each byte, which a client could drip for ever. */
static void dismiss_late_clients(struct http *http) {
    uint64_t now = clock_boot(), next = UINT64_MAX;

    for (struct client *client = http->clients; client < http->clients + HTTP_MAX_CLIENTS; client++)
        if (client->deadline > now)
            next = MIN(next, client->deadline);
        else if (client->deadline)
            dismiss(client);
    if (next != UINT64_MAX)
        timer_arm(http->timer, next - now);
}

/* Ends a rest, or comes at a deadline. */
static int on_timer(sd_event_source *source, uint64_t, void *context) {
    struct http *http = context;
    MHD_UNSIGNED_LONG_LONG timeout;

    if (!http->server && http->address.port)
        open_server(http);
    if (http->server && !http->activity)
        sd_event_add_io(sd_event_source_get_event(source), &http->activity,
                        MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, EPOLLIN, on_activity,
                        http);
    if (!http->activity) {
        if (http->address.port)
            timer_arm(http->timer, BIND_AGAIN);
        return 0;
    }
    sd_event_source_set_enabled(http->activity, SD_EVENT_ON);
    dismiss_late_clients(http);
    /* As it has no timeouts, this means work that no socket will announce. */
    if (MHD_get_timeout(http->server, &timeout) == MHD_YES)
        work(http);
    return 0;
}

static int attach(struct http *http, sd_event *loop) {
    return sd_event_add_time_relative(loop, &http->timer, CLOCK_MONOTONIC, 0, 1, on_timer, http);
}

static void detach(struct http *http) {
    http->activity = sd_event_source_disable_unref(http->activity);
    http->timer = sd_event_source_disable_unref(http->timer);
}

static void *serve_aside(void *context) {
    struct http *http = context;
    cleanup(sd_event_unrefp) sd_event *loop = NULL;

    /* A source without a handler ends the loop. */
    if (sd_event_new(&loop) >= 0 && sd_event_add_io(loop, NULL, http->stop_thread, EPOLLIN, NULL, NULL) >= 0 &&
        attach(http, loop) >= 0)
        sd_event_loop(loop);
    detach(http);
    return NULL;
}

int http_serve_aside(struct http *http) {
    http->stop_thread = eventfd(0, EFD_CLOEXEC);
    if (http->stop_thread < 0)
        return -errno;
    int r = thread_start(&http->thread, serve_aside, http);
    if (r < 0)
        close(take_fd(http->stop_thread));
    return r;
}

static void stop_thread(struct http *http) {
    if (http->stop_thread < 0)
        return;
    eventfd_write(http->stop_thread, 1);
    pthread_join(http->thread, NULL);
    close(take_fd(http->stop_thread));
}

int http_serve_on(struct http *http, sd_event *loop) {
    stop_thread(http);
    return attach(http, loop);
}

void http_listen(struct http *http, const struct endpoint *address) {
    if (memcmp(address, &http->address, sizeof(*address)) == 0)
        return;
    close_server(http);
    http->address = *address;
    if (address->port)
        open_server(http);
    if (http->timer)
        timer_arm(http->timer, 0);
}

const char *http_error(const struct http *http) {
    return http->error;
}

struct http *http_new(http_page *page, void *context) {
    struct http *http = allocate(struct http);

    *http = (struct http){.page = page, .context = context, .stop_thread = -1};
    return http;
}

void http_free(struct http *http) {
    stop_thread(http);
    detach(http);
    close_server(http);
    free(http);
}
