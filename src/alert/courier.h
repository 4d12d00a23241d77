#pragma once

/* Carries the outbox to one sink, a message at a time: what goes next, when, and what a failure costs. */

#include "alert/outbox.h"
#include "alert/sink.h"

struct courier {
    struct sink sink;
    char *url;                 /* to tell when a named webhook has moved */
    struct transfer *transfer; /* under way */
    struct parcel {
        char *id;
        bool resolved;
    } * parcels; /* what the transfer carries */
    size_t parcel_count;

    char *error;
    uint64_t failing_since, backoff, retry_at;
    uint64_t asked_to_wait_until;
    uint64_t paced_until; /* when all of its burst will be back */
    uint64_t repeat_at;   /* for an Alertmanager: when all that fires is sent again, */
    uint64_t repeated_to; /* and the serial that this round has reached */
    uint64_t sent, failures;
};

/* Where a message gets its checkpoint. */
struct origin {
    const char *node;
    struct chain (*checkpoint)(void *context);
    void *context;
};

/* Takes over the sink's name. */
void courier_assign(struct courier *courier, struct sink sink);
void courier_release(struct courier *courier);

/* Whether the sink has yet to hear of the entry, or of its end. */
bool courier_owes(const struct courier *courier, const struct outbox_entry *entry);

/* Starts a transfer, if none is under way and one is due. */
void courier_send(struct courier *courier, struct outbox *outbox, const struct origin *origin, uint64_t now);

/* Takes in the result of the transfer, if it has ended. */
void courier_collect(struct courier *courier, struct outbox *outbox, uint64_t now);
