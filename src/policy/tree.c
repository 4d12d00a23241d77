#include "policy/tree.h"

#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

void tree_release(struct tree *tree) {
    tdestroy(tree->index, free);
    free(tree->items);
    patterns_release(&tree->patterns);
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

struct rule_node *tree_add_node(struct tree *tree, struct rule_node *parent, enum rule_step step, const void *bytes,
                                unsigned length) {
    struct rule_key key = make_key(parent, step, bytes, length);
    struct rule_entry **found = tfind(&key, &tree->index, compare_keys);

    if (found)
        return &(*found)->node;

    struct rule_entry *entry = allocate(struct rule_entry);
    entry->key = key;
    array_append(tree->items, tree->count)->entry = entry;
    entry->node.id = tree->count;
    must(tsearch(entry, &tree->index, compare_keys));
    if (step >= RULE_TEXT_PREFIX && step <= RULE_UDP_PORTS)
        parent->lengths[length / 64] |= 1ULL << length % 64;
    return &entry->node;
}

struct rule_node *tree_add_root(struct tree *tree, enum rule_step root) {
    return tree_add_node(tree, NULL, root, "", 0);
}

struct rule_node *tree_add_text(struct tree *tree, struct rule_node *node, const char *text, size_t length,
                                bool is_prefix) {
    for (; length >= RULE_STEP_BYTES; text += RULE_STEP_BYTES, length -= RULE_STEP_BYTES)
        node = tree_add_node(tree, node, RULE_TEXT_PART, text, RULE_STEP_BYTES);
    return tree_add_node(tree, node, is_prefix ? RULE_TEXT_PREFIX : RULE_TEXT_END, text, length);
}

struct rule_node *tree_add_network(struct tree *tree, const struct network *network) {
    struct rule_node *root = tree_add_root(tree, network->address_bits == 32 ? RULE_ROOT_IPV4 : RULE_ROOT_IPV6);

    return tree_add_node(tree, root, RULE_NETWORK, network->address, network->bits);
}

struct rule_node *tree_add_abstract(struct tree *tree, const char *name, bool is_prefix) {
    return tree_add_text(tree, tree_add_root(tree, RULE_ROOT_ABSTRACT), name, strlen(name), is_prefix);
}

struct rule_node *tree_add_name(struct tree *tree, const char *name, bool is_wildcard, __u32 id) {
    struct rule_node *node = tree_add_root(tree, RULE_ROOT_NAMES);

    for (const char *end = name + strlen(name); end;) {
        const char *dot = memrchr(name, '.', end - name), *label = dot ? dot + 1 : name;

        node = tree_add_text(tree, node, label, end - label, false);
        end = dot;
    }
    if (is_wildcard) {
        node->grant |= GRANT_WILDCARD;
        node = tree_add_node(tree, node, RULE_ANY_BELOW, "", 0);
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
            tree_add_node(tree, parent, RULE_TCP_PORTS, bytes, 16 - spare_bits)->grant |= grant;
        if (ports->protocol != PROTOCOL_TCP)
            tree_add_node(tree, parent, RULE_UDP_PORTS, bytes, 16 - spare_bits)->grant |= grant;
        port += 1U << spare_bits;
    }
}

void tree_copy_ports(struct tree *tree, struct rule_node *parent, struct tree_span ports) {
    for (size_t i = ports.first; i < ports.end; i++) {
        const struct rule_entry *block = tree->items[i].entry;

        tree_add_node(tree, parent, block->key.step, block->key.bytes, block->key.length)->grant |= block->node.grant;
    }
}

void tree_add_self(struct tree *tree, struct rule_node *rule) {
    *tree_add_node(tree, rule, RULE_SELF, "", 0) = *rule;
}

int tree_check_size(const struct tree *tree, struct position at, struct problem *problem) {
    if (tree->count + tree->patterns.token_count <= MAX_RULE_NODES)
        return 0;
    return problem_at(problem, at, "the policy is too large: by this rule it needs over %d entries in the kernel",
                      MAX_RULE_NODES);
}

struct rule_entry *tree_export(const struct tree *tree) {
    struct rule_entry *entries = must(calloc(MAX(tree->count, 1), sizeof(*entries)));

    for (size_t i = 0; i < tree->count; i++)
        entries[i] = *tree->items[i].entry;
    return entries;
}

void ruleset_release(struct ruleset *ruleset) {
    free(ruleset->entries);
    *ruleset = (struct ruleset){0};
}
