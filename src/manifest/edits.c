#include "manifest/edits.h"

#include <string.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/memory.h"

void edits_release(struct edits *edits) {
    for (size_t i = 0; i < edits->count; i++)
        free(edits->items[i].replacement);
    free(edits->items);
}

static void replace(struct edits *edits, size_t start, size_t end, char *replacement) {
    *array_append(edits->items, edits->count) = (struct edit){start, end, replacement};
}

static size_t line_start(const char *text, size_t offset) {
    while (offset > 0 && text[offset - 1] != '\n' && text[offset - 1] != '\r')
        offset--;
    return offset;
}

/* Where the line that ends before `offset`, or has it within, is followed by the next. */
static size_t line_end(const char *text, size_t offset) {
    offset += strcspn(text + offset - 1, "\r\n") - 1;
    offset += text[offset] == '\r';
    return offset + (text[offset] == '\n');
}

/* The start of an entry's first line in a block. An item's dash may stand on a line above it. */
static size_t entry_start(const char *text, const struct node *block, const struct place *entry) {
    size_t start = line_start(text, entry->start);

    while (block->type == NODE_LIST && start > 0 && text[start + strspn(text + start, " ")] != '-')
        start = line_start(text, start - 1);
    return start;
}

static char *indent_like(const char *text, size_t start, const char *lines) {
    const char *ending = start >= 2 && text[start - 2] == '\r' ? "\r\n" : "\n";
    int indent = strspn(text + start, " ");
    struct buffer indented = {0};

    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        buffer_printf(&indented, "%*s%.*s%s", indent, "", (int)(end - lines), lines, ending);
    return indented.bytes;
}

void edits_prepend(struct edits *edits, const struct node *collection, const char *json, const char *lines) {
    size_t start = collection->items[0].start, space = start;

    if (collection->is_flow) {
        while (strchr(" \t\r\n", edits->text[space - 1]))
            space--;
        replace(edits, start, start, format("%s,%.*s", json, (int)(start - space), edits->text + space));
    } else {
        start = entry_start(edits->text, collection, collection->items);
        replace(edits, start, start, indent_like(edits->text, start, lines));
    }
}

void edits_remove(struct edits *edits, const struct node *collection, const struct place *entry) {
    const struct place *last = entry + (collection->type == NODE_MAP);

    if (!collection->is_flow)
        replace(edits, entry_start(edits->text, collection, entry), line_end(edits->text, last->end), NULL);
    else if (last + 1 < collection->items + collection->count)
        replace(edits, entry->start, last[1].start, NULL);
    else
        replace(edits, entry[-1].end, last->end, NULL);
}

static int compare_starts(const void *a, const void *b) {
    size_t first = ((const struct edit *)a)->start, second = ((const struct edit *)b)->start;

    return (first > second) - (first < second);
}

char *edits_apply(struct edits *edits) {
    struct buffer result = {0};
    size_t copied = 0;

    if (edits->count > 0)
        qsort(edits->items, edits->count, sizeof(*edits->items), compare_starts);
    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *edit = &edits->items[i];

        if (edit->start < copied) /* within what is gone, or asked for again through an alias */
            continue;
        buffer_add(&result, edits->text + copied, edit->start - copied);
        buffer_add_text(&result, edit->replacement ?: "");
        copied = edit->end;
    }
    buffer_add(&result, edits->text + copied, edits->size - copied);
    return result.bytes;
}
