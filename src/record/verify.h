#pragma once

#include "record/checkpoint.h"

struct verified {
    struct chain end;
    uint64_t pruned; /* how many lines at the start are gone from the chain */
    uint64_t kept;   /* how many of those are kept for open incidents */
};

/*
 * Checks every line's number and link, that a `prune` line covers any that are missing at the start and has the hash of
 * the kept lines, and that the
 * record holds each checkpoint; those it sorts. Logs why it fails: -EBADMSG for a bad line or checkpoint, -ENODATA for
 * a record with no lines, or the error that kept it from reading.
 */
int record_verify_against(const char *directory, struct checkpoints *checkpoints, struct verified *ret);

/* The same, but it logs nothing, and after a failure returns the message for the caller to free. */
int record_check(const char *directory, struct checkpoints *checkpoints, struct verified *ret, char **ret_problem);
