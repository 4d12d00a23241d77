#pragma once

/* Gives each distinct list of words a number, counting from 0 in the order in which they come. */

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#include "schema/set.h"

struct words {
    __u32 *all;
    size_t count;
};

void words_add(struct words *words, __u32 word);
void words_release(struct words *words);

/* Sorts them, and removes repeats. */
void words_make_set(struct words *words);
bool words_has(struct words set, __u32 word);

/* All zero is empty. */
struct numbering {
    struct set index;
    struct numbered_item *items;
    size_t count;
};

/* Keeps a copy of a list that is new. */
__u32 numbering_add(struct numbering *numbering, struct words words);

/* The words stay the numbering's own. */
struct words numbering_get(const struct numbering *numbering, __u32 number);
void numbering_release(struct numbering *numbering);
