#pragma once

/* What a policy says of one request to the gateway. */

#include "policy/policy.h"

/* As the gateway tells of it. No text is NULL but `opaque` and `fault`. */
struct routed_request {
    const char *route, *method, *path;
    uint64_t size; /* of the body */
    const char *const *tools;
    size_t tool_count;
    const char *opaque; /* why the body cannot be searched for tools */
    const char *fault;  /* why the gateway could not send it, whatever the rules say */
    bool is_mcp;        /* it has the headers of an MCP client */
    bool is_for_model;  /* a provider might find tools of its own in the body */
};

enum route_verdict {
    ROUTE_REFUSED,
    ROUTE_ALLOWED,
    ROUTE_NEEDS_APPROVAL,
};

enum route_blame {
    BLAME_NONE,     /* it could not be judged, was too large, or is what ordinary clients try by themselves */
    BLAME_ORDINARY, /* as for an unlisted destination */
    BLAME_SIMULATED,
};

struct route_ruling {
    enum route_verdict verdict;
    enum route_blame blame;
    const char *reason;        /* as in the record */
    enum tier allowed_at;      /* the lowest tier at which it passes, with or without a person */
    const struct route *route; /* NULL if there is none of that name */
    const char *tool;          /* the one for which it is refused, or NULL */
};

/* The result borrows from both arguments. */
struct route_ruling route_ruling_on(const struct policy *policy, const struct routed_request *request, enum tier tier);

/* What agents that are refused alike have in common. */
char *route_ruling_pattern(const struct route_ruling *ruling, const struct routed_request *request);

/* A sentence that tells a model why it is refused. */
char *route_ruling_message(const struct route_ruling *ruling, const struct routed_request *request, enum tier tier);

/* The gateway finds this too, before it has read the whole body. */
#define FAULT_TOO_LARGE "body-too-large"
