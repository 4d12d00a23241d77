#pragma once

/* Replaces what PCRE2 patterns match by a mask that names its kind. */

#include <stdint.h>

#include "redact/masks.h"

#define MAX_MASKS 100000 /* in one redaction, which bounds how much a text grows */

struct redact_pattern;

/* With a null `kind`, each branch names its own by a mark. On failure returns NULL, and a heap text in `ret_error`. */
struct redact_pattern *redact_pattern_new(const char *kind, const char *source, char **ret_error);
void redact_pattern_free(struct redact_pattern *pattern);

/* For a source that is the program's own, and whose branches name their kinds. */
struct redact_pattern *redact_pattern_built_in(const char *source);

/*
 * Makes a pattern fast without the JIT, which the systemd unit denies: it is then tried only where one of its openings
 * stands. Every match must begin with three ASCII characters, of which there are few.
 */
void redact_pattern_index(struct redact_pattern *pattern);

/* A quick look, for an indexed pattern. False only if it has no match of `shortest` bytes or more. */
bool redact_pattern_may_match(const struct redact_pattern *pattern, const char *text, size_t size, size_t shortest);

bool redact_pattern_matches(const struct redact_pattern *pattern, const char *text, size_t size);

/* One job, which may span many texts. It starts zeroed. */
struct redaction {
    size_t mask_count;
    bool failed; /* a limit was passed, and the rest of that text became one mask */

    struct search *searches;
    size_t search_count, steps, untimed;
    uint64_t started; /* on the thread's processor clock */
};

/* Borrows the pattern. */
void redaction_add(struct redaction *redaction, const struct redact_pattern *pattern);
void redaction_release(struct redaction *redaction);

/* Adds the matches in any `size` bytes. Those of different patterns may overlap. They borrow their kinds from the
 * patterns. */
void redaction_search(struct redaction *redaction, const char *text, size_t size, struct masks *masks);

/* A copy of any `size` bytes, with masks and a final NUL; NULL if there is nothing to mask. `ret_size` may be NULL. */
char *redaction_apply(struct redaction *redaction, const char *text, size_t size, size_t *ret_size);
