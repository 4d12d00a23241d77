#pragma once

/* Where a redaction would put its masks, for a caller that puts something else there. */

#include "redact/pattern.h"

struct span {
    size_t start, end;
    const char *kind; /* borrowed from the redaction; NULL if the span holds secrets of several kinds */
};

/* It starts zeroed. */
struct spans {
    struct span *list;
    size_t count;
};

/*
 * Appends them in order. Secrets whose border cannot be told share one span with what lies between them, so a span may
 * be wider than a secret, and never narrower.
 */
void redaction_find(struct redaction *redaction, const char *text, size_t size, struct spans *spans);
void spans_release(struct spans *spans);
