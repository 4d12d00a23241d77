#pragma once

/* What a person is told of one incident. */

#include "base/json.h"
#include "record/chain.h"

/* The trigger of a request that waits for a person, which is no incident. */
#define APPROVAL_TRIGGER "approval"

struct notified_agent {
    const char *name;
    const char *from, *to; /* tiers; both NULL if it did not move */
};

/* Borrows its texts, which may hold any bytes. */
struct notification {
    const char *id, *node, *workspace;
    const char *trigger, *pattern;
    const char *reason; /* what opened it; may be NULL */
    uint64_t opened_at; /* wall time */
    const struct notified_agent *agents;
    size_t agent_count;
};

/* The form in which it is stored and sent. Every text in it is printable UTF-8 on one line. */
json_object *notification_encode(const struct notification *notification);

bool notification_is_approval(json_object *notification);

/* One notification, a digest of several, or a trial, which has none. */
struct message {
    struct message_item {
        json_object *notification;
        bool resolved;
    } * items;
    size_t count;
    const char *node;
    struct chain checkpoint;
    uint64_t time; /* wall */
};

/* `incident`, `digest` or `trial`. */
const char *message_type(const struct message *message);

/* The message that holds only one of its items. */
struct message message_part(const struct message *message, size_t index);
