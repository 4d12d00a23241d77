#pragma once

#include "agentmon/gateway.h"
#include "alert/alerting.h"
#include "broker/listeners.h"
#include "broker/request.h"

struct broker {
    struct node *node;
    struct alerting *alerting;
    struct listener listeners[MAX_AGENTS]; /* by slot */
    uint64_t listeners_opened;
    struct supervisor *supervisor;    /* NULL until an agent has had a route */
    struct gateway_request *requests; /* by the gateway's number */
    struct revocations *revocations;
    struct secret *secrets;
    size_t secret_count;
};

static inline struct listener *listener_of(struct broker *broker, const struct managed_agent *managed) {
    return &broker->listeners[managed->spec.slot];
}

/* masks.c */
/*
 * Masks the gateway's question about a request, but nothing by which it is judged, since a mask must not change a
 * verdict. So the path stays, and its masked copy is returned, on the heap.
 */
char *mask_question(json_object *question, const struct managed_agent *managed, const struct policy *routing);

/* questions.c */
void gateway_requests_on_request(struct broker *broker, json_object *message);
void gateway_requests_on_answer(struct broker *broker, json_object *message);
void gateway_requests_on_result(struct broker *broker, json_object *message);

/* Lets through one that a person has approved, if all else still allows it. Returns NULL, or why it was refused. */
const char *gateway_request_release(struct broker *broker, struct gateway_request *request);

/* Refuses one that has waited, without blame, and frees it. */
void gateway_request_refuse(struct broker *broker, struct gateway_request *request, const char *reason,
                            const char *message);

/* Part of every node_commit. */
void gateway_requests_review(struct broker *broker);

/* The gateway has gone. */
void gateway_requests_end_all(struct broker *broker);

/* verdicts.c */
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
