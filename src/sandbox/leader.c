#include "sandbox/leader.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/log.h"

struct leader {
    int terminal, channel;
    pid_t command;
    pid_t displaced; /* the process group that was last in the foreground */
};

/* 0 while the leader has the terminal. */
static pid_t foreground_group(const struct leader *leader) {
    pid_t group = tcgetpgrp(leader->terminal);

    return group > 0 && group != getpid() ? group : 0;
}

static void obey(struct leader *leader, struct order order) {
    pid_t group = foreground_group(leader);

    switch (order.kind) {
    case ORDER_SIGNAL_COMMAND:
        kill(leader->command, order.signal);
        break;
    case ORDER_SIGNAL_JOB:
        /* A group that has ended stays in the foreground, and its number may be an outsider's by now. */
        if (order.signal == SIGCONT || !group || getsid(group) != getpid())
            group = leader->command;
        if (killpg(group, order.signal) < 0)
            kill(leader->command, order.signal);
        break;
    case ORDER_FOREGROUND:
        if (!group && tcsetpgrp(leader->terminal, leader->displaced) < 0)
            tcsetpgrp(leader->terminal, leader->command);
        break;
    case ORDER_BACKGROUND:
        leader->displaced = group ?: leader->displaced;
        tcsetpgrp(leader->terminal, getpid());
        break;
    }
}

/* Returns whether the command has ended. */
static bool report(struct leader *leader) {
    int status;

    while (waitpid(leader->command, &status, WNOHANG | WUNTRACED) > 0) {
        /* Or the leader's exit would send SIGHUP to the processes that the command has left running. */
        if (!WIFSTOPPED(status))
            obey(leader, (struct order){.kind = ORDER_BACKGROUND});
        send(leader->channel, &status, sizeof(status), MSG_NOSIGNAL);
        if (!WIFSTOPPED(status))
            return true;
    }
    return false;
}

static void close_all_but(int one, int other) {
    int last = MAX(one, other);

    for (int fd = 0; fd < last; fd++)
        if (fd != one && fd != other)
            close(fd);
    closefrom(last + 1);
}

static int lead(struct leader *leader, const sigset_t *blocked) {
    close_all_but(leader->terminal, leader->channel);
    cleanup(closep) int signals = signalfd(-1, blocked, SFD_CLOEXEC);
    struct pollfd sources[] = {{signals, POLLIN, 0}, {leader->channel, POLLIN, 0}};
    struct signalfd_siginfo received;
    struct order order;

    while (signals >= 0 && !report(leader)) {
        poll(sources, COUNT_OF(sources), -1);
        if (sources[0].revents && read(signals, &received, sizeof(received)) < 0)
            return EXIT_FAILURE;
        if (!sources[1].revents)
            continue;
        if (recv(leader->channel, &order, sizeof(order), 0) != sizeof(order))
            return EXIT_FAILURE;
        obey(leader, order);
    }
    return EXIT_SUCCESS;
}

void leader_become(int terminal, int channel, bool starts_in_foreground) {
    sigset_t all, callers;
    pid_t command;

    /* The agent can have its terminal send signals, which must not reach a process outside it. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &callers);
    if (setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0) < 0 || (command = fork()) < 0)
        _exit(log_error(EXIT_FAILURE, "cannot start a session on the agent's terminal: %m"));
    if (command > 0)
        _exit(lead(&(struct leader){terminal, channel, command, command}, &all));

    setpgid(0, 0);
    if (starts_in_foreground)
        tcsetpgrp(terminal, getpid());
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            dup2(terminal, fd);
    sigprocmask(SIG_SETMASK, &callers, NULL);
}
