#include "top/exchange.h"

#include <errno.h>
#include <signal.h>
#include <sys/time.h>

#include "base/memory.h"

#define LINES_PER_TURN 256
#define CONNECT_MICROSECONDS 20000

static void interrupt(int) {
}

/* Connecting waits while the queue of a hung daemon is full, and only a signal ends that early. */
static int open_promptly(const char *socket_path, json_object *request, struct client **ret) {
    struct timeval patience = {.tv_usec = CONNECT_MICROSECONDS};

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = patience, .it_interval = patience}, NULL);
    int r = client_open(socket_path, request, ret);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return r == -EINTR ? -EAGAIN : r;
}

void exchange_begin(struct exchange *exchange, const struct source *source, json_object *request, uint64_t now) {
    exchange_release(exchange);
    exchange->began = now;
    exchange->call.items = must(json_object_new_array());
    int r = source->cluster ? remote_open(source->cluster, request, &exchange->client)
                            : open_promptly(source->socket_path, request, &exchange->client);
    if (r < 0)
        exchange->call.error = text_copy(client_strerror(r));
}

bool exchange_advance(struct exchange *exchange) {
    struct call *call = &exchange->call;

    exchange->has_backlog = false;
    if (!exchange->client)
        return false;
    for (int lines = 0; lines < LINES_PER_TURN; lines++) {
        scoped_json *reply = NULL;

        int r = client_receive(exchange->client, 0, &reply);
        if (r == -EAGAIN)
            return false;
        const char *error = r < 0 ? client_strerror(r) : json_text(reply, "error");
        call->error = text_copy(error);
        call->done = error ? NULL : json_object_get(json_part(reply, "done"));
        if (call->error || call->done) {
            client_close(take_ptr(exchange->client));
            return true;
        }
        if (json_part(reply, "item"))
            json_object_array_add(call->items, json_object_get(json_part(reply, "item")));
    }
    exchange->has_backlog = true;
    return false;
}

void exchange_release(struct exchange *exchange) {
    client_closep(&exchange->client);
    call_release(&exchange->call);
    *exchange = (struct exchange){0};
}
