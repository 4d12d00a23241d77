#include "stage/renames.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "stage/content.h"

/* Unpacked archives give many files one time. A pair that is missed shows as a deletion and an addition. */
#define MAX_TRIES 8

static const struct facts *facts_of(const struct change *change) {
    return change->kind == CHANGE_DELETED ? &change->before : &change->after;
}

/* A copy-up keeps both. */
static int compare_time_and_size(const struct change *a, const struct change *b) {
    const struct facts *one = facts_of(a), *other = facts_of(b);

    if (one->modified != other->modified)
        return one->modified < other->modified ? -1 : 1;
    return (one->size > other->size) - (one->size < other->size);
}

static int compare_candidates(const void *a, const void *b) {
    const struct change *one = *(const struct change *const *)a, *other = *(const struct change *const *)b;

    return compare_time_and_size(one, other) ?: (one > other) - (one < other);
}

static struct change **candidates(const struct changes *changes, enum change_kind kind, size_t *ret_count) {
    struct change **found = must(calloc(changes->count + 1, sizeof(*found)));
    size_t count = 0;

    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];

        /* Links cost an agent nothing, and each would be read whole. */
        bool is_added_link = kind == CHANGE_ADDED && change->after.links > 1;

        if (change->kind == kind && !change->conflict && !S_ISDIR(facts_of(change)->mode) && !is_added_link)
            found[count++] = change;
    }
    qsort(found, count, sizeof(*found), compare_candidates);
    *ret_count = count;
    return found;
}

static void pair(const struct layers *layers, struct change *added, struct change **deleted, size_t count) {
    for (size_t i = 0; i < count && i < MAX_TRIES && compare_time_and_size(added, deleted[i]) == 0; i++) {
        if (!deleted[i]->from || !content_equal((struct place){layers->upper, added->to, &added->after},
                                                (struct place){layers->real, deleted[i]->from, &deleted[i]->before}))
            continue;
        added->kind = CHANGE_RENAMED;
        added->from = take_ptr(deleted[i]->from);
        added->before = deleted[i]->before;
        return;
    }
}

void renames_pair(const struct layers *layers, struct changes *changes) {
    size_t added_count, deleted_count, next = 0, kept = 0;
    cleanup(freep) struct change **added = candidates(changes, CHANGE_ADDED, &added_count);
    cleanup(freep) struct change **deleted = candidates(changes, CHANGE_DELETED, &deleted_count);

    for (size_t i = 0; i < added_count; i++) {
        while (next < deleted_count && (!deleted[next]->from || compare_time_and_size(deleted[next], added[i]) < 0))
            next++;
        pair(layers, added[i], deleted + next, deleted_count - next);
    }
    for (size_t i = 0; i < changes->count; i++)
        if (change_path(&changes->items[i]))
            changes->items[kept++] = changes->items[i];
    changes->count = kept;
}
