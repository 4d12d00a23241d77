#include "gateway/clients.h"

#include <netdb.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/timer.h"
#include "gateway/proxied.h"

#define CLIENT_PATIENCE_SECONDS 300U
#define PARTING_SECONDS 2U
#define CLIENT_MEMORY ((size_t)32 << 10) /* for its head, and then as the buffer of both bodies */
#define TICK (5 * SECOND)

/* A connection that the daemon has been asked about. */
struct stranger {
    int64_t id; /* 0 for a free place */
    int fd;
    struct sockaddr_storage address;
    socklen_t address_size;
};

struct client {
    struct client *prev, *next;
    struct MHD_Connection *connection;
    struct proxied_request *proxied;
    sd_event_source *hangup;
    bool has_left;
};

struct clients {
    struct worker *worker;
    struct MHD_Daemon *server;
    sd_event_source *arrival, *activity, *bell, *tick;
    struct stranger strangers[MAX_QUESTIONS];
    struct client *list;
    size_t count, plenty;
};

static atomic_size_t count_of_all_agents;

static struct stranger *find_stranger(struct clients *clients, int64_t id) {
    for (size_t i = 0; i < MAX_QUESTIONS; i++)
        if (clients->strangers[i].id == id)
            return &clients->strangers[i];
    return NULL;
}

/* Those past the agent's share wait in its listener's queue. */
static void update_arrivals(struct clients *clients) {
    bool has_room = clients->count < (count_of_all_agents < clients->plenty ? MAX_CLIENTS : SURE_CLIENTS);

    sd_event_source_set_enabled(clients->arrival, has_room && find_stranger(clients, 0) ? SD_EVENT_ON : SD_EVENT_OFF);
}

static void count(struct clients *clients, int change) {
    clients->count += change;
    count_of_all_agents += change;
    update_arrivals(clients);
}

static int on_arrival(sd_event_source *source, int fd, uint32_t, void *context) {
    struct clients *clients = context;
    struct stranger *stranger = find_stranger(clients, 0);
    struct sockaddr *address = (struct sockaddr *)&stranger->address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

    stranger->address_size = sizeof(stranger->address);
    stranger->fd = accept4(fd, address, &stranger->address_size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (stranger->fd < 0) /* if it lasts, the next tick tries again */
        return errno == EAGAIN || errno == ECONNABORTED ? 0 : sd_event_source_set_enabled(source, SD_EVENT_OFF);
    stranger->id = worker_new_id(clients->worker);
    getnameinfo(address, stranger->address_size, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);

    scoped_json *question = channel_message("peer", stranger->id);
    json_set_number(question, "listener", clients->worker->given.listener);
    json_set_text(question, "address", host);
    json_set_number(question, "port", strtol(port, NULL, 10));
    channel_send(clients->worker->daemon, question, -1);
    count(clients, 1);
    return 0;
}

void clients_admit(struct clients *clients, int64_t id, bool is_agent) {
    struct stranger *stranger = id ? find_stranger(clients, id) : NULL;

    if (!stranger)
        return;
    if (is_agent)
        MHD_add_connection(clients->server, stranger->fd, (struct sockaddr *)&stranger->address,
                           stranger->address_size);
    else
        close(stranger->fd);
    stranger->id = 0;
    count(clients, -1);
}

/* The library does not watch a connection that waits, and misses an end that comes together with data. */
static int on_hangup(sd_event_source *source, int, uint32_t, void *context) {
    struct client *client = context;

    client->has_left = true;
    MHD_set_connection_option(client->connection, MHD_CONNECTION_OPTION_TIMEOUT, PARTING_SECONDS);
    if (client->proxied)
        proxied_abandon(client->proxied);
    return sd_event_source_set_enabled(source, SD_EVENT_OFF);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    struct clients *clients = context;
    struct client *client = *state;

    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = client = allocate(struct client);
        client->connection = connection;
        DL_APPEND(clients->list, client);
        sd_event_add_io(clients->worker->loop, &client->hangup, connection_fd(connection), EPOLLRDHUP, on_hangup,
                        client);
        count(clients, 1);
    } else {
        if (client->proxied)
            proxied_free(client->proxied);
        sd_event_source_disable_unref(client->hangup);
        DL_DELETE(clients->list, client);
        free(client);
        count(clients, -1);
    }
}

