/* The spans are read off the masked copy, so that they cannot disagree with the masks. */

#include "redact/spans.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

/* What stands between one mask and the next, and its first possible place in the text. */
struct gap {
    const char *kind; /* of the mask before it */
    const char *bytes;
    size_t size, at;
};

static char *find_mask(const char *from, const char *end) {
    return memmem(from, end - from, MASK_START, strlen(MASK_START));
}

/* A copy in which nothing looks like a mask, or NULL if nothing does. */
static char *without_masks(const char *text, size_t size) {
    if (!find_mask(text, text + size))
        return NULL;

    char *copy = memcpy(must(malloc(size)), text, size);
    for (char *mask = copy; (mask = find_mask(mask, copy + size));)
        *mask = '(';
    return copy;
}

static const char *kind_named(const struct redaction *redaction, const char *name, size_t length) {
    for (size_t i = 0; i < redaction->kind_count; i++)
        if (strlen(redaction->kinds[i]) == length && memcmp(redaction->kinds[i], name, length) == 0)
            return redaction->kinds[i];
    return NULL;
}

static struct gap *read_gaps(const struct redaction *redaction, const char *masked, const char *end, size_t *count) {
    struct gap *gaps = NULL;

    for (const char *kind = NULL;;) {
        const char *mask = find_mask(masked, end);

        *array_append(gaps, *count) = (struct gap){kind, masked, (mask ?: end) - masked, 0};
        if (!mask)
            return gaps;
        mask += strlen(MASK_START);
        kind = kind_named(redaction, mask, strcspn(mask, "]"));
        masked = mask + strcspn(mask, "]") + 1;
    }
}

/* A secret has at least one byte. The last gap ends with the text. */
static void place_gaps(struct gap *gaps, size_t count, const char *text, size_t size) {
    for (size_t i = 1; i + 1 < count; i++) {
        size_t from = gaps[i - 1].at + gaps[i - 1].size + 1;

        gaps[i].at = (const char *)must(memmem(text + from, size - from, gaps[i].bytes, gaps[i].size)) - text;
    }
    gaps[count - 1].at = size - gaps[count - 1].size;
}

/* A gap that would also fit at a later place may be part of a secret, so it is given up. */
static void drop_doubtful_gaps(struct gap *gaps, size_t count, const char *text) {
    size_t next = gaps[count - 1].at;

    for (size_t i = count - 1; i-- > 1;) {
        if (memmem(text + gaps[i].at + 1, next - gaps[i].at - 2 + !gaps[i].size, gaps[i].bytes, gaps[i].size))
            gaps[i].bytes = NULL;
        else
            next = gaps[i].at;
    }
}

void redaction_find(struct redaction *redaction, const char *text, size_t size, struct spans *spans) {
    cleanup(freep) char *copy = without_masks(text, size);
    size_t masked_size, count = 0;
    cleanup(freep) char *masked = redaction_apply(redaction, copy ?: text, size, &masked_size);

    if (!masked)
        return;

    cleanup(freep) struct gap *gaps = read_gaps(redaction, masked, masked + masked_size, &count);
    struct span *span = NULL;
    place_gaps(gaps, count, copy ?: text, size);
    drop_doubtful_gaps(gaps, count, copy ?: text);
    for (size_t i = 1; i < count; i++) {
        if (gaps[i - 1].bytes || !span) {
            span = array_append(spans->list, spans->count);
            *span = (struct span){gaps[i - 1].at + gaps[i - 1].size, 0, gaps[i].kind};
        }
        span->end = gaps[i].at;
        span->kind = span->kind == gaps[i].kind ? span->kind : NULL;
    }
}

void spans_release(struct spans *spans) {
    free(spans->list);
    *spans = (struct spans){0};
}
