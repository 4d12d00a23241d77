#include "daemon/metrics.h"

#include <microhttpd.h>

#include "base/log.h"
#include "base/text.h"
#include "daemon/requests.h"
#include "daemon/sync.h"
#include "metrics/page.h"

static void write_sample(struct daemon *daemon, FILE *body) {
    scoped_json *summary = status_summary(daemon);

    page_write_sample(
        body, &daemon->tally,
        &(struct metrics_sample){&daemon->tiers, summary, daemon->reloads, daemon->refused_reloads, clock_boot()});
}

static unsigned write_page(void *context, const char *path, FILE *body) {
    struct daemon *daemon = context;
    /* The thread that answers during the start may touch nothing but `health`. */
    bool is_on_loop = gettid() == getpid();

    if (is_on_loop)
        health_set(&daemon->health, "record", sync_error(daemon));
    if (text_equal(path, "/metrics")) {
        page_write_process(body, health_report(&daemon->health, NULL));
        if (is_on_loop)
            write_sample(daemon, body);
        return MHD_HTTP_OK;
    }
    if (text_equal(path, "/readyz") && !health_report(&daemon->health, body))
        return MHD_HTTP_SERVICE_UNAVAILABLE;

    bool exists = text_equal(path, "/readyz") || text_equal(path, "/healthz");
    fputs(exists ? "ok\n" : "try /metrics, /healthz or /readyz\n", body);
    return exists ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
}

static int complain(int r) {
    return r < 0 ? log_error(r, "cannot serve metrics and health checks: %s", strerror(-r)) : 0;
}

int metrics_start(struct daemon *daemon) {
    daemon->health = HEALTH_INITIAL;
    health_set(&daemon->health, "start", "loading the BPF programs and proving that they refuse");
    daemon->http = http_new(write_page, daemon);
    http_listen(daemon->http, &daemon->config->metrics_listen);
    return complain(http_serve_aside(daemon->http));
}

int metrics_ready(struct daemon *daemon) {
    int r = http_serve_on(daemon->http, daemon->loop);

    health_set(&daemon->health, "start", NULL);
    return complain(r);
}

void metrics_stop(struct daemon *daemon) {
    if (daemon->http)
        http_free(take_ptr(daemon->http));
    health_release(&daemon->health);
    tally_release(&daemon->tally);
}

struct workspace_tally *metrics_of(struct daemon *daemon, const struct agent *agent) {
    return tally_of(&daemon->tally, agent->workspace, clock_boot());
}
