#include "daemon/gateway_keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/log.h"
#include "base/text.h"
#include "daemon/approvals.h"
#include "daemon/doors.h"
#include "daemon/gateway_questions.h"
#include "daemon/sync.h"
#include "gateway/protocol.h"

#define FIRST_REST (50 * MILLISECOND)
#define LONGEST_REST (5 * SECOND)
#define STEADY (10 * SECOND)

struct keeper {
    struct channel *channel; /* NULL unless it runs */
    pid_t pid;
    uint64_t started_at, rest;
    sd_event_source *timer; /* set while it rests */
    char *problem;
};

/*
 * Between fork and exec in a process with threads, so only system calls. The gateway gives up root itself: after an
 * exec as its own user, any process of that user could attach to it.
 */
static void become_gateway(int channel) {
    static char *const arguments[] = {"agentmon", "gateway", NULL}, *const environment[] = {NULL};
    int score = open("/proc/self/oom_score_adj", O_WRONLY), nothing = open("/dev/null", O_RDONLY);
    sigset_t none;

    sigemptyset(&none);
    /* It holds what agents send, so it must not share the daemon's shelter from the OOM killer. */
    if (score >= 0 && write(score, "0", 1) < 0)
        return;
    if (dup2(nothing, STDIN_FILENO) < 0 || dup2(channel, GATEWAY_CHANNEL_FD) < 0 ||
        fcntl(GATEWAY_CHANNEL_FD, F_SETFD, 0) < 0 || close_range(GATEWAY_CHANNEL_FD + 1, ~0U, 0) < 0)
        return;
    /* The path is gone after an upgrade. */
    int program = open("/proc/self/exe", O_PATH | O_CLOEXEC);
    if (program < 0 || setsid() < 0 || chdir("/") < 0 || sigprocmask(SIG_SETMASK, &none, NULL) < 0)
        return;
    fexecve(program, arguments, environment);
}

/* Gives the daemon's end of the channel. */
static int spawn(struct keeper *keeper) {
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    cleanup(closep) int own = ends[0], other = ends[1];
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the exit status would be thrown away */
    keeper->pid = fork();
    if (keeper->pid == 0) {
        become_gateway(other);
        _exit(128 + errno);
    }
    return keeper->pid < 0 ? -errno : take_fd(own);
}

/* Gives how it ended. */
static char *reap(struct daemon *daemon) {
    struct keeper *keeper = daemon->keeper;
    int status = 0;

    channel_free(take_ptr(keeper->channel));
    kill(keeper->pid, SIGKILL);
    waitpid(keeper->pid, &status, 0);
    transits_end_all(daemon);
    if (WIFSIGNALED(status))
        return format("it ended by SIG%s", sigabbrev_np(WTERMSIG(status)) ?: "NAL");
    if (WEXITSTATUS(status) > 128)
        return format("it cannot be run: %s", strerror(WEXITSTATUS(status) - 128));
    return format("it ended with status %d", WEXITSTATUS(status));
}

static int on_rested(sd_event_source *source, uint64_t now, void *context) {
    struct daemon *daemon = context;

    (void)source, (void)now;
    daemon->keeper->timer = sd_event_source_disable_unref(daemon->keeper->timer);
    keeper_ensure(daemon);
    return 0;
}

/* Takes over the problem. Meanwhile connections wait in the listeners' queues. */
static void rest(struct daemon *daemon, char *problem) {
    struct keeper *keeper = daemon->keeper;

    keeper->rest = clock_boot() - keeper->started_at > STEADY ? 0 : keeper->rest;
    keeper->rest = MIN(2 * keeper->rest ?: FIRST_REST, LONGEST_REST);
    if (keeper->rest < LONGEST_REST || !text_equal(problem, keeper->problem ?: ""))
        log_line("the gateway is down, and is started again: %s", problem);
    free(take_value(keeper->problem, problem));
    sd_event_add_time_relative(daemon->loop, &keeper->timer, CLOCK_MONOTONIC, keeper->rest / MICROSECOND, 1000,
                               on_rested, daemon);
}

static void on_message(void *context, json_object *message, int *fd) {
    static const struct {
        const char *type;
        void (*handle)(struct daemon *daemon, json_object *message);
    } handlers[] = {
        {"request", transits_on_request},
        {"result", transits_on_result},
        {"peer", doors_on_peer},
        {"answered", transits_on_answer},
    };
    struct daemon *daemon = context;

    if (!message) {
        rest(daemon, reap(daemon));
        daemon_sync(daemon);
        return;
    }
    const char *type = json_text(message, "type") ?: "";
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (text_equal(type, handlers[i].type))
            handlers[i].handle(daemon, message);
    if (text_equal(type, "held"))
        approvals_on_held(daemon, message, fd);
}

void keeper_ensure(struct daemon *daemon) {
    struct keeper *keeper = daemon->keeper = daemon->keeper ?: allocate(struct keeper);

    if (keeper->channel || keeper->timer)
        return;
    keeper->started_at = clock_boot();
    int fd = spawn(keeper);
    if (fd < 0) {
        rest(daemon, format("it cannot be started: %s", strerror(-fd)));
        return;
    }
    keeper->channel = channel_new(daemon->loop, fd, on_message, daemon);
    doors_hand_over(daemon);
}

void keeper_send(struct daemon *daemon, json_object *message, int fd) {
    scoped_json *owned = message;

    if (daemon->keeper && daemon->keeper->channel)
        channel_send(daemon->keeper->channel, owned, fd);
}

const char *keeper_problem(const struct daemon *daemon) {
    return daemon->keeper && !daemon->keeper->channel ? daemon->keeper->problem : NULL;
}

void keeper_stop(struct daemon *daemon) {
    struct keeper *keeper = daemon->keeper;

    if (!keeper)
        return;
    if (keeper->channel)
        free(reap(daemon));
    sd_event_source_disable_unref(keeper->timer);
    free(keeper->problem);
    free(take_ptr(daemon->keeper));
}
