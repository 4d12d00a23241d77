#include "daemon/daemon.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "base/file.h"
#include "base/log.h"
#include "daemon/alerting.h"
#include "daemon/approvals.h"
#include "daemon/containers.h"
#include "daemon/credentials.h"
#include "daemon/gateway_keeper.h"
#include "daemon/kubernetes.h"
#include "daemon/last_config.h"
#include "daemon/lost_drops.h"
#include "daemon/metrics.h"
#include "daemon/mode_watch.h"
#include "daemon/network.h"
#include "daemon/notes.h"
#include "daemon/recorder.h"
#include "daemon/reload.h"
#include "daemon/requests.h"
#include "daemon/revocations.h"
#include "daemon/secret_values.h"
#include "daemon/self_check.h"
#include "daemon/sync.h"
#include "daemon/upkeep.h"
#include "host/cgroup.h"
#include "host/network_watch.h"
#include "kernel/mode.h"
#include "record/tail.h"

#define BOOT_ID_FILE "/proc/sys/kernel/random/boot_id"

static int open_state(struct daemon *daemon) {
    /* Before any program is replaced. */
    if (tail_is_newer(RECORD_DIRECTORY))
        return log_error(-EPROTONOSUPPORT, "cannot open the record in " RECORD_DIRECTORY ": a newer agentmon wrote it");
    int r = file_read(BOOT_ID_FILE, 64, &daemon->boot_id, NULL);
    if (r < 0)
        return log_error(r, "cannot read " BOOT_ID_FILE ": %s", strerror(-r));
    daemon->boot_id[strcspn(daemon->boot_id, "\n")] = '\0';
    return store_open(STORE_FILE, &daemon->store) ?: revocations_start(daemon);
}

static int start_enforcing(struct daemon *daemon) {
    if (!cgroup_root() || kernel_load(KERNEL_LASTING, VERIFIER_LOG, &daemon->kernel) < 0 || open_state(daemon) < 0 ||
        kubernetes_open(daemon) < 0 || residents_restore(daemon) < 0 || network_start(daemon) < 0 ||
        kernel_attach(daemon->kernel, cgroup_root()) < 0 || kernel_commit(daemon->kernel) < 0 ||
        own_files_guard(daemon->kernel) < 0)
        return -EIO;
    credentials_configure(daemon);
    secret_values_restore(daemon);
    /* Again, for a labelled cgroup that was made before the programs were there to see it. */
    for_each_resident (daemon, resident)
        resident_bind(daemon, resident);
    int r = recorder_open(daemon, &daemon->recorder);
    if (r < 0)
        return r;
    upkeep_start(daemon);
    return alerting_start(daemon);
}

static int start_serving(struct daemon *daemon) {
    int fd = own_files_listen(&daemon->files);

    return fd < 0 ? fd : server_start(daemon->loop, fd, requests_handle, daemon, &daemon->server);
}

