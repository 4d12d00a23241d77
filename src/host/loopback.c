#include "host/loopback.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdalign.h>

#include "base/memory.h"
#include "host/diag.h"

static int listen_here(void *context) {
    struct loopback *loopback = context;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);

    loopback->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (loopback->listener < 0 || bind(loopback->listener, (struct sockaddr *)&address, size) < 0 ||
        listen(loopback->listener, SOMAXCONN) < 0 ||
        getsockname(loopback->listener, (struct sockaddr *)&address, &size) < 0)
        return -errno;
    loopback->port = ntohs(address.sin_port);
    return diag_open_here(&loopback->diag);
}

int loopback_open(int namespace_fd, struct loopback **ret) {
    cleanup(loopback_closep) struct loopback *loopback = allocate(struct loopback);

    loopback->listener = -1;
    int r = in_network_namespace(namespace_fd, listen_here, loopback);
    if (r >= 0)
        *ret = take_ptr(loopback);
    return r;
}

void loopback_close(struct loopback *loopback) {
    closep(&loopback->listener);
    mnl_socket_closep(&loopback->diag);
    free(loopback);
}

/* Where there is no such connection, the kernel may answer with a listener that has the port. */
static int on_peer(const struct nlmsghdr *reply, void *ret) {
    const struct inet_diag_msg *found = mnl_nlmsg_get_payload(reply);
    const struct nlattr *cgroup =
        diag_find_attribute(found + 1, mnl_nlmsg_get_payload_len(reply) - sizeof(*found), INET_DIAG_CGROUP_ID);

    if (cgroup && found->idiag_state != TCP_LISTEN)
        *(uint64_t *)ret = mnl_attr_get_u64(cgroup);
    return MNL_CB_STOP;
}

int loopback_peer_cgroup(const struct loopback *loopback, const char *address, uint16_t port, uint64_t *ret) {
    struct inet_diag_req_v2 body = {
        .sdiag_family = AF_INET,
        .sdiag_protocol = IPPROTO_TCP,
        .id = {.idiag_sport = htons(port),
               .idiag_dport = htons(loopback->port),
               .idiag_dst = {htonl(INADDR_LOOPBACK)},
               .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    alignas(struct nlmsghdr) char buffer[DIAG_REQUEST_SIZE];
    uint64_t id = 0;

    if (inet_pton(AF_INET, address, body.id.idiag_src) != 1)
        return -EINVAL;
    int r = diag_exchange(loopback->diag, diag_put_request(buffer, SOCK_DIAG_BY_FAMILY, 0, &body), on_peer, &id);
    if (r < 0 || !id)
        return r ?: -ENOENT;
    *ret = id;
    return 0;
}
