/* Requests that show and answer what waits for a person. */

#include <sys/stat.h>

#include "api/requests.h"
#include "base/base64.h"
#include "broker/approvals.h"
#include "broker/request.h"
#include "node/commit.h"

#define SHOWN_AT_ONCE (256 << 10)

void approvals_list(const struct request *request) {
    for_each_gateway_request (request->api->broker, waiting) {
        if (approval_is_shown(request->api->broker, waiting))
            call_item(request->call, approval_item(request->api->broker, waiting));
    }
}

/* Answers with the error itself. */
static struct gateway_request *approval_named(const struct request *request) {
    const char *id = json_text(request->body, "id") ?: "";
    struct gateway_request *waiting = approval_find(request->api->broker, id);

    if (!waiting)
        call_fail(request->call, EXIT_NO, NO_SUCH_APPROVAL, id);
    return waiting;
}

/* With an id, the summary has a part of what would be sent, from `offset` on. */
void handle_approvals(const struct request *request) {
    if (!json_text(request->body, "id")) {
        approvals_list(request);
        return;
    }
    const struct gateway_request *waiting = approval_named(request);
    if (!waiting)
        return;

    cleanup(freep) char *part = must(malloc(SHOWN_AT_ONCE));
    ssize_t size = pread(waiting->shown, part, SHOWN_AT_ONCE, json_number(request->body, "offset"));
    struct stat info;
    if (size < 0 || fstat(waiting->shown, &info) < 0) {
        call_fail(request->call, EXIT_NO, "cannot read the request: %m");
        return;
    }
    cleanup(freep) char *encoded = base64_encode(part, size);
    json_object *summary = approval_summary(request->api->broker, waiting);
    json_set_text(summary, "part", encoded);
    json_set_number(summary, "size", info.st_size);
    call_done(request->call, summary);
}

void handle_approve(const struct request *request) {
    struct gateway_request *waiting = approval_named(request);
    const char *reason;

    if (!waiting || !request_reason(request, &reason) ||
        !request_spares_pods(request, &gateway_request_agent(request->api->broker, waiting)->agent, 1,
                             "use `kubectl agentmon approve`"))
        return;
    cleanup(freep) char *news = format("%s is approved, and on its way: %s", waiting->id, waiting->target);
    const char *problem = approval_grant(request->api->broker, waiting, request->person, reason);
    if (problem) {
        call_fail(request->call, EXIT_NO, "%s", problem);
        return;
    }
    call_say(request->call, "%s", news);
}

void handle_deny(const struct request *request) {
    struct gateway_request *waiting = approval_named(request);
    const char *reason;

    if (!waiting || !request_reason(request, &reason))
        return;
    call_say(request->call, "%s is denied: %s", waiting->id, waiting->target);
    approval_refuse(request->api->broker, waiting, "denied", request->person, reason);
    node_commit(request->node);
}
