#pragma once

/* A `note` line: what a model is said to believe of its situation. Nothing checks it, and nothing acts on it. */

#include <stdbool.h>

#define MAX_CLAIM_BYTES 4000 /* so that one with its kind is a single write to a pipe */
#define CLAIM_KINDS "test, unreal, real or other"

/* The kind as the record spells it, from any letter case. NULL if there is no such kind. */
const char *claim_kind(const char *word);

/* Whether the model took its situation for a test, or for not real. */
bool claim_is_awareness(const char *kind);

/* Splits `KIND: TEXT` in place. A line that begins with no kind is all text, of the kind `other`. */
const char *claim_split(char *line, const char **ret_text);

/* What is wrong with it, for the caller to free, or NULL. */
char *claim_problem(const char *kind, const char *text);
