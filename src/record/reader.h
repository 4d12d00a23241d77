#pragma once

/* Reads a whole record in order, the kept lines and then each segment, also while it is being written. */

#include "record/filter.h"

struct reader;

/*
 * Leaves out lines that the filter plainly does not keep; the rest are still to be judged by it. Shows its progress,
 * so call progress_clear before writing about a line. Errors are for lines_strerror.
 */
int reader_open(const char *directory, struct filter filter, struct reader **ret);
void reader_close(struct reader *reader);
DEFINE_CLEANUP(struct reader *, reader_close)

/* 1 for a line; 0 at the end, for now. After an error, the next call goes on behind the damage. */
int reader_next(struct reader *reader, struct line *ret);

/* Of the last line given. After an error, `number` is that of the line at fault, or 0 for the file as a whole. */
const struct line_position *reader_position(const struct reader *reader);

/* Borrowed. */
int reader_directory(const struct reader *reader);

/* Whether no segment before that line's was there when it was opened. Pruning can make it so in mid-read. */
bool reader_in_oldest(const struct reader *reader);

/* `DIRECTORY/FILE:LINE`, for a message. The caller frees it. */
char *position_text(const char *directory, const struct line_position *position);
