#include "manifest/outline.h"

#include <sys/param.h>
#include <uthash.h>
#include <yaml.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

struct anchor {
    char *name;
    struct node *node;
    UT_hash_handle hh;
};

struct reader {
    char *text;
    size_t size;
    struct problem *problem;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t characters, offset; /* libyaml counts characters from where it began; this is the same spot in bytes */
    size_t lines_before;
    struct anchor *anchors;
    struct node **nodes;
    size_t node_count;
};

static void forget_document(struct reader *reader) {
    struct anchor *anchor = reader->anchors;

    HASH_CLEAR(hh, reader->anchors);
    while (anchor) {
        free(anchor->name);
        free(take_value(anchor, anchor->hh.next));
    }
    for (size_t i = 0; i < reader->node_count; i++) {
        free(reader->nodes[i]->text);
        free(reader->nodes[i]->items);
        free(reader->nodes[i]);
    }
    free(take_ptr(reader->nodes));
    reader->node_count = 0;
}

static void reader_release(struct reader *reader) {
    forget_document(reader);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    free(reader->text);
}

static void begin_parsing(struct reader *reader) {
    reader->lines_before += reader->event.end_mark.line;
    reader->characters = 0;
    yaml_parser_delete(&reader->parser);
    if (!yaml_parser_initialize(&reader->parser))
        must(NULL);
    yaml_parser_set_input_string(&reader->parser, (unsigned char *)reader->text + reader->offset,
                                 reader->size - reader->offset);
}

/* Marks are asked for in the order of the text. */
static size_t offset_of(struct reader *reader, yaml_mark_t mark) {
    for (; reader->characters < mark.index && reader->offset < reader->size; reader->characters++)
        while ((reader->text[++reader->offset] & 0xc0) == 0x80)
            continue;
    return reader->offset;
}

static struct position position_of(const struct reader *reader, yaml_mark_t mark) {
    return (struct position){reader->lines_before + mark.line + 1, mark.column + 1};
}

static int advance(struct reader *reader) {
    const yaml_parser_t *parser = &reader->parser;

    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return 0;
    if (parser->error == YAML_READER_ERROR)
        return problem_at(reader->problem, NOWHERE, "this is not UTF-8 text: %s at byte %zu", parser->problem,
                          parser->problem_offset);
    return problem_at(reader->problem, position_of(reader, parser->problem_mark), "this is not YAML or JSON: %s",
                      parser->problem ?: "it is too large");
}

static struct anchor *find_anchor(struct reader *reader, const char *name) {
    struct anchor *anchor;

    HASH_FIND_STR(reader->anchors, name, anchor);
    return anchor;
}

static void define_anchor(struct reader *reader, const char *name, struct node *node) {
    struct anchor *anchor = find_anchor(reader, name);

    if (!anchor) {
        anchor = allocate(struct anchor);
        anchor->name = text_copy(name);
        HASH_ADD_STR(reader->anchors, name, anchor);
    }
    anchor->node = node;
}

static int read_place(struct reader *reader, unsigned depth, struct place *place);

static int read_items(struct reader *reader, unsigned depth, struct place *place) {
    const yaml_event_t *event = &reader->event;
    struct node *node = place->node;

    for (;;) {
        int r = advance(reader);
        if (r < 0)
            return r;
        if (event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT)
            break;
        struct place *item = array_append(node->items, node->count);
        r = read_place(reader, depth + 1, item);
        if (r < 0)
            return r;
        place->end = item->end;
        node->height = MAX(node->height, item->node->height + 1);
    }
    /* The end of a block is marked only at whatever comes next, beyond any comments. */
    if (node->is_flow)
        place->end = offset_of(reader, event->end_mark);
    return 0;
}

