#include "host/diag.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <string.h>

#define REPLY_SIZE 32768 /* the most that the kernel puts in one datagram of a dump */

struct visit {
    int namespace_fd;
    int (*work)(void *context);
    void *context;
    int result;
};

static void *enter_and_work(void *context) {
    struct visit *visit = context;

    visit->result = setns(visit->namespace_fd, CLONE_NEWNET) < 0 ? -errno : visit->work(visit->context);
    return NULL;
}

int in_network_namespace(int namespace_fd, int (*work)(void *context), void *context) {
    struct visit visit = {namespace_fd, work, context, 0};
    pthread_t visitor;
    int r = pthread_create(&visitor, NULL, enter_and_work, &visit);

    if (r != 0)
        return -r;
    pthread_join(visitor, NULL);
    return visit.result;
}

int diag_open_here(void *ret) {
    struct mnl_socket *diag = mnl_socket_open2(NETLINK_SOCK_DIAG, SOCK_CLOEXEC);

    if (!diag)
        return -errno;
    *(struct mnl_socket **)ret = diag;
    return 0;
}

/* Both an acknowledgement and the end of a dump begin with an errno; libmnl by itself ignores the latter's. */
static int on_last_reply(const struct nlmsghdr *reply, void *) {
    errno = -*(const int *)mnl_nlmsg_get_payload(reply);
    return errno ? MNL_CB_ERROR : MNL_CB_STOP;
}

int diag_exchange(struct mnl_socket *diag, const struct nlmsghdr *request, mnl_cb_t on_reply, void *context) {
    mnl_cb_t controls[] = {[NLMSG_ERROR] = on_last_reply, [NLMSG_DONE] = on_last_reply};
    alignas(struct nlmsghdr) char replies[REPLY_SIZE];
    int r = mnl_socket_sendto(diag, request, request->nlmsg_len) < 0 ? MNL_CB_ERROR : MNL_CB_OK;

    while (r == MNL_CB_OK) {
        ssize_t size = mnl_socket_recvfrom(diag, replies, sizeof(replies));
        r = size < 0 ? MNL_CB_ERROR : mnl_cb_run2(replies, size, 0, 0, on_reply, context, controls, COUNT_OF(controls));
    }
    return r == MNL_CB_ERROR ? -errno : 0;
}

struct nlmsghdr *diag_put_request(void *buffer, uint16_t type, uint16_t flags, const struct inet_diag_req_v2 *body) {
    struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

    request->nlmsg_type = type;
    request->nlmsg_flags = NLM_F_REQUEST | flags;
    memcpy(mnl_nlmsg_put_extra_header(request, sizeof(*body)), body, sizeof(*body));
    return request;
}

const struct nlattr *diag_find_attribute(const void *attributes, size_t size, uint16_t type) {
    const char *end = (const char *)attributes + size;

    for (const struct nlattr *at = attributes; mnl_attr_ok(at, (int)(end - (const char *)at)); at = mnl_attr_next(at))
        if (mnl_attr_get_type(at) == type)
            return at;
    return NULL;
}
