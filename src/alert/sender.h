#pragma once

/* Carries the outbox to one sink, a message at a time: what goes next, when, and what a failure costs. */

#include "alert/sink.h"
#include "outbox/outbox.h"

struct sender {
    struct sink sink;
    char *url;                 /* to tell when a named webhook has moved */
    struct transfer *transfer; /* under way */
    struct batch {
        char *id;
        bool resolved;
    } * batches; /* what the transfer carries */
    size_t batch_count;

    char *error;
    unsigned failures_in_a_row; /* with its present settings */
    uint64_t failing_since, retry_at;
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
void sender_assign(struct sender *sender, struct sink sink);
void sender_release(struct sender *sender);

/* Whether the sink has yet to hear of the entry, or of its end. */
bool sender_owes(const struct sender *sender, const struct outbox_entry *entry);

/* Starts a transfer, if none is under way and one is due. */
void sender_send(struct sender *sender, struct outbox *outbox, const struct origin *origin, uint64_t now);

/* Takes in the result of the transfer, if it has ended. */
void sender_collect(struct sender *sender, struct outbox *outbox, uint64_t now);
