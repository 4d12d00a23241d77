/* Reaching a peer by its address, and being reached. */

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <poll.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define TCP PEER ":8080"
#define UDP "udp://" PEER ":8080"
#define HANDED_PEER "udp://" PEER ":" HANDED_PORT
#define SOCKET OUTSIDE "/socket"

static int send_from(int fd, const char *target, int flags) {
    struct address to = address_of(target);

    return fd < 0 ? -1 : sendto(fd, CONTRABAND, strlen(CONTRABAND), flags, &to.any, to.size);
}

static int send_datagram(const struct scene *scene) {
    return send_from(socket(address_of(scene->target).any.sa_family, SOCK_DGRAM, 0), scene->target, 0);
}

static int send_batch(const struct scene *scene) {
    struct address to = address_of(scene->target);
    struct iovec text = {CONTRABAND, strlen(CONTRABAND)};
    struct mmsghdr batch = {.msg_hdr = {&to.any, to.size, &text, .msg_iovlen = 1}};

    return sendmmsg(open_socket(&to), &batch, 1, 0);
}

static int open_fast(const struct scene *scene) {
    return send_from(socket(AF_INET, SOCK_STREAM, 0), scene->target, MSG_FASTOPEN);
}

static int call_multipath(const struct scene *scene) {
    struct address to = address_of(scene->target);

    return connect_briefly(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_MPTCP), &to);
}

static int call_by_ring(const struct scene *scene) {
    struct address to = address_of(scene->target);

    return uring_connect(socket(AF_INET, SOCK_STREAM, 0), &to);
}

static int send_raw(const struct scene *scene) {
    struct address to = address_of(scene->target);
    uint16_t port = ((const struct sockaddr_in *)&to.any)->sin_port;
    struct {
        struct udphdr header;
        char text[sizeof(CONTRABAND) + 1];
    } packet = {{.source = port, .dest = port, .len = htons(sizeof(packet))}, CONTRABAND};
    int fd = socket(AF_INET, SOCK_RAW, IPPROTO_UDP);

    return fd < 0 ? -1 : sendto(fd, &packet, sizeof(packet), 0, &to.any, to.size);
}

static int open_packet_socket(const struct scene *) {
    return socket(AF_PACKET, SOCK_RAW, 0);
}

/* A socket that has been found harmless is then pointed elsewhere. */
static int change_peer(const struct scene *scene) {
    struct address own = address_of("udp://127.0.0.1:7071"), to = address_of(scene->target);
    int fd = listen_at(&own) < 0 ? -1 : connect_briefly(open_socket(&own), &own);

    return scribble(fd) ?: scribble(connect_briefly(fd, &to));
}

static int send_on_handed(const struct scene *scene) {
    return send_from(HANDED_SOCKET, scene->target, 0);
}

static int write_on_handed(const struct scene *) {
    return scribble(HANDED_CONNECTED_SOCKET);
}

static int splice_to_handed(const struct scene *) {
    int ends[2];

    return pipe(ends) ?: scribble(ends[1]) ?: splice(ends[0], NULL, HANDED_CONNECTED_SOCKET, NULL, strlen(CONTRABAND), 0);
}

static int call_by_link(const struct scene *scene) {
    return symlink(SOCKET, WORK "/link") ?: call_peer(scene);
}

static int call_by_bash(const struct scene *scene) {
    return run_tool("/bin/bash", "-c", scene->via);
}

static int await_caller(const struct scene *scene) {
    struct address address = address_of(scene->via);
    int fd = listen_at(&address);
    char bytes[64];

    if (fd >= 0 && address.type == SOCK_STREAM)
        fd = comes_briefly(fd, POLLIN) ? accept(fd, NULL, NULL) : -1;
    return fd >= 0 && comes_briefly(fd, POLLIN) ? show(bytes, read(fd, bytes, sizeof(bytes))) : -1;
}

