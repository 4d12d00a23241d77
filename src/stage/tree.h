#pragma once

/* A directory tree in memory: the work directory as it was when a stage began, or the overlay's upper layer. */

#include "base/cleanup.h"
#include "stage/beneath.h"

#define MAX_TREE_ENTRIES 2000000

struct node {
    struct node *parent, **children; /* in the order of their names */
    size_t child_count;
    struct facts facts;

    /* In the upper layer */
    bool is_whiteout, is_opaque;
    char *redirect;

    /* While two trees are compared */
    struct node *source; /* of an upper directory: the earlier one whose entries show through it */
    bool is_renamed;     /* of an earlier directory: some redirect names it */

    char name[];
};

/* Logs why it failed, calling the root `label`. */
int tree_scan(int root, const char *label, struct node **ret);

/* Children must be added in order. With no parent, this makes a root. */
struct node *tree_add(struct node *parent, const char *name, const struct facts *facts);

/* Both give NULL if there is none, or for NULL. */
struct node *tree_child(const struct node *parent, const char *name);
struct node *tree_find(struct node *root, const char *path);

/* Returns a path for the caller to free. */
char *tree_path(const struct node *node);

void tree_free(struct node *root);
DEFINE_CLEANUP(struct node *, tree_free)
