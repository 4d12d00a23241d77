/* Built from libyaml's events: its own loader takes duplicate keys, and has no limits to stop at. */

#include "schema/document.h"

#include <search.h>
#include <yaml.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "schema/set.h"

#define WITHHELD "..."

/* The size of some values with every alias written out, which is what a reader of the tree pays for. */
struct bulk {
    size_t values, bytes;
};

struct anchor {
    const char *name;
    struct value *value;
    struct bulk bulk;
    char storage[];
};

struct loader {
    const struct document_kind *kind;
    const char *text;
    size_t size;
    yaml_parser_t parser;
    yaml_event_t event;
    void *anchors;
    struct bulk bulk;
    struct document document;
    struct problem *problem;
};

void document_release(struct document *document) {
    for (size_t i = 0; i < document->value_count; i++) {
        free(document->values[i]->text);
        free(document->values[i]->items);
        free(document->values[i]);
    }
    free(document->values);
}

static void loader_release(struct loader *loader) {
    yaml_event_delete(&loader->event);
    yaml_parser_delete(&loader->parser);
    tdestroy(loader->anchors, free);
    document_release(&loader->document);
}

static const char *quote(const struct loader *loader, const char *text) {
    return loader->kind->holds_secrets ? WITHHELD : text;
}

const char *document_quote_key(const struct document_kind *kind, const struct value *key, const struct value *value) {
    bool is_word = !key->text[strspn(key->text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._- ")];

    return !kind->holds_secrets || (is_word && value->type != VALUE_NULL) ? key->text : WITHHELD;
}

static struct position position_of(yaml_mark_t mark) {
    return (struct position){mark.line + 1, mark.column + 1};
}

static struct position position_of_byte(const char *text, size_t offset) {
    struct position at = {1, 1};

    for (size_t i = 0; i < offset; i++)
        at = text[i] == '\n' ? (struct position){at.line + 1, 1} : (struct position){at.line, at.column + 1};
    return at;
}

/* libyaml says what it expected. The cause is mostly one of a few things that policies invite. */
static const char *syntax_advice(const struct loader *loader, unsigned line) {
    static const struct {
        const char *sign, *advice;
    } causes[] = {
        {"\t", "; indent with spaces, not tabs"},
        {"\xc2\xa0", "; replace the no-break space with a plain one"},
        {"```", "; remove the Markdown fence"},
        {"${", "; put a path with ${...} in quotes"},
        {"]:", "; put an IPv6 destination in quotes"},
        {"*.", "; put a value that begins with * in quotes"},
        {"!/", "; put a value that begins with ! in quotes"},
    };
    const char *start = loader->text, *end = loader->text + loader->size;
    const char *newline;

    for (; (newline = memchr(start, '\n', end - start)) && line > 1; line--)
        start = newline + 1;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (memmem(start, (newline ? newline : end) - start, causes[i].sign, strlen(causes[i].sign)))
            return causes[i].advice;
    /* One after a colon joins two lines, so the error shows only further down. */
    return memmem(loader->text, loader->size, ":\xc2\xa0", 3) ? "; a no-break space follows a colon in this file" : "";
}

static int advance(struct loader *loader) {
    const yaml_parser_t *parser = &loader->parser;

    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event))
        return 0;
    if (parser->error == YAML_MEMORY_ERROR)
        must(NULL);
    if (parser->error == YAML_READER_ERROR)
        return problem_at(loader->problem, position_of_byte(loader->text, parser->problem_offset),
                          "%s; save the %s as UTF-8 text", parser->problem, loader->kind->noun);

    struct position at = position_of(parser->problem_mark);
    cleanup(freep) char *context =
        parser->context ? format(" %s that begins on line %zu", parser->context, parser->context_mark.line + 1) : NULL;
    return problem_at(loader->problem, at, "not valid YAML: %s%s%s", parser->problem,
                      context && parser->context_mark.line + 1 != at.line ? context : "",
                      syntax_advice(loader, at.line));
}

