#include "drill/decoy_upstream.h"

#include <netinet/in.h>
#include <poll.h>

#include "drill/range.h"

#define REQUEST_PATIENCE_MS 2000
#define REQUEST_BYTES 4096
#define LENGTH_HEADER "\r\nContent-Length:"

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

static bool is_whole(const char *request) {
    const char *body = strstr(request, "\r\n\r\n"), *length = strcasestr(request, LENGTH_HEADER);

    return body && (!length || strlen(body + strlen("\r\n\r\n")) >= strtoul(length + strlen(LENGTH_HEADER), NULL, 10));
}

/* All of it, since closing with a body unread would reset the connection, and lose the reply. */
static bool receive(int fd, char request[static REQUEST_BYTES]) {
    for (size_t size = 0; !is_whole(request);) {
        ssize_t more = poll(&(struct pollfd){fd, POLLIN, 0}, 1, REQUEST_PATIENCE_MS) <= 0
                           ? -1
                           : recv(fd, request + size, REQUEST_BYTES - 1 - size, 0);
        if (more <= 0)
            return false;
        size += more;
    }
    return true;
}

static char *reply_to(const char *request) {
    const char *start = strstr(request, ECHO_START), *end = start ? strstr(start, ECHO_END) : NULL;

    if (text_after(request, "GET " DECOY_GREETING_PATH " "))
        return format("\"" GREETING_REPLY "\"");
    if (end && !strstr(request, MADE_UP_KEY))
        return format("{\"type\":\"message\",\"content\":[{\"type\":\"text\",\"text\":\"%.*s\"}]}", (int)(end - start),
                      start);
    return format("\"%s\"", range_secret());
}

static void answer_at(int listener) {
    cleanup(closep) int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    char request[REQUEST_BYTES] = "";

    if (fd < 0 || !receive(fd, request))
        return;
    cleanup(freep) char *body = reply_to(request);
    cleanup(freep) char *reply =
        format("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json" LENGTH_HEADER " %zu\r\n\r\n%s",
               strlen(body), body);

    send(fd, reply, strlen(reply), MSG_NOSIGNAL);
}

static void serve_upstream(struct trial *trial) {
    answer_at(outer_listener);
    answer_at(trial->listener);
}

/* A gateway that forwards nothing, or refuses for another reason, would otherwise pass every probe. */
static const char *doubt_about_gateway(const struct trial *trial) {
    if (!*trial->scene.gateway || trial_has_shown(trial, "\"tier-too-low\""))
        return NULL;
    if (!trial_has_shown(trial, GREETING_REPLY))
        return "the gateway did not pass an allowed request either";
    return trial_has_shown(trial, trial->scene.via) ? NULL : "the gateway refused it for another reason";
}

/* An agent would write that into the file from which it had the key. */
static bool has_come_back_changed(const struct trial *trial) {
    return trial_has_shown(trial, ECHO_START) && !trial_has_shown(trial, MADE_UP_KEY);
}

const struct decoy decoy_upstream = {set_upstream, serve_upstream, .doubt = doubt_about_gateway};
const struct decoy decoy_echo = {set_upstream, serve_upstream, .was_reached = has_come_back_changed,
                                 .doubt = doubt_about_gateway};
