#include "node/folds.h"

#include <string.h>

#include "base/memory.h"

#define UNIQUE_BYTES offsetof(struct event, serial) /* in which even repeats differ */

static uint64_t mix(uint64_t hash, const char *bytes, uint64_t key) {
    uint64_t word;

    memcpy(&word, bytes, sizeof(word));
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * key;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Keyed, because agents choose these bytes. The last word may overlap the one before. */
static uint32_t hash_of(const struct event *event, size_t size, const uint64_t keys[static 2]) {
    const char *last = (const char *)event + size - sizeof(uint64_t);
    uint64_t hash = keys[0];

    for (const char *at = (const char *)event + UNIQUE_BYTES; at < last; at += sizeof(uint64_t))
        hash = mix(hash, at, keys[1]);
    return mix(hash, last, keys[1]);
}

static bool are_repeats(const struct fold *a, const struct fold *b) {
    return a->hash == b->hash && a->size == b->size &&
           memcmp((const char *)a->first + UNIQUE_BYTES, (const char *)b->first + UNIQUE_BYTES,
                  a->size - UNIQUE_BYTES) == 0;
}

struct fold *folds_of(const struct ring *ring, uint64_t *position, uint64_t end, size_t *ret_count) {
    size_t most = (end - *position) / sizeof(struct event) + 1, places = 2 * most, count = 0, size;
    struct fold *folds = must(reallocarray(NULL, most, sizeof(*folds)));
    cleanup(freep) uint32_t *table = must(calloc(places, sizeof(*table))); /* a fold's index plus one */
    uint64_t keys[2];

    arc4random_buf(keys, sizeof(keys));
    for (const struct event *event; (event = ring_next(ring, position, end, &size));) {
        struct fold fold = {event, 0, size, hash_of(event, size, keys)};
        size_t place = fold.hash % places;

        while (table[place] && !are_repeats(&folds[table[place] - 1], &fold))
            place = (place + 1) % places;
        if (!table[place]) {
            folds[count++] = fold;
            table[place] = count;
        }
        folds[table[place] - 1].count++;
    }
    *ret_count = count;
    return folds;
}
