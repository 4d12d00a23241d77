#include "broker/supervisor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"
#include "broker/approvals.h"
#include "broker/private.h"
#include "gateway/protocol.h"
#include "node/commit.h"

#define FIRST_REST (50 * MILLISECOND)
#define LONGEST_REST (5 * SECOND)
#define STEADY (10 * SECOND)

struct supervisor {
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

/* Returns the daemon's end of the channel. */
static int spawn(struct supervisor *supervisor) {
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    cleanup(closep) int own = ends[0], other = ends[1];
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the exit status would be thrown away */
    supervisor->pid = fork();
    if (supervisor->pid == 0) {
        become_gateway(other);
        _exit(128 + errno);
    }
    return supervisor->pid < 0 ? -errno : take_fd(own);
}

/* Returns how it ended. */
static char *reap(struct broker *broker) {
    struct supervisor *supervisor = broker->supervisor;
    int status = 0;

    channel_free(take_ptr(supervisor->channel));
    kill(supervisor->pid, SIGKILL);
    waitpid(supervisor->pid, &status, 0);
    gateway_requests_end_all(broker);
    if (WIFSIGNALED(status))
        return format("it ended by SIG%s", sigabbrev_np(WTERMSIG(status)) ?: "NAL");
    if (WEXITSTATUS(status) > 128)
        return format("it cannot be run: %s", strerror(WEXITSTATUS(status) - 128));
    return format("it ended with status %d", WEXITSTATUS(status));
}

static int on_rested(sd_event_source *, uint64_t, void *context) {
    struct broker *broker = context;

    broker->supervisor->timer = sd_event_source_disable_unref(broker->supervisor->timer);
    supervisor_ensure(broker);
    return 0;
}

/* Takes over the problem. Meanwhile connections wait in the listeners' queues. */
static void rest(struct broker *broker, char *problem) {
    struct supervisor *supervisor = broker->supervisor;

    supervisor->rest = clock_boot() - supervisor->started_at > STEADY ? 0 : supervisor->rest;
    supervisor->rest = MIN(2 * supervisor->rest ?: FIRST_REST, LONGEST_REST);
    if (supervisor->rest < LONGEST_REST || !text_equal(problem, supervisor->problem ?: ""))
        log_line("the gateway is down, and is started again: %s", problem);
    free(take_value(supervisor->problem, problem));
    sd_event_add_time_relative(node_loop(broker->node), &supervisor->timer, CLOCK_MONOTONIC,
                               supervisor->rest / MICROSECOND, 1000, on_rested, broker);
}

static void on_message(void *context, json_object *message, int *fd) {
    static const struct {
        const char *type;
        void (*handle)(struct broker *broker, json_object *message);
    } handlers[] = {
        {"request", gateway_requests_on_request},
        {"result", gateway_requests_on_result},
        {"peer", listeners_on_peer},
        {"answered", gateway_requests_on_answer},
    };
    struct broker *broker = context;

    if (!message) {
        rest(broker, reap(broker));
        node_commit(broker->node);
        return;
    }
    const char *type = json_text(message, "type") ?: "";
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (text_equal(type, handlers[i].type))
            handlers[i].handle(broker, message);
    if (text_equal(type, "held"))
        approvals_on_held(broker, message, fd);
}

void supervisor_ensure(struct broker *broker) {
    struct supervisor *supervisor = broker->supervisor = broker->supervisor ?: allocate(struct supervisor);

    if (supervisor->channel || supervisor->timer)
        return;
    supervisor->started_at = clock_boot();
    int fd = spawn(supervisor);
    if (fd < 0) {
        rest(broker, format("it cannot be started: %s", strerror(-fd)));
        return;
    }
    supervisor->channel = channel_new(node_loop(broker->node), fd, on_message, broker);
    listeners_hand_over(broker);
}

void supervisor_send(struct broker *broker, json_object *message, int fd) {
    scoped_json *owned = message;

    if (broker->supervisor && broker->supervisor->channel)
        channel_send(broker->supervisor->channel, owned, fd);
}

const char *supervisor_problem(struct broker *broker) {
    return broker->supervisor && !broker->supervisor->channel ? broker->supervisor->problem : NULL;
}

void supervisor_stop(struct broker *broker) {
    struct supervisor *supervisor = broker->supervisor;

    if (!supervisor)
        return;
    if (supervisor->channel)
        free(reap(broker));
    sd_event_source_disable_unref(supervisor->timer);
    free(supervisor->problem);
    free(take_ptr(broker->supervisor));
}

bool supervisor_has_started(struct broker *broker) {
    return broker->supervisor != NULL;
}
