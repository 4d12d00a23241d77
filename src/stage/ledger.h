#pragma once

/*
 * A stage's two long lists, as lines of words. Facts are `MODE UID GID LINKS INODE SIZE MODIFIED CHANGED`, with the
 * mode in octal. In a name, `%`, spaces and bytes outside printable ASCII are `%XX`; a lone `%` is no name. The last
 * line is `end`. Reading returns -EBADMSG for anything else.
 */

#include "stage/changes.h"

/* `DEPTH FACTS NAME`, each directory before its entries. */
void ledger_write_tree(FILE *out, const struct node *root);
int ledger_read_tree(FILE *in, struct node **ret);

/* `KIND FACTS FROM FACTS TO` */
void ledger_write_changes(FILE *out, const struct changes *changes);
int ledger_read_changes(FILE *in, struct changes *ret);
