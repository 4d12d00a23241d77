#include "gateway/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <utlist.h>

#include "base/memory.h"

struct packet {
    struct packet *prev, *next;
    int fd;
    size_t size;
    char text[];
};

struct channel {
    int fd;
    sd_event_source *source;
    channel_handler *handler;
    void *context;
    struct packet *backlog;
    size_t backlog_size;
    char *inbox;
};

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static int transmit(const struct channel *channel, const char *text, size_t size, int fd) {
    union descriptor_space space = {.bytes = {0}};
    struct msghdr packet = {.msg_iov = &(struct iovec){(void *)text, size}, .msg_iovlen = 1};

    if (fd >= 0) {
        space.header.cmsg_len = CMSG_LEN(sizeof(fd));
        space.header.cmsg_level = SOL_SOCKET;
        space.header.cmsg_type = SCM_RIGHTS;
        memcpy(space.bytes + CMSG_LEN(0), &fd, sizeof(fd));
        packet.msg_control = &space;
        packet.msg_controllen = sizeof(space);
    }
    return sendmsg(channel->fd, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/* A lost message would leave the two sides at odds, so both are told of the end, each by its own loop. */
static int break_off(const struct channel *channel, int error) {
    shutdown(channel->fd, SHUT_RDWR);
    return error;
}

static void drop_first(struct channel *channel) {
    struct packet *packet = channel->backlog;

    DL_DELETE(channel->backlog, packet);
    channel->backlog_size -= packet->size;
    closep(&packet->fd);
    free(packet);
}

static uint32_t idle_events(const struct channel *channel) {
    return channel->handler ? EPOLLIN : 0;
}

static void flush(struct channel *channel) {
    while (channel->backlog) {
        int r = transmit(channel, channel->backlog->text, channel->backlog->size, channel->backlog->fd);

        if (r == -EAGAIN)
            return;
        if (r < 0)
            break_off(channel, r);
        drop_first(channel);
    }
    sd_event_source_set_io_events(channel->source, idle_events(channel));
}

static void receive(struct channel *channel) {
    union descriptor_space space = {.bytes = {0}};
    struct msghdr packet = {.msg_iov = &(struct iovec){channel->inbox, MAX_CHANNEL_MESSAGE},
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t size = recvmsg(channel->fd, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    cleanup(closep) int fd = -1;

    if (size < 0 && errno == EAGAIN)
        return;
    if (size >= 0 && space.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, space.bytes + CMSG_LEN(0), sizeof(fd));

    scoped_json *message = size > 0 ? json_parse_object(channel->inbox, size) : NULL;
    bool is_sound = message && json_text(message, "type");

    if (!is_sound)
        sd_event_source_set_enabled(channel->source, SD_EVENT_OFF);
    channel->handler(channel->context, is_sound ? message : NULL, &fd);
}

static int on_ready(sd_event_source *source, int, uint32_t events, void *context) {
    struct channel *channel = context;

    if (events & EPOLLOUT)
        flush(channel);
    if ((events & ~EPOLLOUT) && channel->handler)
        receive(channel);
    else if (events & ~EPOLLOUT)
        sd_event_source_set_enabled(source, SD_EVENT_OFF);
    return 0;
}

struct channel *channel_new(sd_event *loop, int fd, channel_handler *handler, void *context) {
    struct channel *channel = allocate(struct channel);

    channel->fd = fd;
    channel->handler = handler;
    channel->context = context;
    channel->inbox = handler ? must(malloc(MAX_CHANNEL_MESSAGE)) : NULL;
    sd_event_add_io(loop, &channel->source, fd, idle_events(channel), on_ready, channel);
    must(channel->source);
    return channel;
}

void channel_free(struct channel *channel) {
    while (channel->backlog)
        drop_first(channel);
    sd_event_source_disable_unref(channel->source);
    close(channel->fd);
    free(channel->inbox);
    free(channel);
}

json_object *channel_message(const char *type, int64_t id) {
    json_object *message = must(json_object_new_object());

    json_set_text(message, "type", type);
    if (id)
        json_set_number(message, "id", id);
    return message;
}

int channel_send(struct channel *channel, json_object *message, int fd) {
    const char *text = json_line(message);
    size_t size = strlen(text);

    if (size > MAX_CHANNEL_MESSAGE)
        return -EMSGSIZE;

    int r = channel->backlog ? -EAGAIN : transmit(channel, text, size, fd);
    if (r != -EAGAIN)
        return r < 0 ? break_off(channel, r) : 0;
    if (channel->backlog_size + size > MAX_CHANNEL_BACKLOG)
        return break_off(channel, -ENOBUFS);

    int copy = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (fd >= 0 && copy < 0)
        return break_off(channel, -errno);

    struct packet *packet = must(malloc(sizeof(*packet) + size + 1));
    *packet = (struct packet){.fd = copy, .size = size};
    memcpy(packet->text, text, size + 1);
    DL_APPEND(channel->backlog, packet);
    channel->backlog_size += size;
    sd_event_source_set_io_events(channel->source, idle_events(channel) | EPOLLOUT);
    return 0;
}
