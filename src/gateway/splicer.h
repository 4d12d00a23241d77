#pragma once

/*
 * Puts secrets back in place of their placeholders, in text that arrives in pieces. The pieces of one text form a
 * strand, and other strands may come between them. Output waits from where a strand may have begun a placeholder. The
 * secret goes into the piece in which the placeholder ends, and the earlier pieces lose their parts of it.
 */

#include "gateway/vault.h"

#define MAX_HELD_BYTES (64 << 20) /* of all one agent's replies */
#define TOO_MUCH_HELD "this agent's replies need more than 64 MiB while their secrets are put back"
#define MAX_OPEN_STRANDS 128 /* that wait in the middle of a placeholder */

/* Which text a piece belongs to. */
struct strand_name {
    uint64_t hash; /* of the keys and labels that lead to it, which an upstream may make as long as it likes */
    long group;    /* the block, item or choice of the reply that it is part of */
    bool is_prose; /* nothing says when it ends, but that another strand of its group goes on */
};

/* It starts zeroed, but for the vault. */
struct splicer {
    const struct vault *vault;
    struct buffer out;
    size_t read; /* so much of `out` has left */
    struct strand *strands;
    size_t strand_count;
    const char *fault; /* a limit was passed, and the output is of no use */
};

void splicer_release(struct splicer *splicer);

/* Adds bytes that stay as they are. */
void splicer_copy(struct splicer *splicer, const char *start, const char *end);

/* Adds a whole text, as JSON spells it between quotes. */
void splicer_add_text(struct splicer *splicer, const char *start, const char *end);

/* The same for a piece of one. */
void splicer_add_piece(struct splicer *splicer, const struct strand_name *name, const char *start, const char *end);

/* No more pieces will come for the strands of that group, or of any. */
void splicer_end_group(struct splicer *splicer, long group);
void splicer_end_all(struct splicer *splicer);

/* Returns how many bytes it has put in `out`. */
size_t splicer_read(struct splicer *splicer, char *out, size_t room);
