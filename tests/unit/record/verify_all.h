#pragma once

#include "record/verify.h"

/* Checks the record against no checkpoint, and sets `ret` to its end. */
static inline int record_verify(const char *directory, struct chain *ret) {
    struct verified verified = {0};
    int r = record_verify_against(directory, &(struct checkpoints){0}, &verified);

    if (r >= 0)
        *ret = verified.end;
    return r;
}
