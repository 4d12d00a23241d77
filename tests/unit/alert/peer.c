#include "alert/peer.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <poll.h>

#include "base/cleanup.h"

#define PATIENCE_MS 20000

struct peer peer_open(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);
    struct peer peer = {.fd = socket(AF_INET, SOCK_STREAM, 0)};

    setenv("no_proxy", "*", 1);
    cr_assert(bind(peer.fd, (struct sockaddr *)&address, size) == 0 && listen(peer.fd, 8) == 0 &&
              getsockname(peer.fd, (struct sockaddr *)&address, &size) == 0);
    snprintf(peer.url, sizeof(peer.url), "http://127.0.0.1:%u", ntohs(address.sin_port));
    return peer;
}

const char *request_body(const char *request) {
    const char *gap = strstr(request, "\r\n\r\n");

    return gap ? gap + 4 : NULL;
}

static bool is_whole(const char *request) {
    const char *body = request_body(request), *length = strstr(request, "Content-Length:");

    return body && length && strlen(body) == strtoul(strchr(length, ' '), NULL, 10);
}

const char *peer_answer(const struct peer *peer, const char *status) {
    static char request[1 << 20];
    size_t size = 0;

    cr_assert_eq(poll(&(struct pollfd){.fd = peer->fd, .events = POLLIN}, 1, PATIENCE_MS), 1, "no request came");
    cleanup(closep) int fd = accept(peer->fd, NULL, NULL);
    do {
        ssize_t more = read(fd, request + size, sizeof(request) - size - 1);

        cr_assert_gt(more, 0);
        size += more;
        request[size] = '\0';
    } while (!is_whole(request));
    dprintf(fd, "HTTP/1.1 %s\r\nContent-Length: 0\r\n\r\n", status);
    return request;
}
