#include "node/own_files.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/peer.h"
#include "control/protocol.h"

static const struct {
    const char *path;
    bool is_private; /* to root and the operators */
} directories[] = {{RUNTIME_DIRECTORY, false}, {STATE_DIRECTORY, true}, {RECORD_DIRECTORY, true}};

static const char *const lock_files[] = {RUNTIME_DIRECTORY "/daemon.lock", STATE_DIRECTORY "/daemon.lock"};

/* Members of group agentmon, where there is one, are people too. */
static int open_to_operators(const char *path, mode_t mode) {
    const struct group *operators = getgrnam("agentmon");
    gid_t group = operators ? operators->gr_gid : 0;

    if (chown(path, 0, group) < 0 || chmod(path, group ? mode : mode & ~S_IRWXG) < 0)
        return log_error(-errno, "cannot set the rights of %s: %m", path);
    return 0;
}

static bool is_lost(int fd, const char *path) {
    return fd < 0 || file_has_moved(fd, AT_FDCWD, path);
}

static void keep(int *held, int fd) {
    closep(held);
    *held = fd;
}

static int make_directory(struct own_files *files, size_t index) {
    const char *path = directories[index].path;

    if (mkdir(path, directories[index].is_private ? 0700 : 0755) < 0 && errno != EEXIST)
        return log_error(-errno, "cannot make %s: %m", path);
    cleanup(closep) int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int r = fd < 0                          ? log_error(-errno, "cannot open %s: %m", path)
            : directories[index].is_private ? open_to_operators(path, 0750)
                                            : 0;
    if (r >= 0)
        keep(&files->directories[index], take_fd(fd));
    return r;
}

static int take_lock(struct own_files *files, size_t index) {
    /* First, since the file may be the same one again, and closing that would give up the new lock. */
    keep(&files->locks[index], -1);
    cleanup(closep) int fd = open(lock_files[index], O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0)
        return -errno;
    /* A record lock, because flock would be inherited by the trial agent, which can outlive a killed daemon. */
    if (lockf(fd, F_TLOCK, 0) < 0)
        return -EBUSY;
    files->locks[index] = take_fd(fd);
    return 0;
}

int own_files_lock(struct own_files *files) {
    int r = make_directory(files, 0);

    for (size_t i = 0; r >= 0 && i < COUNT_OF(lock_files); i++) {
        r = take_lock(files, i);
        if (r == -ENOENT)
            r = 0;
        else if (r < 0 && r != -EBUSY)
            log_line("cannot open %s: %s", lock_files[i], strerror(-r));
    }
    return r;
}

bool own_files_are_locked(void) {
    for (size_t i = 0; i < COUNT_OF(lock_files); i++) {
        cleanup(closep) int fd = open(lock_files[i], O_RDWR | O_CLOEXEC);

        if (fd >= 0 && lockf(fd, F_TEST, 0) < 0)
            return true;
    }
    return false;
}

int own_files_claim(struct own_files *files) {
    int r = geteuid() == 0 ? 0 : log_error(-EPERM, "the daemon needs root; try again with sudo");

    for (size_t i = 1; r >= 0 && i < COUNT_OF(directories); i++)
        r = make_directory(files, i);
    r = r ?: own_files_lock(files);
    if (r != -EBUSY)
        return r;
    const char *taken = lock_files[files->locks[0] >= 0];
    cleanup(freep) char *holder = lock_holder(taken);
    return log_error(r, "another agentmon daemon is already running: %s is held by %s", taken, holder);
}

int own_files_listen(struct own_files *files) {
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = CONTROL_SOCKET};
    cleanup(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    unlink(CONTROL_SOCKET);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return log_error(-errno, "cannot make " CONTROL_SOCKET ": %m");
    if (open_to_operators(CONTROL_SOCKET, 0660) < 0)
        return -EIO;
    if (listen(fd, SOMAXCONN) < 0)
        return log_error(-errno, "cannot listen on " CONTROL_SOCKET ": %m");
    keep(&files->socket, open(CONTROL_SOCKET, O_PATH | O_CLOEXEC));
    return take_fd(fd);
}

int own_files_guard(struct kernel *kernel) {
    return kernel_guard_directory(kernel, OWN_STATE, STATE_DIRECTORY)
               ?: kernel_guard_directory(kernel, OWN_RUNTIME, RUNTIME_DIRECTORY);
}

int own_files_mend_directories(struct own_files *files, struct kernel *kernel) {
    int r = 0;

    for (size_t i = 0; r >= 0 && i < COUNT_OF(directories); i++) {
        if (!is_lost(files->directories[i], directories[i].path))
            continue;
        files->needs_guard = true;
        r = make_directory(files, i);
    }
    if (r < 0 || !files->needs_guard)
        return r;
    r = own_files_guard(kernel);
    files->needs_guard = r < 0;
    return r;
}

int own_files_mend_locks(struct own_files *files) {
    size_t taken_by_others = 0;
    int found = 0;

    for (size_t i = 0; i < COUNT_OF(lock_files); i++) {
        if (!is_lost(files->locks[i], lock_files[i]))
            continue;
        int r = take_lock(files, i);
        if (r < 0 && r != -EBUSY)
            return log_error(r, "cannot open %s: %s", lock_files[i], strerror(-r));
        /* A daemon that gets only one of them gives it up again. */
        taken_by_others += r == -EBUSY;
        found |= r == 0;
    }
    return taken_by_others == COUNT_OF(lock_files) ? -EBUSY : found;
}

bool own_files_lack_socket(const struct own_files *files) {
    return is_lost(files->socket, CONTROL_SOCKET);
}

void own_files_release(struct own_files *files) {
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        closep(&files->directories[i]);
    for (size_t i = 0; i < COUNT_OF(lock_files); i++)
        closep(&files->locks[i]);
    closep(&files->socket);
}
