#include "host/tool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"

#define MAX_ANSWER_BYTES (8 << 20)

char *tool_find(const char *name) {
    cleanup(freep) char *directories = text_copy(getenv("PATH") ?: "/usr/bin:/bin");

    for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));) {
        cleanup(freep) char *path = format("%s/%s", directory, name);

        if (*name && access(path, X_OK) == 0)
            return take_ptr(path);
    }
    return NULL;
}

static void become_tool(const char *const arguments[], int output, int errors) {
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Podman would take the daemon's socket for its own. */
    unsetenv("NOTIFY_SOCKET");
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0)
        execvp(arguments[0], (char *const *)arguments);
    dprintf(errors, "cannot run %s: %m", arguments[0]);
}

int tool_start(const char *const arguments[], int output, struct tool *ret) {
    cleanup(closep) int kept = memfd_create("output", MFD_CLOEXEC);
    cleanup(closep) int errors = memfd_create("errors", MFD_CLOEXEC);

    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the exit status would be thrown away */
    pid_t pid = kept < 0 || errors < 0 ? -1 : fork();
    if (pid < 0)
        return -errno;
    if (pid == 0) {
        become_tool(arguments, output < 0 ? kept : output, errors);
        _exit(EXIT_FAILURE);
    }
    cleanup(tool_release) struct tool tool = {pid, pidfd_open(pid, 0), take_fd(kept), take_fd(errors)};
    if (tool.ended < 0)
        return -errno;
    *ret = take_value(tool, (struct tool){0});
    return 0;
}

static int read_kept(int fd, char **ret) {
    cleanup(freep) char *path = format("/proc/self/fd/%d", fd);

    return file_read(path, MAX_ANSWER_BYTES, ret, NULL);
}

/* Warnings come first, and the cause last. */
static char *last_line(char *text) {
    size_t length = strlen(text);

    while (length && text[length - 1] == '\n')
        text[--length] = '\0';
    const char *before = strrchr(text, '\n');
    return text_copy(before ? before + 1 : text);
}

int tool_finish(const struct tool *tool, char **ret) {
    cleanup(freep) char *errors = NULL;
    siginfo_t end = {0};

    if (waitid(P_PID, tool->pid, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || !end.si_pid) {
        *ret = text_copy("no answer");
        return -ETIME;
    }
    if (end.si_code == CLD_EXITED && end.si_status == 0 && read_kept(tool->output, ret) == 0)
        return 0;
    *ret = read_kept(tool->errors, &errors) == 0 && *errors ? last_line(errors) : text_copy("no usable answer");
    return -EIO;
}

int tool_wait(const struct tool *tool, uint64_t patience, char **ret) {
    poll(&(struct pollfd){.fd = tool->ended, .events = POLLIN}, 1, patience / MILLISECOND);
    return tool_finish(tool, ret);
}

void tool_release(struct tool *tool) {
    if (!tool->pid)
        return;
    kill(tool->pid, SIGKILL);
    waitpid(tool->pid, NULL, 0);
    closep(&tool->ended);
    closep(&tool->output);
    closep(&tool->errors);
    *tool = (struct tool){0};
}

int tool_ask(const char *const arguments[], char **ret) {
    cleanup(tool_release) struct tool tool = {0};
    int r = tool_start(arguments, -1, &tool);

    if (r < 0) {
        *ret = text_copy(strerror(-r));
        return r;
    }
    return tool_wait(&tool, TOOL_PATIENCE, ret);
}
