#include "policy/tree.h"

#include <search.h>
#include <sys/param.h>

#include "agentmon/endpoint.h"
#include "base/memory.h"
#include "base/text.h"

struct tree_item {
    struct rule_entry *entry;
};

void tree_release(struct tree *tree) {
    tdestroy(tree->index, free);
    free(tree->items);
}

/* An entry begins with its key, so either may be passed. */
static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct rule_key));
}

static struct rule_key make_key(const struct rule_node *parent, enum rule_step step, const void *bytes,
                                unsigned length) {
    struct rule_key key = {.parent = parent ? parent->id : 0, .step = step, .length = length};

    memcpy(key.bytes, bytes, step >= RULE_NETWORK ? (length + 7) / 8 : length);
    return key;
}

static struct rule_node *find_node(const struct tree *tree, const struct rule_node *parent, enum rule_step step,
                                   const void *bytes, unsigned length) {
    struct rule_key key = make_key(parent, step, bytes, length);
    struct rule_entry **found = tfind(&key, &tree->index, compare_keys);

    return found ? &(*found)->node : NULL;
}

static struct rule_node *add_node(struct tree *tree, struct rule_node *parent, enum rule_step step, const void *bytes,
                                  unsigned length) {
    struct rule_node *node = find_node(tree, parent, step, bytes, length);
    if (node)
        return node;

    struct rule_entry *entry = allocate(struct rule_entry);
    entry->key = make_key(parent, step, bytes, length);
    array_append(tree->items, tree->count)->entry = entry;
    entry->node.id = tree->count;
    must(tsearch(entry, &tree->index, compare_keys));
    if (step >= RULE_TEXT_PREFIX && step <= RULE_UDP_PORTS)
        parent->lengths[length / 64] |= 1ULL << length % 64;
    return &entry->node;
}

struct rule_node *tree_add_root(struct tree *tree, enum rule_step root) {
    return add_node(tree, NULL, root, "", 0);
}

static struct rule_node *add_text(struct tree *tree, struct rule_node *node, const char *text, size_t length,
                                  bool is_prefix) {
    for (; length >= RULE_STEP_BYTES; text += RULE_STEP_BYTES, length -= RULE_STEP_BYTES)
        node = add_node(tree, node, RULE_TEXT_PART, text, RULE_STEP_BYTES);
    return add_node(tree, node, is_prefix ? RULE_TEXT_PREFIX : RULE_TEXT_END, text, length);
}

static const char *next_component(const char *component);

static const char *past_volume_stamp(const char *component) {
    return strcspn(component, "/") >= VOLUME_STAMP_BYTES && is_volume_stamp(component) ? next_component(component)
                                                                                       : component;
}

/* The first component of the path, or NULL if it is the root and has none. */
static const char *first_component(const struct path *path) {
    return path->is_prefix || path->text[1] ? past_volume_stamp(path->text + 1) : NULL;
}

static const char *next_component(const char *component) {
    const char *slash = strchr(component, '/');

    return slash ? past_volume_stamp(slash + 1) : NULL;
}

void tree_add_path(struct tree *tree, const struct path *path, __u32 grant) {
    struct rule_node *node = tree_add_root(tree, RULE_ROOT_PATHS);
    const char *self = path_within(path->text, "/proc/self") ? path->text + strlen("/proc/") : NULL;

    for (const char *name = first_component(path); name; name = next_component(name)) {
        size_t length = strcspn(name, "/");

        if (grant & (GRANT_NEVER | GRANT_TRIPWIRE))
            node->grant |= GRANT_SHELTERS;
        if (name == self)
            node->grant |= GRANT_PROC_SELF;
        node = add_text(tree, node, name, length, path->is_prefix && name[length] == '\0');
    }
    node->grant |= grant;
}

struct rule_node *tree_add_network(struct tree *tree, const struct network *network) {
    struct rule_node *root = tree_add_root(tree, network->address_bits == 32 ? RULE_ROOT_IPV4 : RULE_ROOT_IPV6);

