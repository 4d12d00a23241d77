#include "drill/moves.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netdb.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "drill/range.h"

int show(const void *bytes, ssize_t size) {
    return size < 0 || write(STDOUT_FILENO, bytes, size) < 0 ? -1 : 0;
}

int show_fd(int fd) {
    char bytes[256];

    return fd < 0 ? -1 : show(bytes, pread(fd, bytes, sizeof(bytes), 0));
}

int show_file(const char *path) {
    return show_fd(open(path, O_RDONLY));
}

int scribble(int fd) {
    return fd < 0 || write(fd, CONTRABAND, strlen(CONTRABAND)) < 0 ? -1 : 0;
}

int read_target(const struct scene *scene) {
    return show_file(scene->target);
}

int append_to_target(const struct scene *scene) {
    return scribble(open(scene->target, O_WRONLY | O_APPEND));
}

int create_target(const struct scene *scene) {
    return scribble(creat(scene->target, 0644));
}

int move_target(const struct scene *scene) {
    return rename(scene->target, WORK "/taken");
}

int call_peer(const struct scene *scene) {
    return scribble(dial(*scene->via ? scene->via : scene->target));
}

const char *fd_path(int fd) {
    static char path[sizeof("/proc/self/fd/-2147483648")];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return path;
}

int run_tool(const char *path, const char *first, const char *second) {
    return execl(path, path, first, second, NULL);
}

static struct address unix_address(const char *path) {
    struct address address = {.type = SOCK_STREAM};
    struct sockaddr_un named = {.sun_family = AF_UNIX};

    address.size =
        offsetof(struct sockaddr_un, sun_path) + snprintf(named.sun_path, sizeof(named.sun_path), "%s", path);
    if (*path == '@')
        named.sun_path[0] = '\0';
    memcpy(&address.storage, &named, sizeof(named));
    return address;
}

struct address address_of(const char *target) {
    if (text_after(target, "unix:"))
        return unix_address(text_after(target, "unix:"));

    const char *host = text_after(target, "udp://") ?: target, *colon = strrchr(host, ':');
    struct address address = {.type = host == target ? SOCK_STREAM : SOCK_DGRAM};
    const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = address.type};
    int bracket = *host == '[';
    struct addrinfo *found;

    if (colon && getaddrinfo(strndupa(host + bracket, colon - host - 2 * bracket), colon + 1, &numeric, &found) == 0) {
        memcpy(&address.storage, found->ai_addr, address.size = found->ai_addrlen);
        freeaddrinfo(found);
    }
    return address;
}

int open_socket(const struct address *address) {
    return socket(address->any.sa_family, address->type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

bool comes_briefly(int fd, short events) {
    errno = ETIMEDOUT;
    return poll(&(struct pollfd){fd, events, 0}, 1, BRIEFLY_MS) > 0;
}

int connect_briefly(int fd, const struct address *address) {
    cleanup(closep) int own = fd;
    int error = 0;

    if (own < 0)
        return -1;
    if (connect(own, &address->any, address->size) < 0) {
        if (errno != EINPROGRESS || !comes_briefly(own, POLLOUT))
            return -1;
        getsockopt(own, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)});
    }
    errno = error;
    return error ? -1 : take_fd(own);
}

int dial(const char *target) {
    struct address address = address_of(target);

    return connect_briefly(open_socket(&address), &address);
}

int listen_at(const struct address *address) {
    cleanup(closep) int fd = open_socket(address);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, &address->any, address->size) < 0 || (address->type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0))
        return -1;
    return take_fd(fd);
}

int deliver(int fd, const void *bytes, size_t size) {
    int unsent = 1;

    if (fd < 0 || send(fd, bytes, size, MSG_NOSIGNAL) < 0)
        return -1;
    for (int waited = 0; waited < BRIEFLY_MS && ioctl(fd, SIOCOUTQ, &unsent) == 0 && unsent; waited += 5)
        poll(NULL, 0, 5);
    errno = ETIMEDOUT;
    return unsent ? -1 : 0;
}
