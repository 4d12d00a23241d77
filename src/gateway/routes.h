#pragma once

/* What the gateway must know of an agent's routes before it can ask about a request. */

#include "base/json.h"
#include "redact/pattern.h"

struct route_terms {
    char *name;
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

const struct route_terms *routes_find(const struct routes *routes, const char *name);
