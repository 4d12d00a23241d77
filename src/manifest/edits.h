#pragma once

/* Changes to a text, gathered against its outline and then made at once. Every other byte stays. */

#include "manifest/outline.h"

struct edits {
    const char *text;
    size_t size;
    struct edit {
        size_t start, end;
        char *replacement;
    } * items;
    size_t count;
};

void edits_release(struct edits *edits);

/* Puts an entry first in a list or map that has some. It is given in both styles: as JSON, and as lines of YAML that
 * each end in \n. These get the collection's indentation and the text's line ends. */
void edits_prepend(struct edits *edits, const struct node *collection, const char *json, const char *lines);

/* Takes out a list's item, or a map's key with its value. The collection must keep another entry. */
void edits_remove(struct edits *edits, const struct node *collection, const struct place *entry);

/* Returns the edited text, for the caller to free. */
char *edits_apply(struct edits *edits);
