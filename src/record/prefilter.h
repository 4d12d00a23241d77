#pragma once

/*
 * Looks into a stored line without parsing it, which is some twenty times as fast. That works because the writer
 * spells each value in one way, and escapes every quote inside one.
 */

#include "record/entry.h"

/* Where the line's time begins. NULL if it does not look like a line of the writer's: only a parser can judge that. */
const char *prefilter_time(struct line line);

/* 0 where prefilter_time returns NULL. */
uint64_t prefilter_seq(struct line line);

/* What follows the first `text` in the line, or NULL. */
const char *prefilter_after(struct line line, const char *text);

/* Returns where the value of the first such key begins, or NULL. */
const char *prefilter_value(struct line line, enum entry_key key);

/* Returns the same, but past the opening quote; NULL if the value is no text. It ends at the next quote. */
const char *prefilter_text(struct line line, enum entry_key key);

enum entry_type prefilter_type(struct line line);

/* What every line about an agent, NAME or WORKSPACE/NAME, holds verbatim. NULL if the writer may have escaped it. */
const char *prefilter_name(const char *agent);
