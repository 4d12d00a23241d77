#include "gateway/intake.h"

#include <sys/param.h>

#include "gateway/protocol.h"
#include "policy/route.h"

/* A refused body is read to its end if it can be, since most clients see no answer until they have sent it. */
#define MAX_DISCARDED (2 * MOST_MAX_BODY)

void intake_release(struct passage *passage) {
    passage->worker->body_bytes -= take_value(passage->reserved, 0);
    buffer_release(&passage->request.body);
}

/* Tells whether a body of this size is kept. */
static bool reserve(struct passage *passage, uint64_t size) {
    struct request *request = &passage->request;
    uint64_t more = MAX(size, passage->reserved) - passage->reserved;

    if (passage->has_route && size > passage->max_body)
        request_fail(request, FAULT_TOO_LARGE, "The body is larger than the route's maxBody.");
    if (passage->has_route && passage->worker->body_bytes + more > MAX_BODY_BYTES)
        request_fail(request, FAULT_BUSY, "This agent has 64 MiB of requests under way. Try again when one has ended.");
    if (!passage->has_route || request->fault) {
        intake_release(passage);
        return false;
    }
    passage->worker->body_bytes += more;
    passage->reserved += more;
    return true;
}

static enum MHD_Result add_header(void *context, enum MHD_ValueKind kind, const char *name, const char *value) {
    struct request *request = context;

    (void)kind;
    request_fail(request, FAULT_MALFORMED, headers_add(&request->headers, name, value ?: ""));
    return MHD_YES;
}

bool intake_head(struct passage *passage, const char *method) {
    struct request *request = &passage->request;

    MHD_get_connection_values(passage->connection, MHD_HEADER_KIND, add_header, request);

    bool is_framed = !request->fault && !headers_check_request(&request->headers);
    request_begin(request, method, passage->target);
    free(take_ptr(passage->target));

    const struct route_terms *route = routes_find(&passage->worker->routes, request->target.route);
    const char *length = MHD_lookup_connection_value(passage->connection, MHD_HEADER_KIND, "Content-Length");
    uint64_t size = MIN(strtoull(length ?: "0", NULL, 10), INT64_MAX / 2);
    passage->has_route = route;
    passage->max_body = route ? route->max_body : 0;
    if (reserve(passage, size)) {
        buffer_reserve(&request->body, size);
        return true;
    }
    if (is_framed && size <= MAX_DISCARDED && !headers_get(&request->headers, "expect"))
        return true;
    request->size = size;
    return false;
}

bool intake_body(struct passage *passage, const char *bytes, size_t size) {
    struct request *request = &passage->request;

    request->size += size;
    if (reserve(passage, request->size))
        buffer_add(&request->body, bytes, size);
    return request->size <= MAX_DISCARDED;
}
