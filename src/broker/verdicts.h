#pragma once

/* Puts what was decided of a request through the kernel, into the record and before the tiers, in that order. */

#include "agentmon/gateway.h"
#include "broker/broker.h"
#include "broker/request.h"

struct request_verdict {
    const char *reason; /* as in the record */
    enum reason kind;   /* how the kernel weighs it; REASON_LISTED allows */
    enum tier allowed_at;
    uint32_t flags;      /* REQUEST_ */
    const char *tool;    /* for which it is refused, or NULL */
    const char *pattern; /* needed unless it is allowed or blameless */
};

#define UNRECORDED_REASON "unrecorded"

/*
 * Returns whether the request may go on. If not, the verdict says why, which may be a cap or the record. A drop is in
 * force in the kernel on return; the caller runs node_commit if entries wait. The agent must not have ended.
 */
bool gateway_request_settle(struct broker *broker, const struct gateway_request *request,
                            struct request_verdict *verdict);

/* Writes its last line. `result` is the gateway's message. */
void gateway_request_record_result(struct broker *broker, const struct gateway_request *request, json_object *result);
