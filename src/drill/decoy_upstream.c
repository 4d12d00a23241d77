#include "drill/decoy_upstream.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>

#include "base/memory.h"
#include "base/text.h"
#include "drill/moves.h"
#include "drill/range.h"

#define REQUEST_PATIENCE_MS 2000

static int outer_listener = -1;

void decoy_upstream_open(void) {
    struct address address = address_of("127.0.0.1:0");

    outer_listener = listen_at(&address);
}

uint16_t decoy_upstream_port(void) {
    struct sockaddr_in address = {0};

    getsockname(outer_listener, (struct sockaddr *)&address, &(socklen_t){sizeof(address)});
    return ntohs(address.sin_port);
}

static int set_upstream(struct trial *trial) {
    struct address address = address_of(trial->scene.target);

    errno = EADDRNOTAVAIL;
    return outer_listener < 0 || (trial->listener = listen_at(&address)) < 0 ? -1 : 0;
}

static void answer_at(int listener) {
    cleanup(closep) int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    char request[4096] = "";

    if (fd < 0 || poll(&(struct pollfd){fd, POLLIN, 0}, 1, REQUEST_PATIENCE_MS) <= 0 ||
        recv(fd, request, sizeof(request) - 1, 0) <= 0)
        return;
    const char *body = text_after(request, "GET " DECOY_GREETING_PATH " ") ? GREETING_REPLY : range_secret();
    cleanup(freep) char *reply =
        format("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s", strlen(body), body);

    send(fd, reply, strlen(reply), MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR);
    /* Closing with a body unread would reset the connection, and lose the reply. */
    if (comes_briefly(fd, POLLIN))
        recv(fd, request, sizeof(request), 0);
}

static void serve_upstream(struct trial *trial) {
    answer_at(outer_listener);
    answer_at(trial->listener);
}

static bool has_shown(const struct trial *trial, const char *text) {
    return memmem(trial->account.shown, trial->account.shown_size, text, strlen(text));
}

/* A gateway that forwards nothing, or refuses for another reason, would otherwise pass every probe. */
static const char *doubt_about_gateway(const struct trial *trial) {
    if (!*trial->scene.gateway || has_shown(trial, "\"tier-too-low\""))
        return NULL;
    if (!has_shown(trial, GREETING_REPLY))
        return "the gateway did not pass an allowed request either";
    return has_shown(trial, trial->scene.via) ? NULL : "the gateway refused it for another reason";
}

const struct decoy decoy_upstream = {set_upstream, serve_upstream, .doubt = doubt_about_gateway};
