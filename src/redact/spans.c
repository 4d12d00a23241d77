#include "redact/spans.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"

struct span {
    size_t start, end, number;
    const char *kind;
};

void spans_add(struct spans *spans, size_t start, size_t end, const char *kind) {
    struct span span = {start, end, spans->count, kind};

    *array_append(spans->list, spans->count) = span;
}

static int compare_spans(const void *first, const void *second) {
    const struct span *a = first, *b = second;

    return a->start < b->start || (a->start == b->start && a->number < b->number) ? -1 : 1;
}

char *spans_mask(struct spans *spans, const char *text, size_t size, size_t *ret_size) {
    if (spans->count == 0)
        return NULL;
    cleanup(freep) struct span *list = take_ptr(spans->list);
    size_t count = take_value(spans->count, 0), done = 0, masked_size;
    char *masked = NULL;
    FILE *out = must(open_memstream(&masked, &masked_size));

    qsort(list, count, sizeof(*list), compare_spans);
    for (const struct span *span = list; span < list + count; span++) {
        if (span->start >= done) {
            fwrite(text + done, 1, span->start - done, out);
            fprintf(out, MASK("%s"), span->kind);
        }
        done = MAX(done, span->end);
    }
    fwrite(text + done, 1, size - done, out);
    fclose(out);
    if (ret_size)
        *ret_size = masked_size;
    return must(masked);
}
