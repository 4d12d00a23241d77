#pragma once

/* One node's record, as `kubectl logs` prints it. A tap outlasts the node's pods, so that no line comes twice. */

#include "cluster/kubectl.h"
#include "control/client.h"
#include "record/entry.h"

struct tap {
    char *node, *pod;
    struct tool tool;
    struct client *lines; /* NULL while it is closed */
    struct entry last;    /* the newest line that it gave */
    int64_t missed;       /* how many lines of the record should have come just before that */
    uint64_t opened_at;
    char *error; /* why it closed, or NULL */
};

/* Goes on behind the last line, or else starts at `since`, a wall time or 0. If it cannot, it stays closed. */
void tap_open(struct tap *tap, const struct kubectl *kubectl, const char *pod, uint64_t since, bool follow);

/* True if `last` is a new line. Closes the tap at the end of the log. */
bool tap_advance(struct tap *tap, int timeout_ms);

/* Takes over `error`, which may be NULL. */
void tap_set_error(struct tap *tap, char *error);

void tap_close(struct tap *tap);
void tap_release(struct tap *tap);
