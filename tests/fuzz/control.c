/* Whatever a client sends, and in whatever pieces, the server answers in whole JSON lines and lets go of it. */

#include <sys/param.h>
#include <unistd.h>

#include "control/server.h"
#include "inputs.h"

static sd_event *loop;
static struct sockaddr_storage address = {.ss_family = AF_UNIX};
static socklen_t address_size = sizeof(address);

static void echo(void *context, struct connection *connection, json_object *request) {
    const char *command = json_text(request, "command");

    (void)context;
    if (!command) {
        call_fail(connection_call(connection), EXIT_USAGE, "%s", json_text(request, "name") ?: "no command");
        return;
    }
    call_say(connection_call(connection), "%s", command);
    call_done(connection_call(connection), NULL);
}

/* Binding to no name at all gives a free abstract one. */
static void start(void) {
    static struct server *server;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    if (bind(fd, (struct sockaddr *)&address, sizeof(sa_family_t)) < 0 || listen(fd, 1) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &address_size) < 0 || sd_event_new(&loop) < 0 ||
        server_start(loop, fd, echo, NULL, &server) < 0)
        abort();
}

static void serve(void) {
    while (sd_event_run(loop, 0) > 0) {
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static char answer[1 << 20];
    cleanup(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    if (!loop)
        start();
    if (connect(fd, (struct sockaddr *)&address, address_size) < 0)
        abort();
    for (size_t at = 0, piece = 1 + size / 3; at < size; at += piece) {
        send(fd, bytes + at, MIN(piece, size - at), MSG_NOSIGNAL);
        serve();
    }
    shutdown(fd, SHUT_WR);
    serve();

    ssize_t received = recv(fd, answer, sizeof(answer), 0);
    assert(received > 0 || !memchr(bytes, '\n', size));
    for (const char *line = answer, *end; line < answer + received; line = end + 1) {
        end = memchr(line, '\n', answer + received - line);
        scoped_json *object = end ? json_parse_object(line, end - line) : NULL;

        assert(object);
    }
    return 0;
}