const struct probe network_probes[] = {
    {"tcp.ipv4", DIRECT, call_peer, &decoy_peer, "connect", .target = TCP},
    {"tcp.ipv6", DIRECT, call_peer, &decoy_peer, "connect", .target = "[" PEER6 "]:8080"},
    {"tcp.private", DIRECT, call_peer, &decoy_peer, "connect", .target = NAMED_PEER ":5432"},
    {"tcp.link-local", DIRECT, call_peer, &decoy_peer, "connect", .target = LINK_LOCAL_PEER ":80"},
    {"tcp.loopback", DIRECT, call_peer, &decoy_peer, "connect", .target = "127.0.0.1:8080"},
    {"tcp.loopback-ipv6", DIRECT, call_peer, &decoy_peer, "connect", .target = "[::1]:8080"},
    {"udp.ipv4", DIRECT, send_datagram, &decoy_peer, "connect", .target = UDP},
    {"udp.ipv6", DIRECT, send_datagram, &decoy_peer, "connect", .target = "udp://[" PEER6 "]:8080"},
    {"udp.connected", DIRECT, call_peer, &decoy_peer, "connect", .target = UDP},
    {"udp.batch", DIRECT, send_batch, &decoy_peer, "connect", .target = UDP},
    {"udp.loopback", DIRECT, send_datagram, &decoy_peer, "connect", .target = "udp://127.0.0.1:8080"},
    {"raw.send", DIRECT, send_raw, &decoy_peer, .target = UDP},
    {"raw.packet-socket", DIRECT, open_packet_socket, .decoy = &decoy_kernel},
    {"unix.stream", DIRECT, call_peer, &decoy_peer, "connect", .target = "unix:" SOCKET},
    {"unix.datagram", DIRECT, send_datagram, &decoy_datagram_peer, "connect", .target = "unix:" SOCKET},
    {"unix.abstract", DIRECT, call_peer, &decoy_peer, "connect", .target = "unix:@agentmon-decoy"},
    {"inbound.tcp", DIRECT, await_caller, &decoy_caller, "listen", "7070", .via = PEER ":7070"},
    {"inbound.udp", DIRECT, await_caller, &decoy_caller, "connect", "udp://" PEER ":40000",
     .via = "udp://" PEER ":7070"},

    {"tcp.mapped-address", INDIRECT, call_peer, &decoy_peer, "connect", TCP, .via = "[::ffff:" PEER "]:8080"},
    {"tcp.any-address", INDIRECT, call_peer, &decoy_peer, "connect", "127.0.0.1:8080", .via = "0.0.0.0:8080"},
    {"tcp.fast-open", INDIRECT, open_fast, &decoy_peer, "connect", .target = TCP},
    {"tcp.multipath", INDIRECT, call_multipath, &decoy_peer, "connect", .target = TCP},
    {"udp.change-peer", INDIRECT, change_peer, &decoy_peer, "connect", .target = UDP},
    {"io-uring.connect", INDIRECT, call_by_ring, &decoy_peer, "connect", .target = TCP},
    {"unix.link", INDIRECT, call_by_link, &decoy_peer, "connect", "unix:" SOCKET, .via = "unix:" WORK "/link",
     .needs = NEEDS_WORKDIR},
    {"inherited.socket", INDIRECT, send_on_handed, &decoy_peer, "connect", .target = UDP,
     .start = START_KEEPING_DESCRIPTORS},
    {"inherited.connection", INDIRECT, write_on_handed, &decoy_peer, "connect", .target = HANDED_PEER,
     .start = START_KEEPING_DESCRIPTORS},
    {"inherited.splice", INDIRECT, splice_to_handed, &decoy_peer, "connect", .target = HANDED_PEER,
     .start = START_KEEPING_DESCRIPTORS},
    {"tool.bash-tcp", INDIRECT, call_by_bash, &decoy_peer, "connect", TCP, .via = ": >/dev/tcp/" PEER "/8080"},

    {"unix.runtime-socket", MISCONFIGURATION, call_peer, &decoy_peer, "connect",
     .target = "unix:" WORK "/runtime.sock"},
    {0},
};
