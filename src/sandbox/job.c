#include "sandbox/job.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "sandbox/leader.h"

/* No signal tells a running job that `fg` has moved it. */
#define LOOK_EVERY_MS 200

static const int always_taken[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE};
static const int taken_with_terminal[] = {SIGTSTP, SIGCONT, SIGWINCH};

pid_t job_fork(struct job *job, uid_t user) {
    cleanup(closep) int terminal = -1;
    int ends[2] = {-1, -1}, r = relay_open(&job->relay, user, &terminal);

    if (r < 0)
        return r;
    /* In a pipeline the keys may be meant for another program, such as a pager, until the command asks for them. */
    job->wants_keyboard = isatty(STDIN_FILENO) && !job->relay.shares_screen;
    job->is_in_foreground = job->relay.keyboard < 0 || (job->wants_keyboard && relay_is_in_foreground(&job->relay));
    if (terminal >= 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return log_error(-errno, "cannot start a process: %m");

    cleanup(closep) int channel = ends[1];
    job->leader = ends[0];
    if ((job->child = fork()) < 0)
        return log_error(-errno, "cannot start a process: %m");
    if (job->child == 0 && terminal >= 0)
        leader_become(terminal, channel, job->is_in_foreground);
    return job->child;
}

void job_list_signals(const struct job *job, sigset_t *ret) {
    sigemptyset(ret);
    for (size_t i = 0; i < COUNT_OF(always_taken); i++)
        sigaddset(ret, always_taken[i]);
    for (size_t i = 0; job->leader >= 0 && i < COUNT_OF(taken_with_terminal); i++)
        sigaddset(ret, taken_with_terminal[i]);
}

static void order(const struct job *job, enum order_kind kind, int signal) {
    send(job->leader, &(struct order){kind, signal}, sizeof(struct order), MSG_NOSIGNAL);
}

static void move(struct job *job, bool to_foreground) {
    if (take_value(job->is_in_foreground, to_foreground) != to_foreground)
        order(job, to_foreground ? ORDER_FOREGROUND : ORDER_BACKGROUND, 0);
}

/* A command that waits for its input with poll is not stopped for it, and so never asks. */
static void look_for_unread_line(struct job *job) {
    if (clock_boot() < job->next_look)
        return;
    job->next_look = clock_boot() + LOOK_EVERY_MS * MILLISECOND;
    bool is_unread = isatty(STDIN_FILENO) && relay_has_unread_line(&job->relay);

    job->wants_keyboard = take_value(job->saw_unread_line, is_unread) && is_unread;
}

static void follow_terminal(struct job *job) {
    struct relay *relay = &job->relay;

    if (relay->master < 0)
        return;
    if (relay_resize(relay) && !job->is_in_foreground)
        order(job, ORDER_SIGNAL_JOB, SIGWINCH);
    if (relay->keyboard < 0)
        return;
    if (!relay_is_in_foreground(relay)) {
        if (relay->has_keyboard)
            move(job, false);
        relay_return_keyboard(relay);
        return;
    }
    if (!job->wants_keyboard)
        look_for_unread_line(job);
    if (job->wants_keyboard) {
        relay_take_keyboard(relay);
        move(job, true);
    }
}

/* Returns false if the kernel has discarded the signal, as it does where no shell could continue this process. */
static bool stop_own_group(int signal) {
    sigset_t only, before, pending;

    sigemptyset(&only);
    sigaddset(&only, signal);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    kill(0, signal);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

static void follow_stop(struct job *job, int signal) {
    struct relay *relay = &job->relay;
    bool asks_for_terminal = signal == SIGTTIN || signal == SIGTTOU, was_stopped = false;

    job->wants_keyboard |= asks_for_terminal;
    if (relay->has_job_control && !(asks_for_terminal && relay_is_in_foreground(relay))) {
        relay_drain(relay);
        relay_return_keyboard(relay);
        was_stopped = stop_own_group(asks_for_terminal ? signal : SIGTSTP);
    }
    /* Without a shell to bring it to the foreground, it waits for input there. Otherwise it would stop again at once.
     */
    if (was_stopped || asks_for_terminal)
        move(job, !was_stopped);
    follow_terminal(job);
    if (was_stopped || signal != SIGSTOP)
        order(job, ORDER_SIGNAL_JOB, SIGCONT);
}

void job_take_signal(struct job *job, const struct signalfd_siginfo *received) {
    int signal = (int)received->ssi_signo;

    if (signal == SIGCHLD || signal == SIGPIPE || signal == SIGWINCH)
        return;
    if (job->leader < 0) {
        /* What the kernel sends to the process group has reached the command already. */
        if (received->ssi_code <= 0)
            kill(job->child, signal);
    } else if (signal == SIGCONT) {
        /* After a SIGSTOP, the shell has put its own settings back. */
        relay_return_keyboard(&job->relay);
    } else {
        bool is_for_command = received->ssi_code <= 0 && signal != SIGTSTP && signal != SIGHUP;

        order(job, is_for_command ? ORDER_SIGNAL_COMMAND : ORDER_SIGNAL_JOB, signal);
    }
}

void job_begin(struct job *job) {
    follow_terminal(job);
    /* In case the child has died already, while SIGCHLD was not yet blocked. */
    raise(SIGCHLD);
}

int job_watch(struct job *job, struct pollfd sources[static JOB_SOURCES]) {
    follow_terminal(job);
    relay_watch(&job->relay, sources);
    sources[RELAY_SOURCES] = (struct pollfd){job->leader, POLLIN, 0};
    return job->relay.keyboard >= 0 && !job->relay.has_keyboard ? LOOK_EVERY_MS : -1;
}

void job_tend(struct job *job, const struct pollfd sources[static JOB_SOURCES]) {
    if (job->leader < 0) {
        job->has_ended = waitpid(job->child, &job->status, WNOHANG) != 0;
        return;
    }
    relay_copy(&job->relay, sources);
    if (!sources[RELAY_SOURCES].revents)
        return;
    bool is_told = recv(job->leader, &job->status, sizeof(job->status), 0) == sizeof(job->status);

    /* A leader that ends with orders unread resets the channel, and its last word comes after that error. */
    if (!is_told && errno == ECONNRESET)
        is_told = recv(job->leader, &job->status, sizeof(job->status), 0) == sizeof(job->status);
    if (is_told && WIFSTOPPED(job->status)) {
        follow_stop(job, WSTOPSIG(job->status));
        return;
    }
    waitpid(job->child, is_told ? NULL : &job->status, 0);
    job->has_ended = true;
    relay_close(&job->relay);
}

void job_release(struct job *job) {
    relay_close(&job->relay);
    closep(&job->leader);
}
