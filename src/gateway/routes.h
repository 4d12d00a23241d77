#pragma once

/* What the gateway must know of an agent's routes before it can ask about a request. */

#include "base/json.h"
#include "policy/route.h"
#include "redact/pattern.h"

struct route_terms {
    char *name, *upstream;
    char *credential_header; /* or NULL */
    enum route_secrets secrets;
    uint64_t max_body;
    struct redact_pattern **patterns; /* NULL for one that does not compile */
    size_t pattern_count;
};

struct routes {
    struct route_terms *list;
    size_t count;
};

/* Replaces them by those of a `listen` message. */
void routes_read(struct routes *routes, json_object *message);
void routes_release(struct routes *routes);

/* Has a redaction find the built-in kinds and those of `route`, which may be NULL. False if a pattern is broken. */
bool route_add_patterns(const struct route_terms *route, struct redaction *redaction);

const struct route_terms *routes_find(const struct routes *routes, const char *name);