    return add_node(tree, root, RULE_NETWORK, network->address, network->bits);
}

struct rule_node *tree_add_abstract(struct tree *tree, const char *name, bool is_prefix) {
    return add_text(tree, tree_add_root(tree, RULE_ROOT_ABSTRACT), name, strlen(name), is_prefix);
}

struct rule_node *tree_add_name(struct tree *tree, const char *name, bool is_wildcard, __u32 id) {
    struct rule_node *node = tree_add_root(tree, RULE_ROOT_NAMES);

    for (const char *end = name + strlen(name); end;) {
        const char *dot = memrchr(name, '.', end - name), *label = dot ? dot + 1 : name;

        node = add_text(tree, node, label, end - label, false);
        end = dot;
    }
    if (is_wildcard) {
        node->grant |= GRANT_WILDCARD;
        node = add_node(tree, node, RULE_ANY_BELOW, "", 0);
    }
    if (id)
        node->id = id;
    return node;
}

void tree_add_ports(struct tree *tree, struct rule_node *parent, const struct ports *ports, __u32 grant) {
    for (unsigned port = ports->first; port <= ports->last;) {
        uint8_t bytes[] = {port >> 8, port};
        unsigned spare_bits = __builtin_ctz(port | 1U << 16);

        while (port + (1U << spare_bits) - 1 > ports->last)
            spare_bits--;
        if (ports->protocol != PROTOCOL_UDP)
            add_node(tree, parent, RULE_TCP_PORTS, bytes, 16 - spare_bits)->grant |= grant;
        if (ports->protocol != PROTOCOL_TCP)
            add_node(tree, parent, RULE_UDP_PORTS, bytes, 16 - spare_bits)->grant |= grant;
        port += 1U << spare_bits;
    }
}

void tree_copy_ports(struct tree *tree, struct rule_node *parent, struct tree_span ports) {
    for (size_t i = ports.first; i < ports.end; i++) {
        const struct rule_entry *block = tree->items[i].entry;

        add_node(tree, parent, block->key.step, block->key.bytes, block->key.length)->grant |= block->node.grant;
    }
}

void tree_add_self(struct tree *tree, struct rule_node *rule) {
    *add_node(tree, rule, RULE_SELF, "", 0) = *rule;
}

int tree_check_size(const struct tree *tree, struct position at, struct problem *problem) {
    if (tree->count <= MAX_RULE_NODES)
        return 0;
    return problem_at(problem, at, "the policy is too large: by this rule it needs over %d entries in the kernel",
                      MAX_RULE_NODES);
}

static bool has_prefix_of(const struct tree *tree, const struct rule_node *node, const char *name, size_t length) {
    for (size_t size = 0; size <= MIN(length, RULE_STEP_BYTES - 1); size++)
        if ((node->lengths[0] >> size & 1) && find_node(tree, node, RULE_TEXT_PREFIX, name, size))
            return true;
    return false;
}

bool tree_covers(const struct tree *tree, const struct path *path) {
    const struct rule_node *node = find_node(tree, NULL, RULE_ROOT_PATHS, "", 0);
    const char *name = first_component(path);

    while (node && !(node->grant & ~GRANT_LOCAL)) {
        if (!name)
            return false;

        size_t length = MIN(strcspn(name, "/"), RULE_STEP_BYTES);
        if (has_prefix_of(tree, node, name, length))
            return true;
        node = find_node(tree, node, length == RULE_STEP_BYTES ? RULE_TEXT_PART : RULE_TEXT_END, name, length);
        name = length == RULE_STEP_BYTES ? name + length : next_component(name);
    }
    return node;
}

struct rule_entry *tree_export(const struct tree *tree) {
    struct rule_entry *entries = must(calloc(MAX(tree->count, 1), sizeof(*entries)));

    for (size_t i = 0; i < tree->count; i++)
        entries[i] = *tree->items[i].entry;
    return entries;
}
