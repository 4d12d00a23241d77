#include "daemon/daemon.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "api/dispatch.h"
#include "base/file.h"
#include "base/log.h"
#include "broker/approvals.h"
#include "broker/credentials.h"
#include "broker/supervisor.h"
#include "daemon/last_config.h"
#include "metrics/http.h"
#include "node/lifecycle.h"

static int make_loop(sd_event **ret) {
    int r = sd_event_new(ret);

    /* Every `run` keeps a connection. */
    file_raise_limit();
    signal(SIGPIPE, SIG_IGN);
    if (r >= 0)
        r = sd_event_add_signal(*ret, NULL, SIGTERM | SD_EVENT_SIGNAL_PROCMASK, NULL, NULL);
    if (r >= 0)
        r = sd_event_add_signal(*ret, NULL, SIGINT | SD_EVENT_SIGNAL_PROCMASK, NULL, NULL);
    return r < 0 ? log_error(r, "cannot set up the event loop: %s", strerror(-r)) : 0;
}

/* The features are called in this order: the broker, alerts, Kubernetes. */
static int start_enforcing(struct api *parts) {
    struct node *node = parts->node;

    parts->alerting = alerting_new(node);
    if (node_open(node) < 0 || broker_open(node, parts->alerting, &parts->broker) < 0 ||
        kubernetes_open(node, parts->broker, parts->alerting, &parts->kubernetes) < 0 || node_enforce(node) < 0)
        return -EIO;
    credentials_configure(parts->broker);
    if (node_start_recording(node) < 0 || alerting_start(parts->alerting) < 0 ||
        kubernetes_start(parts->kubernetes) < 0)
        return -EIO;
    approvals_start(parts->broker);
    return 0;
}

/* Last, since systemd counts from the first ping, and a slow machine takes longer than that to load the programs. */
static int start_watchdog(sd_event *loop) {
    int r = sd_event_set_watchdog(loop, true);

    return r < 0 ? log_error(r, "cannot start the watchdog: %s", strerror(-r)) : 0;
}

static int start(struct daemon *daemon) {
    struct api *parts = &daemon->parts;

    if (node_claim(parts->node) < 0 || reload_start(daemon) < 0 || metrics_start(daemon) < 0 ||
        start_enforcing(parts) < 0)
        return -EIO;
    last_config_start(daemon);
    if (node_catch_up(parts->node) < 0 || node_serve(parts->node, requests_handle, parts) < 0 ||
        metrics_ready(daemon) < 0)
        return -EIO;
    return start_watchdog(node_loop(parts->node));
}

static void daemon_release(struct daemon *daemon) {
    struct api *parts = &daemon->parts;

    kubernetes_free(parts->kubernetes);
    broker_free(parts->broker);
    if (parts->http)
        http_free(parts->http);
    alerting_free(parts->alerting);
    if (parts->node)
        node_free(parts->node);
    free(parts->config_error);
    config_free(daemon->config);
}

int daemon_run(const struct config_flags *flags, struct config *config, char *config_error) {
    cleanup(daemon_release) struct daemon daemon = {
        .flags = flags, .config = config, .parts.config_error = config_error};
    sd_event *loop;

    umask(022);
    /* The heap or a thread's stack would otherwise, by chance of its address, take 2 MiB for a few pages in use. */
    prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
    if (make_loop(&loop) < 0)
        return EXIT_NO;
    struct node *node = daemon.parts.node = node_new(loop, config);
    if (start(&daemon) < 0)
        return EXIT_NO;
    node_announce(node);
    sd_notify(0, "READY=1");

    int r = sd_event_loop(loop);
    bool is_pinned = node_prepare_to_stop(node);
    supervisor_stop(daemon.parts.broker);
    alerting_finish(daemon.parts.alerting);
    node_stop(node);
    if (!is_pinned)
        return log_error(EXIT_NO,
                         "stopped with programs that are not pinned, so AGENTS ARE NOT CONFINED until it starts again");
    if (r < 0)
        return log_error(EXIT_NO, "the event loop failed: %s", strerror(-r));
    return log_error(EXIT_DONE, "stopped; the kernel goes on enforcing");
}
