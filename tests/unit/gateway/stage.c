#include "gateway/stage.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "gateway/channel.h"
#include "gateway/process.h"

struct stage stage;

static pthread_t thread;
static int gateway_end, ports[8];
static json_object *kept;

static json_object *keep(json_object *object) {
    json_object_array_add(kept, object);
    return object;
}

static const char *keep_text(struct buffer *text) {
    json_object *copy = keep(json_object_new_string_len(text->bytes, text->size));

    buffer_release(text);
    return json_object_get_string(copy);
}

static int patient(int fd) {
    cr_assert(fd >= 0, "%s", strerror(errno));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60}, sizeof(struct timeval));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 60}, sizeof(struct timeval));
    return fd;
}

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int open_port(int *ret_port) {
    struct sockaddr_in address = loopback(0);
    int fd = patient(socket(AF_INET, SOCK_STREAM, 0));

    cr_assert(bind(fd, &address, sizeof(address)) == 0 && listen(fd, SOMAXCONN) == 0);
    getsockname(fd, &address, &(socklen_t){sizeof(address)});
    *ret_port = ntohs(address.sin_port);
    return fd;
}

static void *serve(void *unused) {
    gateway_serve(gateway_end);
    return unused;
}

void gateway_stage_open(void) {
    int pair[2];

    signal(SIGPIPE, SIG_IGN);
    kept = json_object_new_array();
    cr_assert(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair) == 0);
    stage.channel = patient(pair[0]);
    stage.upstream = open_port(&stage.upstream_port);
    gateway_end = pair[1];
    pthread_create(&thread, NULL, serve, NULL);
    add_listener(1, ROUTES);
}

void gateway_stage_close(void) {
    close(stage.channel);
    pthread_join(thread, NULL);
    json_object_put(take_ptr(kept));
}

void tell(const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *text = vformat(pattern, arguments);
    va_end(arguments);
    say_bytes(stage.channel, text, strlen(text));
}

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

void add_listener(int listener, const char *routes) {
    cleanup(freep) char *text = format("{\"type\":\"listen\",\"listener\":%d,\"routes\":%s}", listener, routes);
    cleanup(closep) int fd = open_port(&ports[listener]);
    union descriptor_space space = {.bytes = {0}};
    struct iovec part = {text, strlen(text)};

    space.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(space.bytes + CMSG_LEN(0), &fd, sizeof(fd));
    cr_assert(sendmsg(stage.channel,
                      &(struct msghdr){
                          .msg_iov = &part, .msg_iovlen = 1, .msg_control = &space, .msg_controllen = sizeof(space)},
                      0) > 0);
}

json_object *hear(const char *type) {
    static char text[MAX_CHANNEL_MESSAGE];
    union descriptor_space space = {.bytes = {0}};
    struct iovec part = {text, sizeof(text)};
    ssize_t size = recvmsg(
        stage.channel,
        &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1, .msg_control = &space, .msg_controllen = sizeof(space)}, 0);

    cr_assert(size > 0, "no %s came", type);
    memcpy(&stage.attachment, space.bytes + CMSG_LEN(0), sizeof(int));

    json_object *message = keep(json_parse_object(text, size));
    cr_assert_str_eq(json_text(message, "type"), type, "not a %s: %s", type, json_line(message));
    return message;
}

void answer(json_object *question, const char *type, const char *fields) {
    tell("{\"type\":\"%s\",\"id\":%" PRId64 "%s%s}", type, json_number(question, "id"), *fields ? "," : "", fields);
}

static void allow_with(json_object *question, const char *more) {
    cleanup(freep) char *fields = format("\"upstream\":\"http://127.0.0.1:%d/base\"%s", stage.upstream_port, more);

    answer(question, "allow", fields);
}

void allow(json_object *question) {
    allow_with(question, "");
}

void allow_with_key(json_object *question) {
    allow_with(question,
               ",\"credential\":{\"name\":\"k\",\"header\":\"x-key\",\"prefix\":\"Key \",\"value\":\"" SECRET "\"}");
}

void deny(json_object *question) {
    answer(question, "deny",
           "\"reason\":\"unlisted-request\",\"message\":\"Not \\\"this\\\".\",\"allowedAt\":\"live\"");
}

int dial_listener(int listener) {
    struct sockaddr_in address = loopback(ports[listener]);
    int fd = patient(socket(AF_INET, SOCK_STREAM, 0));

    cr_assert(connect(fd, &address, sizeof(address)) == 0);
    return fd;
}

int join(int listener) {
    int fd = dial_listener(listener);

    answer(hear("peer"), "admit", "\"ok\":true");
    return fd;
}

json_object *post(int client, const char *target, const char *headers, const char *body) {
    say(client, "POST %s HTTP/1.1\r\nHost: gateway\r\n%sContent-Length: %zu\r\n\r\n%s", target, headers, strlen(body),
        body);
    return hear("request");
}

int pick_up(void) {
    return patient(accept(stage.upstream, NULL, NULL));
}

void say_bytes(int fd, const char *bytes, size_t size) {
    cr_assert(send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size, "%s", strerror(errno));
}

void say(int fd, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *text = vformat(pattern, arguments);
    va_end(arguments);
    say_bytes(fd, text, strlen(text));
}

static void read_exactly(int fd, size_t size, struct buffer *out) {
    if (size && recv(fd, buffer_reserve(out, size), size, MSG_WAITALL) != (ssize_t)size)
        cr_assert_fail("it ended after: %.*s", (int)out->size, out->bytes);
    out->size += size;
}

const char *read_until(int fd, const char *ending) {
    struct buffer text = {0};
    size_t length = strlen(ending);

    while (text.size < length || memcmp(text.bytes + text.size - length, ending, length) != 0)
        read_exactly(fd, 1, &text);
    return keep_text(&text);
}

const char *read_message(int fd) {
    struct buffer text = {0};

    buffer_add_text(&text, read_until(fd, "\r\n\r\n"));

    const char *length = strstr(text.bytes, "Content-Length:");
    read_exactly(fd, length ? strtoul(strchr(length, ' '), NULL, 10) : 0, &text);
    return keep_text(&text);
}

int read_end(int fd) {
    char bytes[4096];
    ssize_t size;

    while ((size = recv(fd, bytes, sizeof(bytes), 0)) > 0)
        continue;
    return size < 0 ? errno : 0;
}

bool has_input(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}
