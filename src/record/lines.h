#pragma once

/* Reads one segment line by line, gzipped or not, in bounded memory, also while it is being written. */

#include "base/cleanup.h"
#include "record/segments.h"

struct lines;

/* Valid until the next call. `size` includes the newline. */
struct line {
    const char *text;
    size_t size;
};

struct line_position {
    uint64_t first;
    struct segment_name file;
    bool gzipped;
    uint64_t number;     /* of the last whole line */
    uint64_t offset;     /* where that line ends */
    uint64_t unfinished; /* bytes after it with no newline, once lines_next has given 0 */
};

int lines_open(int directory_fd, uint64_t first, struct lines **ret);
void lines_close(struct lines *lines);
DEFINE_CLEANUP(struct lines *, lines_close)

/*
 * 1 for a line. 0 if there is no whole line, for now. -EMSGSIZE for a line past MAX_LINE_BYTES, which is skipped.
 * Any other error ends the segment; -EBADMSG is damaged gzip data.
 */
int lines_next(struct lines *lines, struct line *ret);

const struct line_position *lines_position(const struct lines *lines);

/* An error met while reading, for a person. */
const char *lines_strerror(int error);
