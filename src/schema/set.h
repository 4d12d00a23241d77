#pragma once

/* Finds repeats among items that belong to someone else. */

struct set {
    int (*compare)(const void *a, const void *b);
    void *root;
};

/* Adds `item` and returns NULL, unless the set has an equal one: then it returns that. */
const void *set_add(struct set *set, const void *item);

/* Returns the equal item, or NULL. */
const void *set_find(const struct set *set, const void *item);
void set_release(struct set *set);