/* Reads what the current event begins. */
static int read_place(struct reader *reader, unsigned depth, struct place *place) {
    const yaml_event_t *event = &reader->event;
    struct position at = position_of(reader, event->start_mark);
    /* Every event that can come here has its anchor first. */
    cleanup(freep) char *name = event->data.alias.anchor ? text_copy((char *)event->data.alias.anchor) : NULL;
    const struct anchor *aliased = name && event->type == YAML_ALIAS_EVENT ? find_anchor(reader, name) : NULL;

    place->start = offset_of(reader, event->start_mark);
    place->end = offset_of(reader, event->end_mark);
    if (depth + (aliased ? aliased->node->height : 0) > MAX_OUTLINE_DEPTH)
        return problem_at(reader->problem, at, "values are nested more than %d deep", MAX_OUTLINE_DEPTH);
    if (aliased) {
        place->node = aliased->node;
        return 0;
    }
    if (event->type == YAML_ALIAS_EVENT)
        return problem_at(reader->problem, at, "no complete value above has the anchor " QUOTED, name);

    struct node *node = place->node = allocate(struct node);
    int r = 0;

    *array_append(reader->nodes, reader->node_count) = node;
    node->at = at;
    if (event->type == YAML_SCALAR_EVENT) {
        node->text = text_copy((char *)event->data.scalar.value);
    } else {
        node->type = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
        node->is_flow = node->type == NODE_MAP ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                               : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        r = read_items(reader, depth, place);
    }
    if (name)
        define_anchor(reader, name, node);
    return r;
}

/* JSON writes an emoji as two escaped surrogates, which libyaml refuses. Only their length matters here. */
static char *copy_without_surrogates(const char *text, size_t size) {
    char *copy = memcpy(must(malloc(size + 1)), text, size + 1);

    for (char *escape = copy; (escape = strstr(escape, "\\u")); escape += 2)
        if (escape[2] == 'd' || escape[2] == 'D')
            escape[2] = '1';
    return copy;
}

int outline_read(const char *text, size_t size, outline_fn *visit, void *context, struct problem *problem) {
    cleanup(reader_release) struct reader reader = {
        .text = copy_without_surrogates(text, size),
        .size = size,
        .problem = problem,
        .offset = text_after(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0,
    };

    if (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff"))
        return problem_at(problem, NOWHERE, "this is UTF-16; save it as UTF-8");
    begin_parsing(&reader);
    while (reader.event.type != YAML_STREAM_END_EVENT) {
        bool document_begins = reader.event.type == YAML_DOCUMENT_START_EVENT;
        struct place root;

        int r = advance(&reader);
        if (r < 0)
            return r;
        if (!document_begins)
            continue;
        r = read_place(&reader, 0, &root);
        if (r >= 0)
            r = visit(context, root.node);
        if (r < 0)
            return r;
        /* JSON objects follow each other with nothing between them, as jq prints them. */
        if (root.node->is_flow && text[root.end + strspn(text + root.end, " \t\r\n")] == '{')
            begin_parsing(&reader);
        forget_document(&reader);
    }
    return 0;
}

static const struct place *find_own(const struct node *map, const char *key) {
    for (size_t i = 0; i < map->count; i += 2)
        if (map->items[i].node->text && text_equal(map->items[i].node->text, key))
            return &map->items[i];
    return NULL;
}

const struct place *node_find(struct node *map, const char *key, struct node **ret_owner) {
    if (!map || map->type != NODE_MAP || map->lacks == key)
        return NULL;

    const struct place *found = find_own(map, key), *merge = find_own(map, "<<");
    if (found)
        *ret_owner = map;
    if (!found && merge)
        found = node_find(merge[1].node, key, ret_owner);
    for (size_t i = 0; !found && merge && merge[1].node->type == NODE_LIST && i < merge[1].node->count; i++)
        found = node_find(merge[1].node->items[i].node, key, ret_owner);
    /* Merges can reach one map by exponentially many ways. */
    if (!found)
        map->lacks = key;
    return found;
}

struct node *node_get(struct node *map, const char *key) {
    const struct place *found = node_find(map, key, &(struct node *){0});

    return found ? found[1].node : NULL;
}

const char *node_text(struct node *map, const char *key) {
    const struct node *node = node_get(map, key);

    return node ? node->text : NULL;
}
