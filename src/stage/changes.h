#pragma once

/* What an agent changed, and which of that someone else has changed meanwhile. */

#include "stage/tree.h"

enum change_kind {
    CHANGE_ADDED,
    CHANGE_MODIFIED,
    CHANGE_DELETED,
    CHANGE_RENAMED,
    CHANGE_SKIPPED, /* a device or a socket, which no commit makes */
    CHANGE_KIND_COUNT
};

struct change {
    enum change_kind kind;
    char *from; /* its path before any change, or NULL if it is new */
    char *to;   /* its path after all of them, which is that in the upper layer, or NULL if it goes */
    struct facts before, after;
    const char *conflict; /* what happened meanwhile, or NULL */
};

/* In the order of change_path, so a directory comes before what it will hold. */
struct changes {
    struct change *items;
    size_t count;
};

struct layers {
    const char *directory; /* the path of the real one */
    int real, upper;       /* directories */
    struct node *baseline; /* the real one, when the stage began */
    struct node *staged;   /* the upper one, with its marks */
};

/* Logs why it failed. */
int changes_find(const struct layers *layers, struct changes *ret);
void changes_release(struct changes *changes);

size_t changes_count_conflicts(const struct changes *changes);

const char *change_kind_name(enum change_kind kind);

static inline const char *change_path(const struct change *change) {
    return change->to ?: change->from;
}