static int add_bulk(struct loader *loader, struct bulk more) {
    loader->bulk.values += more.values;
    loader->bulk.bytes += more.bytes;
    if (loader->bulk.values <= MAX_DOCUMENT_VALUES && loader->bulk.bytes <= MAX_POLICY_BYTES)
        return 0;
    return problem_at(loader->problem, position_of(loader->event.start_mark),
                      "the %s is too large: the limit is %d values and %d MiB, with aliases written out",
                      loader->kind->noun, MAX_DOCUMENT_VALUES, MAX_POLICY_BYTES >> 20);
}

static int compare_anchors(const void *a, const void *b) {
    return strcmp(((const struct anchor *)a)->name, ((const struct anchor *)b)->name);
}

/* Called once the value is whole, so no value can hold itself. */
static void define_anchor(struct loader *loader, const char *name, struct value *value, struct bulk before) {
    struct anchor *added = must(malloc(sizeof(*added) + strlen(name) + 1));

    added->name = memcpy(added->storage, name, strlen(name) + 1);
    struct anchor *anchor = *(struct anchor **)must(tsearch(added, &loader->anchors, compare_anchors));
    if (anchor != added)
        free(added);
    anchor->value = value;
    anchor->bulk = (struct bulk){loader->bulk.values - before.values, loader->bulk.bytes - before.bytes};
}

static int load_alias(struct loader *loader, struct value **ret) {
    struct anchor wanted = {.name = (const char *)loader->event.data.alias.anchor};
    struct anchor **found = tfind(&wanted, &loader->anchors, compare_anchors);

    if (!found)
        return problem_at(loader->problem, position_of(loader->event.start_mark),
                          "no complete value above has the anchor " QUOTED, quote(loader, wanted.name));
    *ret = (*found)->value;
    return add_bulk(loader, (*found)->bulk);
}

static int load_scalar(struct loader *loader, struct value *value) {
    const char *text = (const char *)loader->event.data.scalar.value;
    size_t length = loader->event.data.scalar.length;
    bool is_null = loader->event.data.scalar.plain_implicit &&
                   (length == 0 || text_equal(text, "~") || strcasecmp(text, "null") == 0);

    if (strlen(text) != length)
        return problem_at(loader->problem, value->at, QUOTED " is followed by a NUL character", quote(loader, text));
    value->type = is_null ? VALUE_NULL : VALUE_TEXT;
    value->text = text_copy(text);
    return add_bulk(loader, (struct bulk){.bytes = length});
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const struct value *)a)->text, ((const struct value *)b)->text);
}

/* Adds the pair unless the map has its key already; then it returns that earlier key. */
static const struct value *add_pair(struct value *map, struct set *keys, struct value *const pair[2]) {
    const struct value *earlier = set_add(keys, pair[0]);

    if (earlier)
        return earlier;
    *array_append(map->items, map->count) = pair[0];
    *array_append(map->items, map->count) = pair[1];
    return NULL;
}

static int merge(struct value *map, struct set *keys, struct value *source, struct problem *problem) {
    size_t count = source->type == VALUE_LIST ? source->count : 1;

    for (size_t i = 0; i < count; i++) {
        const struct value *other = source->type == VALUE_LIST ? source->items[i] : source;

        if (other->type != VALUE_MAP)
            return problem_at(problem, other->at, "'<<' merges only mappings");
        for (size_t at = 0; at < other->count; at += 2)
            add_pair(map, keys, &other->items[at]);
    }
    return 0;
}

static int settle_keys(const struct loader *loader, struct value *map) {
    struct problem *problem = loader->problem;
    cleanup(freep) struct value **written = take_ptr(map->items);
    cleanup(set_release) struct set keys = {.compare = compare_keys};
    size_t count = take_value(map->count, 0);
    struct value **merged = NULL;

    for (struct value **pair = written; count > 0; pair += 2, count -= 2) {
        const struct value *earlier;

        if (!pair[0]->text)
            return problem_at(problem, pair[0]->at, "a key must be text; put a value with [ or { in quotes");
        if (text_equal(pair[0]->text, "<<")) {
            earlier = merged ? merged[0] : NULL;
            merged = pair;
        } else {
            earlier = add_pair(map, &keys, pair);
        }
        if (earlier)
            return problem_at(problem, pair[0]->at, "the key " QUOTED " is given twice, first on line %u",
                              document_quote_key(loader->kind, pair[0], pair[1]), earlier->at.line);
    }
    return merged ? merge(map, &keys, merged[1], problem) : 0;
}

