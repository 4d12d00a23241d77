#include "redact/masks.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

void masks_add(struct masks *masks, size_t start, size_t end, const char *kind) {
    struct mask mask = {start, end, kind, masks->count};

    *array_append(masks->list, masks->count) = mask;
}

void masks_release(struct masks *masks) {
    free(masks->list);
    *masks = (struct masks){0};
}

static int compare_masks(const void *first, const void *second) {
    const struct mask *a = first, *b = second;

    return a->start < b->start || (a->start == b->start && a->number < b->number) ? -1 : 1;
}

void masks_merge(struct masks *masks) {
    struct mask *list = masks->list;
    size_t kept = 0;

    if (masks->count == 0)
        return;
    qsort(list, masks->count, sizeof(*list), compare_masks);
    for (size_t i = 0; i < masks->count; i++) {
        if (kept && list[i].start < list[kept - 1].end)
            list[kept - 1].end = MAX(list[kept - 1].end, list[i].end);
        else
            list[kept++] = list[i];
    }
    masks->count = kept;
}

char *masks_apply(struct masks *masks, const char *text, size_t size, size_t *ret_size) {
    if (masks->count == 0)
        return NULL;
    size_t done = 0, masked_size;
    char *masked = NULL;
    FILE *out = must(open_memstream(&masked, &masked_size));

    masks_merge(masks);
    for (const struct mask *mask = masks->list; mask < masks->list + masks->count; mask++) {
        fwrite(text + done, 1, mask->start - done, out);
        fprintf(out, MASK("%s"), mask->kind);
        done = mask->end;
    }
    masks_release(masks);
    fwrite(text + done, 1, size - done, out);
    fclose(out);
    if (ret_size)
        *ret_size = masked_size;
    return must(masked);
}
