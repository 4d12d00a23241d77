#include "gateway/worker.h"

#include "base/log.h"
#include "gateway/clients.h"
#include "gateway/proxied.h"

static void take_terms(struct worker *worker, json_object *message) {
    routes_read(&worker->routes, message);
    vault_set_key(&worker->secrets.sent, json_text(message, "key"));
}

static void on_order(void *context, json_object *message, int *) {
    struct worker *worker = context;
    const char *type = message ? json_text(message, "type") : "close";

    if (text_equal(type, "close"))
        sd_event_exit(worker->loop, 0);
    else if (text_equal(type, "listen"))
        take_terms(worker, message);
    else if (text_equal(type, "admit"))
        clients_admit(worker->clients, json_number(message, "id"), json_flag(message, "ok"));
    else
        proxied_obey(worker, message);
}

static void serve(struct worker *worker) {
    struct channel *orders = channel_new(worker->loop, take_fd(worker->given.orders_fd), on_order, worker);

    worker->daemon = channel_new(worker->loop, take_fd(worker->given.daemon_fd), NULL, NULL);
    worker->transport = transport_new(worker->loop, upstream_ended);
    worker->clients = clients_new(worker);
    if (worker->clients) {
        sd_event_loop(worker->loop);
        worker->is_ending = true;
        clients_free(worker->clients);
    } else {
        log_line("the gateway cannot start an agent's HTTP server");
    }
    transport_free(worker->transport);
    routes_release(&worker->routes);
    known_secrets_release(&worker->secrets);
    channel_free(worker->daemon);
    channel_free(orders);
}

void *worker_run(void *start) {
    struct worker worker = {.given = *(struct worker_start *)start};
    int r = sd_event_new(&worker.loop);

    free(start);
    if (r >= 0)
        serve(&worker);
    else
        log_line("the gateway cannot serve an agent: %s", strerror(-r));
    sd_event_unref(worker.loop);
    closep(&worker.given.listener_fd);
    closep(&worker.given.daemon_fd);
    closep(&worker.given.orders_fd);
    return NULL;
}
