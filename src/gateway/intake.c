#include "gateway/intake.h"

#include <sys/param.h>

#include "gateway/protocol.h"

/* A refused body is read to its end if it can be, since most clients see no answer until they have sent it. */
#define MAX_DISCARDED (2 * MOST_MAX_BODY)

void intake_release(struct proxied_request *proxied) {
    proxied->worker->body_bytes -= take_value(proxied->reserved, 0);
    buffer_release(&proxied->request.body);
}

/* Tells whether a body of this size is kept. */
static bool reserve(struct proxied_request *proxied, uint64_t size) {
    struct request *request = &proxied->request;
    uint64_t more = MAX(size, proxied->reserved) - proxied->reserved;

    if (proxied->has_route && size > proxied->max_body)
        request_fail(request, FAULT_TOO_LARGE, "The body is larger than the route's maxBody.");
    if (proxied->has_route && proxied->worker->body_bytes + more > MAX_BODY_BYTES)
        request_fail(request, FAULT_BUSY, "This agent has 64 MiB of requests under way. Try again when one has ended.");
    if (!proxied->has_route || request->fault) {
        intake_release(proxied);
        return false;
    }
    proxied->worker->body_bytes += more;
    proxied->reserved += more;
    return true;
}

static enum MHD_Result add_header(void *context, enum MHD_ValueKind, const char *name, const char *value) {
    struct request *request = context;

    request_fail(request, FAULT_MALFORMED, headers_add(&request->headers, name, value ?: ""));
    return MHD_YES;
}

bool intake_head(struct proxied_request *proxied, const char *method) {
    struct request *request = &proxied->request;

    MHD_get_connection_values(proxied->connection, MHD_HEADER_KIND, add_header, request);

    bool is_framed = !request->fault && !headers_check_request(&request->headers);
    request_begin(request, method, proxied->target);
    free(take_ptr(proxied->target));

    const struct route_terms *route = routes_find(&proxied->worker->routes, request->target.route);
    const char *length = MHD_lookup_connection_value(proxied->connection, MHD_HEADER_KIND, "Content-Length");
    uint64_t size = MIN(strtoull(length ?: "0", NULL, 10), INT64_MAX / 2);
    proxied->has_route = route;
    proxied->max_body = route ? route->max_body : 0;
    if (reserve(proxied, size)) {
        buffer_reserve(&request->body, size);
        return true;
    }
    if (is_framed && size <= MAX_DISCARDED && !headers_get(&request->headers, "expect"))
        return true;
    request->size = size;
    return false;
}

bool intake_body(struct proxied_request *proxied, const char *bytes, size_t size) {
    struct request *request = &proxied->request;

    request->size += size;
    if (reserve(proxied, request->size))
        buffer_add(&request->body, bytes, size);
    return request->size <= MAX_DISCARDED;
}
