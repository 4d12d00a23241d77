#pragma once

/* Goes through the texts in a part of a request, reading and keeping the encoding that the part has. */

#include <stdbool.h>

#include "base/buffer.h"

enum text_encoding {
    TEXT_PLAIN,
    TEXT_FORM, /* a query too */
    TEXT_JSON, /* which is valid, and stays so */
};

/* Is given one decoded text, and its JSON key, which may be empty. Tells whether it changed the text. */
typedef bool text_editor(void *context, const struct buffer *name, struct buffer *text);

/* Only what the editor changes is written anew. It is not shown what verbatim.h exempts. */
void texts_edit(struct buffer *part, enum text_encoding encoding, text_editor *edit, void *context);

/* A copy of a text, made only once some part of it is replaced. */
struct rewrite {
    struct buffer *text, copy;
    size_t done;
};

/* Parts are replaced in order. Returns the buffer to which the replacement is then added. */
struct buffer *rewrite_replace(struct rewrite *rewrite, const char *start, const char *end);

/* Puts the copy in the text's place. False if nothing was replaced. */
bool rewrite_finish(struct rewrite *rewrite);
