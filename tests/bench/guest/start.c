/*
 * Usage: start CGROUP COMMAND...
 *
 * Starts a service in a cgroup, and prints the nanoseconds of all CPUs' time until it says that it is ready.
 */

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "busy.h"

#define NOTIFY_SOCKET "/run/bench-notify"

static void become_service(const char *cgroup, char **command) {
    if (write(openat(open(cgroup, O_PATH | O_CLOEXEC), "cgroup.procs", O_WRONLY | O_CLOEXEC), "0", 1) < 0)
        err(1, "cannot enter %s", cgroup);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setenv("NOTIFY_SOCKET", NOTIFY_SOCKET, 1);
    execv(command[0], command);
    err(1, "%s", command[0]);
}

static void interrupt_waiting(int signal __attribute__((unused))) {
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {AF_UNIX, NOTIFY_SOCKET};
    struct timeval patience = {.tv_sec = 300};
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    char news[256] = "";

    if (argc < 3)
        errx(2, "usage: start CGROUP COMMAND...");
    unlink(NOTIFY_SOCKET);
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0)
        err(1, NOTIFY_SOCKET);

    signal(SIGCHLD, interrupt_waiting);
    uint64_t before = busy_time();
    if (fork() == 0)
        become_service(argv[1], argv + 2);
    while (!strstr(news, "READY=1"))
        if (recv(fd, news, sizeof(news) - 1, 0) < 0)
            err(1, "%s never became ready", argv[2]);
    printf("%" PRIu64 "\n", busy_time() - before);
    return 0;
}
