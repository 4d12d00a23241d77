#pragma once

#include "alert/alerting.h"
#include "broker/broker.h"
#include "broker/listeners.h"
#include "broker/request.h"
#include "node/agents.h"
#include "node/node.h"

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
