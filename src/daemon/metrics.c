/* /metrics, /healthz and /readyz. To keep the node from being ready, call health_set on node_health. */

#include "daemon/daemon.h"

#include <microhttpd.h>

#include "base/log.h"
#include "metrics/http.h"
#include "metrics/page.h"
#include "node/commit.h"

static void write_sample(struct daemon *daemon, FILE *body) {
    scoped_json *summary = status_summary(&daemon->parts);

    page_write_sample(body, node_tally(daemon->parts.node),
                      &(struct metrics_sample){node_tiers(daemon->parts.node), summary, daemon->reloads,
                                               daemon->refused_reloads, clock_boot()});
}

static unsigned write_page(void *context, const char *path, FILE *body) {
    struct daemon *daemon = context;
    /* The thread that answers during the start may touch nothing but `health`. */
    bool is_on_loop = gettid() == getpid();

    if (is_on_loop)
        health_set(node_health(daemon->parts.node), "record", node_commit_error(daemon->parts.node));
    if (text_equal(path, "/metrics")) {
        page_write_process(body, health_report(node_health(daemon->parts.node), NULL));
        if (is_on_loop)
            write_sample(daemon, body);
        return MHD_HTTP_OK;
    }
    if (text_equal(path, "/readyz") && !health_report(node_health(daemon->parts.node), body))
        return MHD_HTTP_SERVICE_UNAVAILABLE;

    bool exists = text_equal(path, "/readyz") || text_equal(path, "/healthz");
    fputs(exists ? "ok\n" : "try /metrics, /healthz or /readyz\n", body);
    return exists ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
}

static int complain(int r) {
    return r < 0 ? log_error(r, "cannot serve metrics and health checks: %s", strerror(-r)) : 0;
}

int metrics_start(struct daemon *daemon) {
    health_set(node_health(daemon->parts.node), "start", "loading the BPF programs and proving that they refuse");
    daemon->parts.http = http_new(write_page, daemon);
    http_listen(daemon->parts.http, &daemon->config->metrics_listen);
    return complain(http_serve_aside(daemon->parts.http));
}

int metrics_ready(struct daemon *daemon) {
    int r = http_serve_on(daemon->parts.http, node_loop(daemon->parts.node));

    health_set(node_health(daemon->parts.node), "start", NULL);
    return complain(r);
}
