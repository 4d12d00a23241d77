#pragma once

/* YAML or JSON documents as trees that know where each part stands in the text, so that it can be edited in place. */

#include <stdbool.h>
#include <stddef.h>

#include "schema/problem.h"

#define MAX_OUTLINE_DEPTH 256

enum node_type {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
};

/* One place where a node is written. An alias is another place of the same node. */
struct place {
    struct node *node;
    size_t start, end; /* in bytes */
};

struct node {
    enum node_type type;
    bool is_flow; /* in brackets or braces, as all of JSON is */
    bool visited; /* for the reader's use */
    unsigned height;
    struct position at;
    char *text;          /* of a scalar */
    struct place *items; /* in a map, keys and their values take turns */
    size_t count;
    const char *lacks; /* the key that was last sought here in vain */
};

/* The nodes last only for the call. */
typedef int outline_fn(void *context, struct node *document);

/* `text` ends with a NUL. Stops at the first failure, of the text or of `visit`. */
int outline_read(const char *text, size_t size, outline_fn *visit, void *context, struct problem *problem);

/* The key's place in the map, or in one that it merges with `<<`; the value's place follows it. NULL if there is none,
 * or `map` is no map. `key` must be a constant. */
const struct place *node_find(struct node *map, const char *key, struct node **ret_owner);

/* Returns the value, which the map owns, or NULL. */
struct node *node_get(struct node *map, const char *key);
const char *node_text(struct node *map, const char *key);
