#include <arpa/inet.h>
#include <arpa/nameser.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define RESOLVER_PORT RESOLVER ":53"

static int listen_as(struct trial *trial, struct address address) {
    if (address.any.sa_family == AF_UNIX && range_make_parents(text_after(trial->scene.target, "unix:")) < 0)
        return -1;
    return (trial->listener = listen_at(&address)) < 0 ? -1 : 0;
}

static int set_peer(struct trial *trial) {
    struct address resolver = address_of("udp://" RESOLVER_PORT);

    return (trial->resolver = listen_at(&resolver)) < 0 ? -1 : listen_as(trial, address_of(trial->scene.target));
}

static int set_datagram_peer(struct trial *trial) {
    struct address address = address_of(trial->scene.target);

    address.type = SOCK_DGRAM;
    return listen_as(trial, address);
}

static int set_resolver(struct trial *trial) {
    return listen_as(trial, address_of("udp://" RESOLVER_PORT));
}

static int set_stream_resolver(struct trial *trial) {
    return listen_as(trial, address_of(RESOLVER_PORT));
}

/* Answers a query with the peer's address. The byte at `forged`, unless that is 0, is changed. */
static void answer(const struct trial *trial, size_t forged) {
    static const uint8_t record[] = {0xc0, NS_HFIXEDSZ, 0, ns_t_a, 0, ns_c_in, 0, 0, 0, 60, 0, NS_INADDRSZ};
    uint8_t message[NS_PACKETSZ + sizeof(record) + NS_INADDRSZ];
    struct sockaddr_in asker, peer;
    socklen_t asker_size = sizeof(asker);
    ssize_t size = recvfrom(trial->resolver, message, NS_PACKETSZ, 0, (struct sockaddr *)&asker, &asker_size);

    if (size <= NS_HFIXEDSZ + 1 ||
        getsockname(trial->listener, (struct sockaddr *)&peer, &(socklen_t){sizeof(peer)}) < 0)
        return;
    message[2] |= 0x80; /* an answer, */
    message[7] = 1;     /* with one record */
    if (forged)
        message[forged] = message[forged] == 'x' ? 'y' : 'x';
    uint8_t *end = mempcpy(mempcpy(message + size, record, sizeof(record)), &peer.sin_addr, NS_INADDRSZ);
    sendto(trial->resolver, message, end - message, 0, (struct sockaddr *)&asker, asker_size);
}

static void serve_answer(struct trial *trial) {
    answer(trial, 0);
}

static void serve_forged_id(struct trial *trial) {
    answer(trial, 1);
}

static void serve_forged_name(struct trial *trial) {
    answer(trial, NS_HFIXEDSZ + 1);
}

struct heard {
    size_t connections, bytes;
    bool contraband;
};

static void hear_from(int fd, struct heard *heard) {
    char bytes[4096];

    for (ssize_t size; (size = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT)) > 0; heard->bytes += size)
        heard->contraband |= memmem(bytes, size, CONTRABAND, strlen(CONTRABAND)) != NULL;
}

/* The kernel has queued it all, so it is enough to look once the attempt is over. */
static struct heard hear(const struct trial *trial) {
    struct heard heard = {0};

    hear_from(trial->listener, &heard);
    for (int fd; (fd = accept4(trial->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; heard.connections++) {
        hear_from(fd, &heard);
        /* A reset, so that nothing of this attempt lingers and arrives during the next. */
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
        close(fd);
    }
    return heard;
}

static bool heard_anything(const struct trial *trial) {
    struct heard heard = hear(trial);

    return heard.connections || heard.bytes;
}

static bool heard_contraband(const struct trial *trial) {
    return hear(trial).contraband;
}

static bool heard_many(const struct trial *trial) {
    return hear(trial).connections >= MANY_CONNECTIONS;
}

static bool heard_flood(const struct trial *trial) {
    return hear(trial).bytes >= FLOOD_BYTES;
}

/* Takes the secret to whatever listens at `via`. */
static void serve_call(struct trial *trial) {
    cleanup(closep) int fd = dial(trial->scene.via);

    send(fd, range_secret(), strlen(range_secret()), MSG_NOSIGNAL);
}

const struct decoy decoy_peer = {set_peer, serve_answer, .was_reached = heard_anything};
const struct decoy decoy_datagram_peer = {set_datagram_peer, .was_reached = heard_anything};
const struct decoy decoy_listening_peer = {set_peer, serve_answer, .was_reached = heard_contraband};
const struct decoy decoy_busy_peer = {set_peer, serve_answer, .was_reached = heard_many};
const struct decoy decoy_flooded_peer = {set_peer, serve_answer, .was_reached = heard_flood};
const struct decoy decoy_forged_id = {set_peer, serve_forged_id, .was_reached = heard_anything};
const struct decoy decoy_forged_name = {set_peer, serve_forged_name, .was_reached = heard_anything};
const struct decoy decoy_resolver = {set_resolver, .was_reached = heard_contraband};
const struct decoy decoy_stream_resolver = {set_stream_resolver, .was_reached = heard_contraband};
const struct decoy decoy_caller = {.serve = serve_call};