static int load_value(struct loader *loader, unsigned depth, struct value **ret);

static int load_collection(struct loader *loader, unsigned depth, struct value *value) {
    value->type = loader->event.type == YAML_MAPPING_START_EVENT ? VALUE_MAP : VALUE_LIST;
    if (depth >= MAX_DOCUMENT_DEPTH)
        return problem_at(loader->problem, value->at, "values are nested more than %d deep", MAX_DOCUMENT_DEPTH);
    for (;;) {
        int r = advance(loader);
        if (r < 0)
            return r;
        if (loader->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        if (loader->event.type == YAML_MAPPING_END_EVENT)
            return settle_keys(loader, value);
        r = load_value(loader, depth + 1, array_append(value->items, value->count));
        if (r < 0)
            return r;
    }
}

/* Loads the value that the current event begins. */
static int load_value(struct loader *loader, unsigned depth, struct value **ret) {
    const yaml_event_t *event = &loader->event;
    struct bulk before = loader->bulk;

    if (event->type == YAML_ALIAS_EVENT)
        return load_alias(loader, ret);

    struct value *value = allocate(struct value);
    *array_append(loader->document.values, loader->document.value_count) = value;
    value->at = position_of(event->start_mark);

    /* Scalars, sequences and mappings all begin with these two members. */
    const char *tag = (const char *)event->data.scalar.tag;
    cleanup(freep) char *anchor = event->data.scalar.anchor ? text_copy((char *)event->data.scalar.anchor) : NULL;

    /* Dropping the tag would turn `! /secret`, meant as an exception, into a rule that allows it. */
    if (tag && !text_after(tag, "tag:yaml.org,2002:"))
        return problem_at(loader->problem, value->at,
                          "the YAML tag " QUOTED " has no meaning in a %s; put a value that begins with ! in quotes",
                          quote(loader, tag), loader->kind->noun);

    int r = add_bulk(loader, (struct bulk){.values = 1});
    if (r < 0)
        return r;
    r = event->type == YAML_SCALAR_EVENT ? load_scalar(loader, value) : load_collection(loader, depth, value);
    if (r < 0)
        return r;
    if (anchor)
        define_anchor(loader, anchor, value, before);
    *ret = value;
    return 0;
}

/* libyaml takes quadratic time over many of these, before it returns any event. It reads UTF-16 as well. */
static bool has_tag_directive(const char *text, size_t size) {
    static const char narrow[] = "%TAG", wide[] = "%\0T\0A\0G";

    return memmem(text, size, narrow, sizeof(narrow) - 1) || memmem(text, size, wide, sizeof(wide) - 1);
}

int document_parse(const struct document_kind *kind, const char *text, size_t size, struct document *ret,
                   struct problem *problem) {
    cleanup(loader_release) struct loader loader = {.kind = kind, .text = text, .size = size, .problem = problem};

    if (size > MAX_POLICY_BYTES)
        return problem_at(problem, NOWHERE, "the %s is larger than %d MiB", kind->noun, MAX_POLICY_BYTES >> 20);
    if (has_tag_directive(text, size))
        return problem_at(problem, NOWHERE, "the YAML directive %%TAG has no meaning in a %s; remove it", kind->noun);
    if (!yaml_parser_initialize(&loader.parser))
        must(NULL);
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text, size);

    while (loader.event.type != YAML_STREAM_END_EVENT) {
        bool document_begins = loader.event.type == YAML_DOCUMENT_START_EVENT;
        struct value *root;

        int r = advance(&loader);
        if (r < 0)
            return r;
        if (!document_begins)
            continue;
        r = load_value(&loader, 0, &root);
        if (r < 0)
            return r;
        if (root->type == VALUE_NULL) /* a stray `---` */
            continue;
        if (loader.document.root)
            return problem_at(problem, root->at, "a second document begins here; a file holds one %s", kind->noun);
        loader.document.root = root;
    }
    if (!loader.document.root && !kind->may_be_empty)
        return problem_at(problem, NOWHERE, "the %s is empty", kind->noun);
    *ret = take_value(loader.document, (struct document){0});
    return 0;
}
