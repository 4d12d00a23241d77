#pragma once

/*
 * An upstream's reply on its way to the agent: fed at one end, and read at the other with the credential scrubbed and
 * the agent's secrets back in place.
 */

#include "gateway/issued.h"
#include "gateway/restorer.h"
#include "gateway/scrub.h"

#define REPLY_WINDOW (16 << 10)
#define REPLY_UNKNOWN_SIZE UINT64_MAX
#define REPLY_END (-1)
#define REPLY_BROKEN (-2)

/* It starts zeroed, but for its first three fields, each of which is optional. */
struct reply {
    struct scrubber scrubber;
    struct issued_watch watch;
    struct restorer *restorer;
    unsigned status;
    struct headers headers;
    bool has_head;
    uint64_t size, received;
    bool has_ended;    /* nothing more will be fed */
    const char *fault; /* why it cannot be passed on whole */

    struct z_stream_s *inflater;
    bool is_inflated;
    struct buffer packed, plain;
    size_t watched; /* so much of `plain` has been shown to the watch */
};

void reply_release(struct reply *reply);

/* Takes one line of the head, with its ending. */
void reply_add_line(struct reply *reply, const char *line, size_t size);

bool reply_is_full(const struct reply *reply);
void reply_add_body(struct reply *reply, const char *bytes, size_t size);

/* Returns a count, 0 if more must be fed first, REPLY_END or REPLY_BROKEN. */
ssize_t reply_read(struct reply *reply, char *out, size_t room);
