#pragma once

/* Builds the tree that agentmon/rules.h describes. */

#include "policy/automaton.h"
#include "policy/destination.h"

/* All zero is an empty tree. */
struct tree {
    void *index;
    struct tree_item *items; /* in the order in which they were added */
    size_t count;
    struct patterns patterns; /* that wait for tree_finish */
};

/* The entries that were added while `count` rose from `first` to `end`. */
struct tree_span {
    size_t first, end;
};

struct rule_entry {
    struct rule_key key;
    struct rule_node node;
};

struct tree_item {
    struct rule_entry *entry;
};

struct ruleset {
    struct rule_entry *entries;
    size_t count;
};

void tree_release(struct tree *tree);
void ruleset_release(struct ruleset *ruleset);

/* These give the node, new or not. It stays where it is for as long as the tree lives. */
struct rule_node *tree_add_node(struct tree *tree, struct rule_node *parent, enum rule_step step, const void *bytes,
                                unsigned length);
struct rule_node *tree_add_text(struct tree *tree, struct rule_node *node, const char *text, size_t length,
                                bool is_prefix);
struct rule_node *tree_add_root(struct tree *tree, enum rule_step root);
struct rule_node *tree_add_network(struct tree *tree, const struct network *network);
struct rule_node *tree_add_abstract(struct tree *tree, const char *name, bool is_prefix);

/* An `id` other than 0 becomes the node's. Children are keyed by it, so nothing may lie below that node yet. */
struct rule_node *tree_add_name(struct tree *tree, const char *name, bool is_wildcard, __u32 id);

void tree_add_ports(struct tree *tree, struct rule_node *parent, const struct ports *ports, __u32 grant);

/* Gives `parent` the ports of another node too. */
void tree_copy_ports(struct tree *tree, struct rule_node *parent, struct tree_span ports);

/* Adds RULE_SELF below a name rule that will change no more. */
void tree_add_self(struct tree *tree, struct rule_node *rule);

/* Call after each rule, which `at` locates: refuses a tree that the kernel could not hold. */
int tree_check_size(const struct tree *tree, struct position at, struct problem *problem);

/* A new array of all entries, in the order in which they were added. */
struct rule_entry *tree_export(const struct tree *tree);
