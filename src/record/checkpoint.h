#pragma once

/* A line's number and hash, kept off the host. */

#include "record/chain.h"

/* Tells it on standard error, which is the journal for a service. */
void checkpoint_log(const struct chain *checkpoint);

/* Starts zeroed. */
struct checkpoints {
    struct chain *items;
    size_t count;
};

/* Adds SEQ:HASH, or all that the text holds as the journal, an alert or the record shows them. -EINVAL for none. */
int checkpoints_parse(const char *text, struct checkpoints *checkpoints);
void checkpoints_release(struct checkpoints *checkpoints);
