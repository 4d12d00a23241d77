#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "parts.h"

int listen_on_loopback(uint16_t *ret_port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || bind(fd, &address, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        getsockname(fd, &address, &(socklen_t){sizeof(address)}) < 0)
        err(1, "cannot listen");
    *ret_port = ntohs(address.sin_port);
    return fd;
}

pid_t start_child(void) {
    pid_t pid = fork();

    if (pid < 0)
        err(1, "fork");
    if (pid == 0)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    return pid;
}

pid_t first_child(pid_t parent) {
    cleanup(freep) char *path = format("/proc/%d/task/%d/children", parent, parent), *children = NULL;

    if (file_read(path, 4096, &children, NULL) < 0 || !*children)
        errx(1, "%s names no child", path);
    return strtol(children, NULL, 10);
}

static void stream(int fd) {
    static const char event[] =
        "data: {\"type\":\"content_block_delta\",\"delta\":{\"text\":\"a few more words\"}}\n\n";

    dprintf(fd, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
    while (dprintf(fd, "%zx\r\n%s\r\n", strlen(event), event) > 0)
        usleep(EVENT_INTERVAL_MS * 1000);
}

static void *serve(void *connection) {
    cleanup(fclosep) FILE *in = connection;
    char line[1024], body[32 << 10];
    size_t size = 0;
    bool streams = false;

    while (fgets(line, sizeof(line), in)) {
        streams |= strstr(line, "/stream ") != NULL;
        if (text_after(line, "Content-Length:"))
            size = strtoul(strchr(line, ' '), NULL, 10);
        if (!text_equal(line, "\r\n"))
            continue;
        if (size > sizeof(body) || fread(body, 1, size, in) != size)
            break;
        if (streams)
            stream(fileno(in));
        else
            dprintf(fileno(in), "HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\n{\"ok\":true}\n");
    }
    return NULL;
}

uint16_t start_upstream(void) {
    uint16_t port;
    cleanup(closep) int listener = listen_on_loopback(&port);
    pthread_t thread;

    if (start_child())
        return port;
    while (pthread_create(&thread, NULL, serve, must(fdopen(accept(listener, NULL, NULL), "r"))) == 0)
        pthread_detach(thread);
    errx(1, "the upstream cannot start a thread");
}
