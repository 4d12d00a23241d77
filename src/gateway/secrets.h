#pragma once

/* Finds the secrets in the parts of one request, and swaps those of a model request for placeholders. */

#include "gateway/issued.h"
#include "gateway/texts.h"
#include "gateway/vault.h"

/* What the gateway remembers of one agent. It starts zeroed. */
struct known_secrets {
    struct vault sent;
    struct issued issued;
};

void known_secrets_release(struct known_secrets *known);

/* The caller sets the first two fields, and adds the patterns. Past any limit, `redaction.failed` is set. */
struct secret_search {
    struct known_secrets *known;
    const char *upstream;
    struct redaction redaction;
    char **kinds; /* of what was found, each once */
    size_t kind_count;
};

void secret_search_release(struct secret_search *search);

/* Changes nothing in the part. */
void secrets_check(struct secret_search *search, struct buffer *part, enum text_encoding encoding);

/* The body is valid JSON, and stays so. The caller holds a lease on the vault. */
void secrets_swap(struct secret_search *search, struct buffer *body);
