#pragma once

/* The files of a record's directory. A segment is known by the seq of its first line. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No line has this number. The file holds what outlasts pruning, and is never listed: see kept.h. */
#define KEPT_SEGMENT 0

struct segment_name {
    char text[sizeof("01234567890123456789.jsonl.gz")];
};

struct segment_name segment_name(uint64_t first, bool gzipped);

struct segments {
    uint64_t *firsts; /* ascending; once each, even where both forms exist */
    size_t count;
};

/* Replaces what `segments` holds. Files with other names are ignored. */
int segments_list(int directory_fd, struct segments *segments);
void segments_release(struct segments *segments);

/* Opens a file for writing, and creates it if need be, readable by the directory's group. Returns the descriptor. */
int segment_create(int directory_fd, const char *name, int flags);

/* Writes it all, or fails. */
int write_at(int fd, const char *bytes, size_t size, uint64_t offset);

int remove_if_there(int directory_fd, const char *name);
