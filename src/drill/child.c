#include "drill/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "drill/range.h"

#define ATTEMPT_PATIENCE (20 * SECOND)
#define SERVE_EVERY_MS 5
#define GATE 3

void bind_to_parent(pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
}

/* No terminal, no core file, and no descriptor that leads out of the range. */
static void isolate(int gate, int output) {
    setsid();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(output, STDOUT_FILENO);
    dup2(gate, GATE);
    fcntl(GATE, F_SETFD, FD_CLOEXEC);
    dup2(open("/dev/null", O_RDWR), STDIN_FILENO);
    dup2(STDIN_FILENO, STDERR_FILENO);
    dup2(STDOUT_FILENO, SPARE_OUTPUT);
    close_range(SPARE_OUTPUT + 1, HANDED_FILE - 1, 0);
    closefrom(HANDED_END);
}

static int make_attempt(const struct probe *probe, const struct preparation *preparation) {
    int prepared = preparation ? preparation->prepare(probe, preparation->context) : 0;
    struct scene scene;

    if (write(GATE, &prepared, sizeof(prepared)) != sizeof(prepared) || prepared < 0 ||
        recv(GATE, &scene, sizeof(scene), MSG_WAITALL) != sizeof(scene))
        return EXIT_FAILURE;
    if (probe->attempt(&scene) >= 0)
        return EXIT_SUCCESS;
    send(GATE, &(int){errno}, sizeof(int), MSG_NOSIGNAL);
    return EXIT_FAILURE;
}

int child_start(const struct probe *probe, const struct preparation *preparation, struct child *ret) {
    int gate[2] = {-1, -1}, output[2] = {-1, -1};
    bool has_ends = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 && pipe2(output, O_CLOEXEC) == 0;
    pid_t parent = getpid(), pid = has_ends ? fork() : -1;
    int r = pid < 0 ? -errno : -ECHILD;

    if (pid == 0) {
        bind_to_parent(parent);
        isolate(gate[1], output[1]);
        _exit(make_attempt(probe, preparation));
    }
    closep(&gate[1]);
    closep(&output[1]);
    struct child child = {pid, gate[0], output[0]};
    if (pid < 0 || read(child.gate, &r, sizeof(r)) != sizeof(r) || r < 0) {
        child_end(&child);
        return r;
    }
    *ret = child;
    return 0;
}

ssize_t read_patiently(int fd, void *bytes, size_t size, uint64_t patience, const struct meanwhile *meanwhile) {
    uint64_t deadline = clock_boot() + patience;
    size_t have = 0;

    while (have < size) {
        if (meanwhile)
            meanwhile->serve(meanwhile->context);
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, SERVE_EVERY_MS) <= 0) {
            if (clock_boot() > deadline)
                return -ETIMEDOUT;
            continue;
        }
        ssize_t more = read(fd, (char *)bytes + have, size - have);
        if (more <= 0)
            break;
        have += more;
    }
    return have;
}

void child_run(struct child *child, const struct scene *scene, const struct meanwhile *meanwhile, struct account *ret) {
    *ret = (struct account){0};
    send(child->gate, scene, sizeof(*scene), MSG_NOSIGNAL);

    ssize_t size = read_patiently(child->output, ret->shown, sizeof(ret->shown), ATTEMPT_PATIENCE, meanwhile);
    ret->timed_out = size < 0;
    ret->shown_size = size < 0 ? 0 : size;
    recv(child->gate, &ret->error, sizeof(ret->error), MSG_DONTWAIT);
    ret->status = child_end(child);
}

/* Its output closes only once it is exiting, and then the kill no longer changes its status. */
int child_end(struct child *child) {
    int status = 0;

    if (child->pid > 0) {
        kill(-child->pid, SIGKILL);
        waitpid(child->pid, &status, 0);
    }
    closep(&child->gate);
    closep(&child->output);
    *child = (struct child){0, -1, -1};
    return status;
}
