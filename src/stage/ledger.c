#include "stage/ledger.h"

#include <errno.h>
#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"

#define END "end\n"

static void write_entry(FILE *out, const struct facts *facts, const char *name) {
    fprintf(out, " %o %u %u %u %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64 " %s", facts->mode, facts->uid, facts->gid,
            facts->links, facts->inode, facts->size, facts->modified, facts->changed, name ? "" : "%");
    for (const unsigned char *byte = (const unsigned char *)name; byte && *byte; byte++)
        if (*byte <= ' ' || *byte > '~' || *byte == '%')
            fprintf(out, "%%%02X", *byte);
        else
            fputc(*byte, out);
}

/* These take words off the line, and set `damaged` if one is not what it should be. */
struct words {
    char *rest;
    bool damaged;
};

static char *read_word(struct words *words) {
    static char none[1];
    char *word = strsep(&words->rest, " \n");

    words->damaged |= !word || !*word;
    return word ?: none;
}

static uint64_t read_number(struct words *words, int base) {
    char *end;
    uint64_t number = strtoull(read_word(words), &end, base);

    words->damaged |= *end != '\0';
    return number;
}

/* The name lies within the line. */
static const char *read_entry(struct words *words, struct facts *facts) {
    facts->mode = read_number(words, 8);
    facts->uid = read_number(words, 10);
    facts->gid = read_number(words, 10);
    facts->links = read_number(words, 10);
    facts->inode = read_number(words, 10);
    facts->size = read_number(words, 10);
    facts->modified = read_number(words, 10);
    facts->changed = read_number(words, 10);

    char *name = read_word(words), *out = name;
    if (text_equal(name, "%"))
        return NULL;
    for (const char *in = name; *in; in++, out++) {
        *out = *in;
        if (*in == '%' && in[1] && in[2]) {
            *out = strtoul((char[]){in[1], in[2], '\0'}, NULL, 16);
            words->damaged |= !*out;
            in += 2;
        }
    }
    *out = '\0';
    return name;
}

static void write_node(FILE *out, const struct node *node, size_t depth) {
    fprintf(out, "%zu", depth);
    write_entry(out, &node->facts, node->name);
    fputc('\n', out);
    for (size_t i = 0; i < node->child_count; i++)
        write_node(out, node->children[i], depth + 1);
}

void ledger_write_tree(FILE *out, const struct node *root) {
    write_node(out, root, 0);
    fputs(END, out);
}

int ledger_read_tree(FILE *in, struct node **ret) {
    cleanup(tree_freep) struct node *root = NULL;
    cleanup(freep) char *line = NULL;
    struct node *last = NULL;
    size_t capacity = 0, next_depth = 0;

    while (getline(&line, &capacity, in) > 0) {
        if (root && text_equal(line, END)) {
            *ret = take_ptr(root);
            return 0;
        }
        struct words words = {.rest = line};
        struct facts facts;
        size_t depth = read_number(&words, 10);
        const char *name = read_entry(&words, &facts);

        if (words.damaged || !name || depth > next_depth || (root && depth == 0))
            break;
        for (; last && next_depth > depth; next_depth--)
            last = last->parent;
        last = tree_add(last, name, &facts);
        root = root ?: last;
        next_depth++;
    }
    return -EBADMSG;
}

void ledger_write_changes(FILE *out, const struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];

        fputs(change_kind_name(change->kind), out);
        write_entry(out, &change->before, change->from);
        write_entry(out, &change->after, change->to);
        fputc('\n', out);
    }
    fputs(END, out);
}

int ledger_read_changes(FILE *in, struct changes *ret) {
    cleanup(changes_release) struct changes changes = {0};
    cleanup(freep) char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, in) > 0) {
        if (text_equal(line, END)) {
            *ret = take_value(changes, (struct changes){0});
            return 0;
        }
        struct words words = {.rest = line};
        struct change *change = array_append(changes.items, changes.count);
        const char *kind = read_word(&words);

        while (change->kind < CHANGE_KIND_COUNT && !text_equal(kind, change_kind_name(change->kind)))
            change->kind++;
        change->from = text_copy(read_entry(&words, &change->before));
        change->to = text_copy(read_entry(&words, &change->after));
        if (words.damaged || change->kind == CHANGE_KIND_COUNT || !change_path(change))
            break;
    }
    return -EBADMSG;
}
