#include "kube/api/transport.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/timer.h"

struct transport {
    sd_event *loop;
    CURLM *multi;
    sd_event_source *timer;
    transport_ended_fn *ended;
};

static int advance(struct transport *transport, curl_socket_t fd, int readiness) {
    CURLMsg *message;
    int count;

    curl_multi_socket_action(transport->multi, fd, readiness, &count);
    while ((message = curl_multi_info_read(transport->multi, &count))) {
        char *context = NULL;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &context);
        transport->ended(context, message->data.result);
    }
    return 0;
}

static int on_ready(sd_event_source *, int fd, uint32_t events, void *transport) {
    return advance(transport, fd,
                   (events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) | (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
                       (events & EPOLLERR ? CURL_CSELECT_ERR : 0));
}

static int on_timer(sd_event_source *, uint64_t, void *transport) {
    return advance(transport, CURL_SOCKET_TIMEOUT, 0);
}

/* A socket that cannot be polled leaves its transfer silent, which the request's own timer ends. */
static int poll_socket(CURL *, curl_socket_t fd, int wanted, void *context, void *assigned) {
    uint32_t events = (wanted & CURL_POLL_IN ? EPOLLIN : 0) | (wanted & CURL_POLL_OUT ? EPOLLOUT : 0);
    struct transport *transport = context;
    sd_event_source *source = assigned;

    if (wanted == CURL_POLL_REMOVE)
        sd_event_source_disable_unref(source);
    else if (source)
        sd_event_source_set_io_events(source, events);
    else if (sd_event_add_io(transport->loop, &source, fd, events, on_ready, transport) >= 0)
        curl_multi_assign(transport->multi, fd, source);
    return 0;
}

static int set_timer(CURLM *, long milliseconds, void *context) {
    struct transport *transport = context;

    if (milliseconds < 0)
        sd_event_source_set_enabled(transport->timer, SD_EVENT_OFF);
    else
        timer_arm(transport->timer, milliseconds * MILLISECOND);
    return 0;
}

struct transport *transport_new(sd_event *loop, transport_ended_fn *ended) {
    struct transport *transport = allocate(struct transport);

    /* It is never undone, since the threads that send alerts use curl too. */
    curl_global_init(CURL_GLOBAL_DEFAULT);
    *transport = (struct transport){loop, must(curl_multi_init()), timer_new(loop, on_timer, transport), ended};
    curl_multi_setopt(transport->multi, CURLMOPT_SOCKETFUNCTION, poll_socket);
    curl_multi_setopt(transport->multi, CURLMOPT_SOCKETDATA, transport);
    curl_multi_setopt(transport->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(transport->multi, CURLMOPT_TIMERDATA, transport);
    return transport;
}

void transport_free(struct transport *transport) {
    curl_multi_cleanup(transport->multi);
    sd_event_source_disable_unref(transport->timer);
    free(transport);
}

void transport_add(struct transport *transport, CURL *transfer) {
    curl_multi_add_handle(transport->multi, transfer);
}

void transport_remove(struct transport *transport, CURL *transfer) {
    curl_multi_remove_handle(transport->multi, transfer);
}