static int make_loop(struct daemon *daemon) {
    struct rlimit files;
    int r = sd_event_new(&daemon->loop);

    /* Every `run` keeps a connection. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    if (r >= 0)
        r = sd_event_add_signal(daemon->loop, NULL, SIGTERM | SD_EVENT_SIGNAL_PROCMASK, NULL, NULL);
    if (r >= 0)
        r = sd_event_add_signal(daemon->loop, NULL, SIGINT | SD_EVENT_SIGNAL_PROCMASK, NULL, NULL);
    return r < 0 ? log_error(r, "cannot set up the event loop: %s", strerror(-r)) : 0;
}

/* Last, since systemd counts from the first ping, and a slow machine takes longer than that to load the programs. */
static int start_watchdog(struct daemon *daemon) {
    int r = sd_event_set_watchdog(daemon->loop, true);

    return r < 0 ? log_error(r, "cannot start the watchdog: %s", strerror(-r)) : 0;
}

static void announce(const struct daemon *daemon) {
    const struct lack *lacks;
    size_t count = kernel_lacks(daemon->kernel, &lacks);

    for (size_t i = 0; i < count; i++)
        if (lacks[i].is_loss)
            log_line("this kernel lacks %s", lacks[i].text);
    if (daemon->mode_fault)
        log_line("not enforcing, since %s; every agent is frozen", daemon->mode_fault);
    else
        log_line("ready: the kernel refused a trial agent, in %s mode", mode_name(kernel_mode(daemon->kernel)));
}

static void daemon_release(struct daemon *daemon) {
    if (daemon->server) {
        unlink(CONTROL_SOCKET);
        server_stop(take_ptr(daemon->server));
    }
    keeper_stop(daemon);
    credentials_stop(daemon);
    revocations_stop(daemon);
    kubernetes_stop(daemon);
    metrics_stop(daemon);
    containers_stop(daemon);
    if (daemon->network_watch)
        network_watch_free(daemon->network_watch);
    former_resolvers_release(&daemon->former_resolvers);
    sd_event_source_disable_unref(daemon->ring_source);
    sd_event_source_disable_unref(daemon->sync_timer);
    sd_event_source_disable_unref(daemon->tick_timer);
    if (daemon->alerting)
        alerting_free(daemon->alerting);
    if (daemon->upkeep)
        upkeep_free(daemon->upkeep);
    if (daemon->recorder)
        recorder_close(daemon->recorder);
    for_each_resident (daemon, resident)
        resident_free(daemon, resident);
    tiers_release(&daemon->tiers);
    recovery_release(&daemon->recovery);
    store_closep(&daemon->store);
    kernel_freep(&daemon->kernel);
    sd_event_unref(daemon->loop);
    free(daemon->boot_id);
    free(daemon->store_error);
    free(daemon->config_error);
    config_free(daemon->config);
    self_check_stop(daemon);
    own_files_release(&daemon->files);
}

int daemon_run(const struct config_flags *flags, struct config *config, char *config_error) {
    umask(022);
    /* The heap or a thread's stack would otherwise, by chance of its address, take 2 MiB for a few pages in use. */
    prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
    cleanup(daemon_release) struct daemon daemon = {
        .flags = flags, .config = config, .config_error = config_error, .files = OWN_FILES_EMPTY};

    tiers_init(&daemon.tiers, notes_observer(&daemon));
    if (own_files_claim(&daemon.files) < 0 || make_loop(&daemon) < 0 || reload_start(&daemon) < 0 ||
        metrics_start(&daemon) < 0 || start_enforcing(&daemon) < 0 || kubernetes_start(&daemon) < 0)
        return EXIT_NO;
    note_daemon(daemon.recorder, "start", 0);
    approvals_start(&daemon);
    last_config_review(&daemon);
    recovery_tell(&daemon);
    lost_drops_review(&daemon);
    /* Before anyone can ask: what the hooks did meanwhile becomes holds and alerts. */
    daemon_refresh(&daemon);
    lost_drops_forget_notes(&daemon);
    mode_review(&daemon);
    if (sync_start(&daemon) < 0 || start_serving(&daemon) < 0 || metrics_ready(&daemon) < 0 ||
        start_watchdog(&daemon) < 0)
        return EXIT_NO;
    self_check_start(&daemon);
    announce(&daemon);
    sd_notify(0, "READY=1");

    int r = sd_event_loop(daemon.loop);
    bool is_pinned = self_check_finish(&daemon);
    lost_drops_note_shutdown(&daemon);
    keeper_stop(&daemon);
    alerting_finish(&daemon);
    note_daemon(daemon.recorder, "stop", 0);
    daemon_sync(&daemon);
    upkeep_finish(&daemon);
    if (!is_pinned)
        return log_error(EXIT_NO,
                         "stopped with programs that are not pinned, so AGENTS ARE NOT CONFINED until it starts again");
    if (r < 0)
        return log_error(EXIT_NO, "the event loop failed: %s", strerror(-r));
    return log_error(EXIT_DONE, "stopped; the kernel goes on enforcing");
}
