#include "gateway/scrub.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "redact/spelling.h"

void scrubber_init(struct scrubber *scrubber, const char *secret) {
    *scrubber = (struct scrubber){.longest = strlen(secret) * LONGEST_SPELLING};
    buffer_add_text(&scrubber->secret, secret);
}

void scrubber_release(struct scrubber *scrubber) {
    buffer_release(&scrubber->secret);
    *scrubber = (struct scrubber){0};
}

/* The length of the secret's spelling at the start of the text, or 0. One that holds an escape itself may stand as it
 * is. */
static size_t echo_at(const struct buffer *secret, const char *text, size_t size) {
    size_t length = 0;

    if (size >= secret->size && memcmp(text, secret->bytes, secret->size) == 0)
        return secret->size;
    for (size_t i = 0; i < secret->size; i++) {
        size_t step = spelling_of(secret->bytes[i], text + length, size - length);

        if (!step)
            return 0;
        length += step;
    }
    return length;
}

void scrub(struct scrubber *scrubber, char *bytes, size_t size) {
    const struct buffer *secret = &scrubber->secret;

    for (size_t at = 0; secret->size && at < size; at++) {
        if (bytes[at] != secret->bytes[0] && bytes[at] != '%' && bytes[at] != '\\')
            continue;

        size_t length = echo_at(secret, bytes + at, size - at);
        memset(bytes + at, '*', length);
        scrubber->found |= length > 0;
    }
}

/*
 * Whatever could be part of any token waits. If only the start of this one did, an agent that has its own words echoed
 * could guess it byte by byte from what arrives late.
 */
size_t scrub_undecided(const struct scrubber *scrubber, const char *bytes, size_t size) {
    size_t count = 0;

    for (; count < size && count + 1 < scrubber->longest; count++) {
        uint8_t byte = bytes[size - 1 - count];

        if (!byte || !(isalnum(byte) || strchr("-._~+/=%\\", byte) || strchr(scrubber->secret.bytes, byte)))
            break;
    }
    return count;
}
