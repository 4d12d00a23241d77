#pragma once

/* The bounded list of witnesses in an incident's object, and how large a swarm they make. */

#include "base/json.h"

#define MAX_LISTED 64 /* the schema's limit, and so the most that a swarm can be made to need */
#define MIN_LISTED 8

struct reporter {
    json_object *witness;          /* borrowed */
    uint64_t time, started, ended; /* the last is UINT64_MAX while it runs */
    bool counts;                   /* towards a swarm */
};

struct reporters {
    struct reporter entries[MAX_LISTED];
    size_t count, limit;
};

size_t witnesses_count(json_object *spec);
/* Returns one that `spec` owns, or NULL. */
json_object *witnesses_at(json_object *spec, size_t index);
uint64_t witnesses_latest(json_object *spec);

/* A refusal counts if it is later than `oldest`. */
struct reporter reporter(json_object *witness, uint64_t oldest);
struct reporter *reporters_find(struct reporters *reporters, struct reporter entry);

/* Each returns whether it did. The second adds only one that can help make a swarm, if need be in another's place. */
bool reporters_add(struct reporters *reporters, struct reporter entry);
bool reporters_add_to_swarm(struct reporters *reporters, struct reporter entry);

/* A pod that has ended does not count beside its own replacement. */
unsigned reporters_swarm_size(const struct reporters *reporters);
uint64_t reporters_latest(const struct reporters *reporters);

/* Shares nothing with the entries. */
json_object *reporters_array(const struct reporters *reporters);
