#include "control/peer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"

static bool is_stopped(pid_t pid) {
    cleanup(freep) char *path = format("/proc/%d/stat", pid), *text = NULL;
    const char *name_end = file_read(path, 4096, &text, NULL) < 0 ? NULL : strrchr(text, ')');

    return name_end && strncmp(name_end, ") T", 3) == 0;
}

bool peer_is_stopped(int socket) {
    struct ucred peer;

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) == 0 && is_stopped(peer.pid);
}

char *lock_holder(const char *path) {
    cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK};

    if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0 || lock.l_pid <= 0)
        return format("a process that cannot be seen from here");
    return format("process %d%s", lock.l_pid,
                  is_stopped(lock.l_pid) ? ", which a signal has stopped; continue it with SIGCONT, or kill it" : "");
}
