#pragma once

/* One YAML or JSON document as a tree of values: aliases and merge keys are applied, and no key occurs twice. */

#include <stdbool.h>
#include <stddef.h>

#include "schema/problem.h"

#define MAX_POLICY_BYTES (4 << 20)
#define MAX_DOCUMENT_VALUES 250000
#define MAX_DOCUMENT_DEPTH 32

enum value_type {
    VALUE_NULL,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_MAP,
};

struct value {
    enum value_type type;
    struct position at;
    char *text;           /* as written, for VALUE_NULL and VALUE_TEXT */
    struct value **items; /* in a map, keys and their values take turns */
    size_t count;
};

struct document {
    const struct value *root;
    struct value **values; /* aliases share values, so they are owned here */
    size_t value_count;
};

struct document_kind {
    const char *noun;
    bool may_be_empty;  /* its root is then NULL */
    bool holds_secrets; /* a slip can put one anywhere, so messages give places and quote no values */
};

/* Returns 0 and a tree that the caller releases, or -EINVAL with the first problem. */
int document_parse(const struct document_kind *kind, const char *text, size_t size, struct document *ret,
                   struct problem *problem);
void document_release(struct document *document);

/* Returns the key, still the document's, or a stand-in where it may be part of a secret, as in `{password: a,b}`. */
const char *document_quote_key(const struct document_kind *kind, const struct value *key, const struct value *value);
