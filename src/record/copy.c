#include "record/copy.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "record/lines.h"
#include "record/progress.h"

/* A running daemon's last write can be half done. */
static int cut_unfinished_line(int directory_fd, uint64_t first, int fd) {
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;

    int r = lines_open(directory_fd, first, &lines);
    while (r >= 0 && lines_next(lines, &line) > 0)
        continue;
    return r >= 0 && lines_position(lines)->unfinished && ftruncate(fd, lines_position(lines)->offset) < 0 ? -errno : r;
}

/* Byte for byte, so that damage shows in the copy as it does in the record. */
static int copy_segment(int from, int to, uint64_t first, bool gzipped, bool is_last) {
    struct segment_name name = segment_name(first, gzipped);
    cleanup(closep) int source = openat(from, name.text, O_RDONLY | O_CLOEXEC);

    if (source < 0)
        return -errno;
    cleanup(closep) int copy = segment_create(to, name.text, O_EXCL);
    if (copy < 0)
        return copy;
    return file_copy(source, copy) ?: is_last && !gzipped ? cut_unfinished_line(to, first, copy) : 0;
}

/*
 * Copies the kept lines, and lists the segments that go with them: those must begin no later than the kept lines end,
 * and hold the `prune` line with their hash. So it tries again if segments were pruned meanwhile.
 */
static int copy_kept(int from, int to, struct segments *segments) {
    uint64_t oldest = 0;
    int r;

    while ((r = segments_list(from, segments)) >= 0 && segments->count > 0 && segments->firsts[0] != oldest) {
        oldest = segments->firsts[0];
        r = remove_if_there(to, segment_name(KEPT_SEGMENT, false).text)
                ?: copy_segment(from, to, KEPT_SEGMENT, false, false);
        if (r < 0 && r != -ENOENT)
            break;
    }
    return r;
}

int record_copy(const char *record, int to) {
    cleanup(closep) int from = open(record, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(segments_release) struct segments segments = {0};

    int r = from < 0 ? -errno : copy_kept(from, to, &segments);
    progress_start();
    for (size_t i = 0; r >= 0 && i < segments.count; i++) {
        progress_show(i, segments.count);
        r = copy_segment(from, to, segments.firsts[i], false, i + 1 == segments.count);
        if (r == -ENOENT)
            r = copy_segment(from, to, segments.firsts[i], true, false);
    }
    progress_clear();
    return r;
}
