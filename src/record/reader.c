#include "record/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/prefilter.h"
#include "record/progress.h"
#include "record/summary.h"

struct reader {
    int directory_fd;
    struct filter filter;
    const char *name; /* see prefilter_name */
    char earliest[TIME_TEXT_SIZE];
    struct segments segments;
    size_t next;         /* the first of `segments` that has not been opened */
    struct lines *lines; /* NULL between segments */
    struct line_position position;
    bool in_oldest;
    uint64_t oldest; /* the first segment at the start */
};

int reader_open(const char *directory, struct filter filter, struct reader **ret) {
    cleanup(reader_closep) struct reader *reader = allocate(struct reader);

    reader->filter = filter;
    reader->name = filter.agent ? prefilter_name(filter.agent) : NULL;
    time_format(filter.since, reader->earliest);
    progress_start();
    reader->directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int r = reader->directory_fd < 0 ? -errno : segments_list(reader->directory_fd, &reader->segments);
    if (r < 0)
        return r;
    reader->oldest = reader->segments.count ? reader->segments.firsts[0] : 0;
    r = reader->oldest > 1 ? lines_open(reader->directory_fd, KEPT_SEGMENT, &reader->lines) : 0;
    if (r < 0 && r != -ENOENT && r != -EBADFD)
        return r;
    *ret = take_ptr(reader);
    return 0;
}

void reader_close(struct reader *reader) {
    progress_clear();
    lines_closep(&reader->lines);
    segments_release(&reader->segments);
    closep(&reader->directory_fd);
    free(reader);
}

static bool knows_later_segment(const struct reader *reader) {
    return reader->next < reader->segments.count;
}

static bool finds_later_segment(struct reader *reader) {
    if (segments_list(reader->directory_fd, &reader->segments) < 0)
        return false;
    reader->next = 0;
    while (knows_later_segment(reader) && reader->segments.firsts[reader->next] <= reader->position.first)
        reader->next++;
    return knows_later_segment(reader);
}

static int open_next_segment(struct reader *reader) {
    progress_show(reader->next, reader->segments.count);
    reader->in_oldest = reader->next == 0;
    uint64_t first = reader->segments.firsts[reader->next++];

    reader->position = (struct line_position){.first = first, .file = segment_name(first, false)};
    if (summary_rules_out(reader->directory_fd, first, &reader->filter))
        return 0;
    int r = lines_open(reader->directory_fd, first, &reader->lines);
    bool was_pruned = r == -ENOENT && finds_later_segment(reader) && reader->next == 0;
    return was_pruned ? 0 : r;
}

static bool is_ruled_out(const struct reader *reader, struct line line) {
    const char *time = prefilter_time(line);

    return time && ((reader->filter.since && memcmp(time, reader->earliest, TIME_TEXT_SIZE - 1) < 0) ||
                    (reader->name && !prefilter_after(line, reader->name)) ||
                    (reader->filter.tags && !prefilter_after(line, "\"tags\":{")) ||
                    (reader->filter.denied && !prefilter_after(line, "\"deny\"")));
}

/* In mid-pruning, a line is both kept and still in its segment. */
static bool comes_again(const struct reader *reader, struct line line) {
    return lines_position(reader->lines)->first == KEPT_SEGMENT && prefilter_seq(line) >= reader->oldest;
}

static int read_line(struct reader *reader, struct line *ret) {
    int r;

    do
        r = lines_next(reader->lines, ret);
    while (r > 0 && (is_ruled_out(reader, *ret) || comes_again(reader, *ret)));
    reader->position = *lines_position(reader->lines);
    if (r > 0 || r == -EMSGSIZE || (r == 0 && !knows_later_segment(reader)))
        return r;
    lines_close(take_ptr(reader->lines));
    if (r == 0 && reader->position.unfinished == 0)
        return 0;
    reader->position.number++;
    return r < 0 ? r : -ENODATA;
}

int reader_next(struct reader *reader, struct line *ret) {
    /* A segment is left only if it ends after a later one was seen, so that no line added meanwhile is missed. */
    for (;;) {
        int r = reader->lines ? read_line(reader, ret) : 0;

        if (r == 0 && !reader->lines && knows_later_segment(reader))
            r = open_next_segment(reader);
        else if (r == 0 && !finds_later_segment(reader))
            break;
        if (r > 0)
            return r;
        if (r < 0) {
            progress_clear();
            return r;
        }
    }
    progress_clear();
    return 0;
}

int reader_directory(const struct reader *reader) {
    return reader->directory_fd;
}

bool reader_in_oldest(const struct reader *reader) {
    return reader->in_oldest;
}

const struct line_position *reader_position(const struct reader *reader) {
    return &reader->position;
}

char *position_text(const char *directory, const struct line_position *position) {
    const char *slash = *directory && directory[strlen(directory) - 1] == '/' ? "" : "/";

    if (position->number == 0)
        return format("%s%s%s", directory, slash, position->file.text);
    return format("%s%s%s:%" PRIu64, directory, slash, position->file.text, position->number);
}
