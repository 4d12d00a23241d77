#include "control/client.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "control/peer.h"

#define PATIENCE_SECONDS 30
#define READ_SIZE 65536

struct client {
    int fd;
    pid_t child; /* that answers, or 0 */
    struct line_buffer lines;
    const char *line;
};

json_object *request_new(const char *command) {
    json_object *request = must(json_object_new_object());

    json_set_text(request, "command", command);
    return request;
}

struct client *client_adopt(int fd, pid_t child) {
    struct client *client = allocate(struct client);

    *client = (struct client){.fd = fd, .child = child};
    return client;
}

int client_open(const char *socket_path, json_object *request, struct client **ret) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", socket_path);
    cleanup(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return -errno;
    /* Before the request is sent, or it would be carried out whenever the daemon goes on. */
    if (peer_is_stopped(fd))
        return -EHOSTDOWN;

    cleanup(freep) char *line = format("%s\n", json_line(request));
    /* A daemon that turns the caller away closes at once; its reason is still there to be read. */
    if (send(fd, line, strlen(line), MSG_NOSIGNAL) < 0 && errno != EPIPE && errno != ECONNRESET)
        return -errno;
    *ret = client_adopt(take_fd(fd), 0);
    return 0;
}

void client_close(struct client *client) {
    if (client->child) {
        kill(client->child, SIGKILL);
        waitpid(client->child, NULL, 0);
    }
    close(client->fd);
    line_buffer_release(&client->lines);
    free(client);
}

int client_fd(const struct client *client) {
    return client->fd;
}

int client_receive(struct client *client, int timeout_ms, json_object **ret) {
    size_t size;

    while (!(client->line = line_buffer_take(&client->lines, &size))) {
        if (poll(&(struct pollfd){.fd = client->fd, .events = POLLIN}, 1, timeout_ms) <= 0)
            return -EAGAIN;
        if (buffer_read(line_buffer_refill(&client->lines), client->fd, READ_SIZE) <= 0)
            return -ECONNRESET;
    }
    json_object *reply = json_parse_object(client->line, size);
    if (!reply)
        return -EBADMSG;
    *ret = reply;
    return 0;
}

const char *client_line(const struct client *client) {
    return client->line;
}

const char *client_strerror(int error) {
    switch (-error) {
    case ENOENT:
    case ECONNREFUSED:
        return "no daemon is ready; start one with `sudo agentmon daemon`";
    case EACCES:
    case EPERM:
        return "permission denied: only root or group agentmon, outside every agent, may talk to the daemon";
    case EAGAIN:
        return "the daemon does not answer: it is hung or overloaded, and may yet do what was asked";
    case EHOSTDOWN:
        return "the daemon does not answer: it has been stopped by a signal; continue it with SIGCONT, or restart it";
    case ECONNRESET:
        return "the daemon went away before it answered";
    default:
        return strerror(-error);
    }
}

enum exit_code client_call(json_object *request, struct call *ret) {
    cleanup(client_closep) struct client *client = NULL;

    *ret = (struct call){.items = must(json_object_new_array())};
    int r = client_open(CONTROL_SOCKET, request, &client);
    while (client && !ret->done && !ret->error) {
        scoped_json *reply = NULL;

        r = client_receive(client, PATIENCE_SECONDS * 1000, &reply);
        if (r < 0)
            break;
        if (json_text(reply, "error"))
            call_fail(ret, json_number(reply, "exit") == EXIT_USAGE ? EXIT_USAGE : EXIT_NO, "%s",
                      json_text(reply, "error"));
        else if (json_part(reply, "done"))
            call_done(ret, json_object_get(json_part(reply, "done")));
        else
            call_item(ret, json_object_get(json_part(reply, "item")));
    }
    if (!ret->done && !ret->error)
        call_fail(ret, EXIT_NO, "%s", client_strerror(r));
    return ret->code;
}
