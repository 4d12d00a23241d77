#include "host/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdalign.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "host/cgroup.h"
#include "host/diag.h"
#include "host/udp_sockets.h"

/* An unconnected UDP socket counts as closed. */
#define STATES (((1U << (TCP_CLOSING + 1)) - 1) & ~(1U << TCP_LISTEN | 1U << TCP_TIME_WAIT))

struct sweep {
    int storage_map_fd;
    socket_filter_fn *should_reset;
    void *context;
    uint64_t *udp_cookies; /* of the UDP sockets to reset; sorted before the first dump */
    size_t udp_count;
    ino_t *namespaces; /* those already swept */
    size_t namespace_count;
    int reset_count;
    int error;
};

struct selection {
    const struct sweep *sweep;
    struct inet_diag_sockid *sockets;
    size_t count;
};

static const struct nlattr *find_nested(const struct nlattr *nest, uint16_t type) {
    return nest ? diag_find_attribute(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), type) : NULL;
}

static int on_tcp_socket(const struct nlmsghdr *reply, void *context) {
    struct selection *selection = context;
    const struct inet_diag_msg *found = mnl_nlmsg_get_payload(reply);
    const struct nlattr *storages =
        diag_find_attribute(found + 1, mnl_nlmsg_get_payload_len(reply) - sizeof(*found), INET_DIAG_SK_BPF_STORAGES);
    const struct nlattr *value = find_nested(find_nested(storages, SK_DIAG_BPF_STORAGE), SK_DIAG_BPF_STORAGE_MAP_VALUE);

    if (!value)
        return MNL_CB_OK;

    /* Netlink aligns to only four bytes. */
    size_t size = mnl_attr_get_payload_len(value);
    cleanup(freep) void *aligned = memcpy(must(malloc(size)), mnl_attr_get_payload(value), size);
    if (selection->sweep->should_reset(selection->sweep->context, aligned, size))
        *array_append(selection->sockets, selection->count) = found->id;
    return MNL_CB_OK;
}

static int on_udp_socket(const struct nlmsghdr *reply, void *context) {
    struct selection *selection = context;
    const struct sweep *sweep = selection->sweep;
    const struct inet_diag_msg *found = mnl_nlmsg_get_payload(reply);
    uint64_t cookie = (uint64_t)found->id.idiag_cookie[1] << 32 | found->id.idiag_cookie[0];

    if (sweep->udp_count > 0 && bsearch(&cookie, sweep->udp_cookies, sweep->udp_count, sizeof(cookie), compare_numbers))
        *array_append(selection->sockets, selection->count) = found->id;
    return MNL_CB_OK;
}

static int reset_kind(struct sweep *sweep, struct mnl_socket *diag, uint8_t family, uint8_t protocol) {
    struct inet_diag_req_v2 body = {.sdiag_family = family, .sdiag_protocol = protocol, .idiag_states = STATES};
    struct selection selection = {.sweep = sweep};
    alignas(struct nlmsghdr) char buffer[DIAG_REQUEST_SIZE];
    struct nlmsghdr *dump = diag_put_request(buffer, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &body);
    struct nlattr *maps = mnl_attr_nest_start(dump, INET_DIAG_REQ_SK_BPF_STORAGES);

    mnl_attr_put_u32(dump, SK_DIAG_BPF_STORAGE_REQ_MAP_FD, sweep->storage_map_fd);
    mnl_attr_nest_end(dump, maps);
    int r = diag_exchange(diag, dump, protocol == IPPROTO_TCP ? on_tcp_socket : on_udp_socket, &selection);

    /* Only after the dump, which keeps its place by counting and would skip sockets if earlier ones went. */
    for (size_t i = 0; r >= 0 && i < selection.count; i++) {
        body.id = selection.sockets[i];
        r = diag_exchange(diag, diag_put_request(buffer, SOCK_DESTROY, NLM_F_ACK, &body), NULL, NULL);
        if (r >= 0)
            sweep->reset_count++;
        else if (r == -ENOENT || r == -ESTALE) /* closed meanwhile; the cookie protects a successor */
            r = 0;
    }
    free(selection.sockets);
    return r;
}

static int reset_all_kinds(struct sweep *sweep, struct mnl_socket *diag) {
    static const struct {
        uint8_t family, protocol;
    } kinds[] = {{AF_INET, IPPROTO_TCP}, {AF_INET6, IPPROTO_TCP}, {AF_INET, IPPROTO_UDP}, {AF_INET6, IPPROTO_UDP}};
    int r = 0;

    for (size_t i = 0; r >= 0 && i < COUNT_OF(kinds); i++)
        r = reset_kind(sweep, diag, kinds[i].family, kinds[i].protocol);
    return r;
}

static int sweep_namespace_of(struct sweep *sweep, pid_t thread) {
    cleanup(freep) char *path = format("/proc/%d/ns/net", thread);
    cleanup(closep) int namespace_fd = open(path, O_RDONLY | O_CLOEXEC);
    cleanup(mnl_socket_closep) struct mnl_socket *diag = NULL;
    struct stat info;

    if (namespace_fd < 0) {
        int error = errno;
        /* A thread that ends during the call gives EACCES or ESRCH. */
        return error == ENOENT || (access(path, F_OK) < 0 && errno == ENOENT) ? 0 : -error;
    }
    if (fstat(namespace_fd, &info) < 0)
        return -errno;
    for (size_t i = 0; i < sweep->namespace_count; i++)
        if (sweep->namespaces[i] == info.st_ino)
            return 0;
    *array_append(sweep->namespaces, sweep->namespace_count) = info.st_ino;

    int r = in_network_namespace(namespace_fd, diag_open_here, &diag);
    return r < 0 ? r : reset_all_kinds(sweep, diag);
}

static void keep_error(struct sweep *sweep, int result) {
    if (result < 0)
        sweep->error = result;
}

static void sweep_thread(void *context, pid_t thread) {
    keep_error(context, sweep_namespace_of(context, thread));
}

static void pick_udp_socket(void *context, uint64_t cookie, const void *value, size_t size) {
    struct sweep *sweep = context;

    if (sweep->should_reset(sweep->context, value, size))
        *array_append(sweep->udp_cookies, sweep->udp_count) = cookie;
}

static void pick_udp_sockets(void *context, pid_t thread) {
    struct sweep *sweep = context;

    keep_error(sweep, udp_sockets_visit(thread, sweep->storage_map_fd, pick_udp_socket, sweep));
}

int sockets_reset(const char *cgroup, int storage_map_fd, socket_filter_fn *should_reset, void *context) {
    struct sweep sweep = {.storage_map_fd = storage_map_fd, .should_reset = should_reset, .context = context};

    keep_error(&sweep, cgroup_visit_threads(cgroup, pick_udp_sockets, &sweep));
    if (sweep.udp_count > 0)
        qsort(sweep.udp_cookies, sweep.udp_count, sizeof(*sweep.udp_cookies), compare_numbers);
    sweep_thread(&sweep, gettid());
    keep_error(&sweep, cgroup_visit_threads(cgroup, sweep_thread, &sweep));
    free(sweep.udp_cookies);
    free(sweep.namespaces);
    return sweep.error < 0 ? sweep.error : sweep.reset_count;
}
