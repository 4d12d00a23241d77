#include "daemon/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include "base/file.h"
#include "base/log.h"
#include "control/peer.h"
#include "daemon/alerting.h"
#include "daemon/approvals.h"
#include "daemon/containers.h"
#include "daemon/credentials.h"
#include "daemon/gateway_keeper.h"
#include "daemon/kubernetes.h"
#include "daemon/metrics.h"
#include "daemon/mode_watch.h"
#include "daemon/network.h"
#include "daemon/notes.h"
#include "daemon/recorder.h"
#include "daemon/reload.h"
#include "daemon/requests.h"
#include "daemon/revocations.h"
#include "daemon/secret_values.h"
#include "daemon/sync.h"
#include "daemon/upkeep.h"
#include "host/cgroup.h"
#include "host/network_watch.h"
#include "kernel/mode.h"
#include "record/tail.h"

#define BOOT_ID_FILE "/proc/sys/kernel/random/boot_id"
#define LOCK_FILE RUNTIME_DIRECTORY "/daemon.lock"

/* Members of group agentmon, where there is one, are people too. */
static gid_t operators(void) {
    const struct group *group = getgrnam("agentmon");

    return group ? group->gr_gid : 0;
}

static int open_to_operators(const char *path, mode_t mode) {
    gid_t group = operators();

    if (chown(path, 0, group) < 0 || chmod(path, group ? mode : mode & ~S_IRWXG) < 0)
        return log_error(-errno, "cannot set the rights of %s: %m", path);
    return 0;
}

static int make_directory(const char *path, mode_t mode) {
    if (mkdir(path, mode) < 0 && errno != EEXIST)
        return log_error(-errno, "cannot make %s: %m%s", path, geteuid() ? "; the daemon needs root" : "");
    return 0;
}

int daemon_lock(void) {
    int r = make_directory(RUNTIME_DIRECTORY, 0755);
    if (r < 0)
        return r;
    cleanup(closep) int fd = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return log_error(-errno, "cannot open " LOCK_FILE ": %m");
    /* A record lock, because flock would be inherited by the trial agent, which can outlive a killed daemon. */
    return lockf(fd, F_TLOCK, 0) < 0 ? -EBUSY : take_fd(fd);
}

static int become_the_only_daemon(void) {
    if (geteuid() != 0)
        return log_error(-EPERM, "the daemon needs root; try again with sudo");
    int lock = daemon_lock();
    if (lock != -EBUSY)
        return lock;
    cleanup(freep) char *holder = lock_holder(LOCK_FILE);
    return log_error(lock, "another agentmon daemon is already running: " LOCK_FILE " is held by %s", holder);
}

static int open_state(struct daemon *daemon) {
    static const char *const directories[] = {STATE_DIRECTORY, RECORD_DIRECTORY};

    for (size_t i = 0; i < COUNT_OF(directories); i++)
        if (make_directory(directories[i], 0700) < 0 || open_to_operators(directories[i], 0750) < 0)
            return -EIO;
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
        kernel_guard_directory(daemon->kernel, OWN_STATE, STATE_DIRECTORY) < 0 ||
        kernel_guard_directory(daemon->kernel, OWN_RUNTIME, RUNTIME_DIRECTORY) < 0)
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
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = CONTROL_SOCKET};
    cleanup(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    unlink(CONTROL_SOCKET);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return log_error(-errno, "cannot make " CONTROL_SOCKET ": %m");
    if (open_to_operators(CONTROL_SOCKET, 0660) < 0)
        return -EIO;
    if (listen(fd, SOMAXCONN) < 0)
        return log_error(-errno, "cannot listen on " CONTROL_SOCKET ": %m");
    return server_start(daemon->loop, take_fd(fd), requests_handle, daemon, &daemon->server);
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
    store_closep(&daemon->store);
    kernel_freep(&daemon->kernel);
    sd_event_unref(daemon->loop);
    free(daemon->boot_id);
    free(daemon->store_error);
    free(daemon->config_error);
    config_free(daemon->config);
}

int daemon_run(const struct config_flags *flags, struct config *config) {
    umask(022);
    /* The heap or a thread's stack would otherwise, by chance of its address, take 2 MiB for a few pages in use. */
    prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
    cleanup(closep) int lock = become_the_only_daemon();
    cleanup(daemon_release) struct daemon daemon = {.flags = flags, .config = config};

    tiers_init(&daemon.tiers, notes_observer(&daemon));
    if (lock < 0 || make_loop(&daemon) < 0 || reload_start(&daemon) < 0 || metrics_start(&daemon) < 0 ||
        start_enforcing(&daemon) < 0 || kubernetes_start(&daemon) < 0)
        return EXIT_NO;
    note_daemon(daemon.recorder, "start", 0);
    approvals_start(&daemon);
    /* Before anyone can ask: what the hooks did meanwhile becomes holds and alerts. */
    daemon_refresh(&daemon);
    mode_review(&daemon);
    if (sync_start(&daemon) < 0 || start_serving(&daemon) < 0 || metrics_ready(&daemon) < 0 ||
        start_watchdog(&daemon) < 0)
        return EXIT_NO;
    announce(&daemon);
    sd_notify(0, "READY=1");

    int r = sd_event_loop(daemon.loop);
    keeper_stop(&daemon);
    alerting_finish(&daemon);
    note_daemon(daemon.recorder, "stop", 0);
    daemon_sync(&daemon);
    upkeep_finish(&daemon);
    if (r < 0)
        return log_error(EXIT_NO, "the event loop failed: %s", strerror(-r));
    return log_error(EXIT_DONE, "stopped; the kernel goes on enforcing");
}
