#pragma once

/* Overwrites a credential with as many stars, so that lengths stay true. Any of its characters may be escaped, as in a
 * URL or in JSON. */

#include <stdbool.h>

#include "base/buffer.h"

/* A zeroed one changes nothing and holds nothing back. */
struct scrubber {
    struct buffer secret;
    size_t longest; /* of its spellings */
    bool found;
};

void scrubber_init(struct scrubber *scrubber, const char *secret);
void scrubber_release(struct scrubber *scrubber);

void scrub(struct scrubber *scrubber, char *bytes, size_t size);

/* How many of the last bytes must wait for those that follow. None, after the end of a line. */
size_t scrub_undecided(const struct scrubber *scrubber, const char *bytes, size_t size);
