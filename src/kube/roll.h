#pragma once

/* The bounded list of witnesses in an incident's object, and how large a swarm they make. */

#include "base/json.h"

#define MAX_LISTED 64 /* the schema's limit, and so the most that a swarm can be made to need */
#define MIN_LISTED 8

struct roll_entry {
    json_object *witness;          /* borrowed */
    uint64_t time, started, ended; /* the last is UINT64_MAX while it runs */
    bool counts;                   /* towards a swarm */
};

struct roll {
    struct roll_entry entries[MAX_LISTED];
    size_t count, limit;
};

size_t witnesses_count(json_object *spec);
json_object *witnesses_at(json_object *spec, size_t index);
uint64_t witnesses_latest(json_object *spec);

/* A refusal counts if it is later than `oldest`. */
struct roll_entry roll_entry(json_object *witness, uint64_t oldest);
struct roll_entry *roll_find(struct roll *roll, struct roll_entry entry);

/* Each gives whether it did. The second adds only one that can help make a swarm, if need be in another's place. */
bool roll_add(struct roll *roll, struct roll_entry entry);
bool roll_add_to_swarm(struct roll *roll, struct roll_entry entry);

/* A pod that has ended does not count beside its own replacement. */
unsigned roll_swarm_size(const struct roll *roll);
uint64_t roll_latest(const struct roll *roll);

/* Shares nothing with the entries. */
json_object *roll_array(const struct roll *roll);
