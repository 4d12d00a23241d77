#include <signal.h>
#include <sys/stat.h>

#include "base/log.h"
#include "broker/credentials.h"
#include "daemon/last_config.h"
#include "host/process.h"
#include "metrics/http.h"
#include "node/commit.h"
#include "node/network.h"
#include "node/recorder.h"

static void apply(struct daemon *daemon) {
    network_configure(daemon->parts.node);
    alerting_configure(daemon->parts.alerting);
    http_listen(daemon->parts.http, &daemon->config->metrics_listen);
}

/* A pipe would stall the loop. A failed write leaves no bytes or no file, which would silence every sink. */
static int read_again(const struct daemon *daemon, struct config **ret, char **ret_error) {
    const char *file = daemon->flags->file ?: DEFAULT_CONFIG_FILE;
    const char *problem = NULL;
    struct stat info;

    if (stat(file, &info) < 0)
        problem = errno == ENOENT && daemon->config->file ? "the file is gone; for the defaults, write {}" : NULL;
    else if (!S_ISREG(info.st_mode))
        problem = "only a regular file can be read again";
    else if (info.st_size == 0)
        problem = EMPTY_CONFIG;
    if (!problem)
        return config_load(daemon->flags, ret, ret_error);
    *ret_error = format("%s: %s", file, problem);
    return -EINVAL;
}

static void queue_reload(struct daemon *daemon, const struct signalfd_siginfo *sender) {
    cleanup(freep) char *person = process_person((pid_t)sender->ssi_pid, sender->ssi_uid);
    const char *error = daemon->parts.config_error;
    struct entry entry = {.event = error ? "reload-refused" : "reload",
                          .by = person,
                          .reason = error,
                          .file = error ? NULL : daemon->config->file};

    queue_daemon(node_recorder(daemon->parts.node), entry);
    node_commit(daemon->parts.node);
}

static int on_hangup(sd_event_source *, const struct signalfd_siginfo *sender, void *context) {
    struct daemon *daemon = context;
    cleanup(config_freep) struct config *earlier = NULL;
    struct config *fresh;

    free(take_ptr(daemon->parts.config_error));
    if (read_again(daemon, &fresh, &daemon->parts.config_error) < 0) {
        daemon->refused_reloads++;
        queue_reload(daemon, sender);
        return log_error(0, "%s; the earlier config stays in force", daemon->parts.config_error);
    }
    earlier = take_value(daemon->config, fresh);
    node_set_config(daemon->parts.node, fresh);
    credentials_configure(daemon->parts.broker); /* before anything looks one up */
    daemon->reloads++;
    last_config_review(daemon);
    queue_reload(daemon, sender);
    apply(daemon);
    return log_error(0, "reloaded %s", fresh->file ?: "the defaults, as there is no " DEFAULT_CONFIG_FILE);
}

int reload_start(struct daemon *daemon) {
    int r =
        sd_event_add_signal(node_loop(daemon->parts.node), NULL, SIGHUP | SD_EVENT_SIGNAL_PROCMASK, on_hangup, daemon);

    return r < 0 ? log_error(r, "cannot set up the event loop: %s", strerror(-r)) : 0;
}