static struct client *client_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Only here is the target still as the agent spelled it. */
static void *on_target(void *context, const char *target, struct MHD_Connection *connection) {
    struct clients *clients = context;
    struct client *client = client_of(connection);

    if (client->proxied)
        proxied_free(client->proxied);
    client->proxied = proxied_new(clients->worker, connection, target ?: "");
    if (client->has_left)
        proxied_abandon(client->proxied);

    /* The library would now split the query in the connection's small memory, and loses its way when that runs out. */
    char *query = target ? strchr(target, '?') : NULL;
    if (query && query[1])
        query[1] = '\0';
    return client;
}

static enum MHD_Result on_request(void *, struct MHD_Connection *connection, const char *, const char *method,
                                  const char *, const char *upload, size_t *upload_size, void **) {
    struct proxied_request *proxied = client_of(connection)->proxied;

    return proxied && proxied_advance(proxied, method, upload, take_value(*upload_size, 0)) ? MHD_YES : MHD_NO;
}

static void on_completion(void *, struct MHD_Connection *connection, void **, enum MHD_RequestTerminationCode code) {
    struct client *client = client_of(connection);

    if (!client->proxied)
        return;
    client->proxied->is_delivered = code == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    proxied_free(take_ptr(client->proxied));
}

/* A timeout of 0 means work that no socket will announce. */
static int run_server(struct clients *clients) {
    MHD_UNSIGNED_LONG_LONG timeout;
    eventfd_t rings;

    eventfd_read(clients->worker->bell, &rings);
    MHD_run(clients->server);
    if (MHD_get_timeout(clients->server, &timeout) == MHD_YES && timeout == 0)
        eventfd_write(clients->worker->bell, 1);
    return 0;
}

static int on_activity(sd_event_source *, int, uint32_t, void *clients) {
    return run_server(clients);
}

static int on_tick(sd_event_source *source, uint64_t, void *context) {
    struct clients *clients = context;

    timer_arm(source, TICK);
    update_arrivals(clients);
    return run_server(clients);
}

struct clients *clients_new(struct worker *worker) {
    struct clients *clients = allocate(struct clients);
    struct rlimit descriptors;

    /* Each client may need an upstream's socket too, and half of all descriptors are kept for other agents. */
    getrlimit(RLIMIT_NOFILE, &descriptors);
    clients->plenty = descriptors.rlim_cur / 4;
    clients->worker = worker;
    worker->bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    clients->server =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
                         clients, MHD_OPTION_CONNECTION_LIMIT, 2U * MAX_CLIENTS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                         CLIENT_MEMORY, MHD_OPTION_CONNECTION_TIMEOUT, CLIENT_PATIENCE_SECONDS,
                         MHD_OPTION_NOTIFY_CONNECTION, on_connection, clients, MHD_OPTION_URI_LOG_CALLBACK, on_target,
                         clients, MHD_OPTION_NOTIFY_COMPLETED, on_completion, clients, MHD_OPTION_END);
    clients->tick = timer_new(worker->loop, on_tick, clients);
    timer_arm(clients->tick, TICK);
    if (clients->server &&
        sd_event_add_io(worker->loop, &clients->bell, worker->bell, EPOLLIN, on_activity, clients) >= 0 &&
        sd_event_add_io(worker->loop, &clients->arrival, worker->given.listener_fd, EPOLLIN, on_arrival, clients) >=
            0 &&
        sd_event_add_io(worker->loop, &clients->activity,
                        MHD_get_daemon_info(clients->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, EPOLLIN, on_activity,
                        clients) >= 0)
        return clients;
    clients_free(clients);
    return NULL;
}

void clients_free(struct clients *clients) {
    /* The library refuses to stop while a connection waits. */
    for (struct client *client = clients->list; client; client = client->next)
        if (client->proxied)
            proxied_wake(client->proxied);
    for (size_t i = 0; i < MAX_QUESTIONS; i++)
        clients_admit(clients, clients->strangers[i].id, false);
    sd_event_source_disable_unref(clients->activity);
    if (clients->server)
        MHD_stop_daemon(clients->server);
    sd_event_source_disable_unref(clients->arrival);
    sd_event_source_disable_unref(clients->bell);
    closep(&clients->worker->bell);
    sd_event_source_disable_unref(clients->tick);
    free(clients);
}
