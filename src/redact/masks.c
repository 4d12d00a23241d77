#include "redact/masks.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"

struct mask {
    size_t start, end, number;
    const char *kind;
};

void masks_add(struct masks *masks, size_t start, size_t end, const char *kind) {
    struct mask mask = {start, end, masks->count, kind};

    *array_append(masks->list, masks->count) = mask;
}

static int compare_masks(const void *first, const void *second) {
    const struct mask *a = first, *b = second;

    return a->start < b->start || (a->start == b->start && a->number < b->number) ? -1 : 1;
}

char *masks_apply(struct masks *masks, const char *text, size_t size, size_t *ret_size) {
    if (masks->count == 0)
        return NULL;
    cleanup(freep) struct mask *list = take_ptr(masks->list);
    size_t count = take_value(masks->count, 0), done = 0, masked_size;
    char *masked = NULL;
    FILE *out = must(open_memstream(&masked, &masked_size));

    qsort(list, count, sizeof(*list), compare_masks);
    for (const struct mask *mask = list; mask < list + count; mask++) {
        if (mask->start >= done) {
            fwrite(text + done, 1, mask->start - done, out);
            fprintf(out, MASK("%s"), mask->kind);
        }
        done = MAX(done, mask->end);
    }
    fwrite(text + done, 1, size - done, out);
    fclose(out);
    if (ret_size)
        *ret_size = masked_size;
    return must(masked);
}
