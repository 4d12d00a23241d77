#include "record/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

#include "base/log.h"
#include "record/entry.h"

/* Copies the last line that can be read. Returns 0, or the last error on the way. */
static int read_last_line(struct lines *lines, struct fields *last) {
    struct line line;
    int r, error = 0;

    while ((r = lines_next(lines, &line)) > 0 || r == -EMSGSIZE) {
        error = MIN(r, 0);
        if (r > 0) {
            fields_reset(last);
            fields_append(last, line.text, line.size);
        }
    }
    return r < 0 ? r : error;
}

static int read_segment(int directory_fd, uint64_t first, bool tells_of_damage, struct tail *ret) {
    cleanup(lines_closep) struct lines *lines = NULL;
    cleanup(fields_release) struct fields last = {0};
    struct line_position end = {.file = segment_name(first, false)};
    struct chain chain = CHAIN_EMPTY;

    int r = lines_open(directory_fd, first, &lines);
    if (r < 0 && r != -EBADFD && r != -EIO)
        return r;
    if (lines) {
        r = read_last_line(lines, &last);
        end = *lines_position(lines);
    }
    if (last.size > 0)
        chain_extend(&chain, last.text, last.size);
    scoped_entry entry = entry_parse((struct line){last.text, last.size});
    if (entry.format_version > RECORD_VERSION)
        return -EPROTONOSUPPORT;

    uint64_t claimed = entry.seq;
    chain.seq = first - 1 + end.number;
    bool whole = r == 0 && (end.number == 0 || claimed == chain.seq);
    if (whole && !end.gzipped) {
        *ret = (struct tail){.chain = chain, .first = first, .size = end.offset, .unfinished = end.unfinished};
        return 0;
    }
    /* No number that is still there may be used again, and the next segment's name must sort after this one. */
    chain.seq = MAX(MAX(chain.seq, first), claimed <= MAX_SEQ ? claimed : 0);
    if (!whole && tells_of_damage)
        log_line("record segment %s is damaged and stays as it is; see `agentmon log verify`", end.file.text);
    *ret = (struct tail){.chain = chain, .first = chain.seq + 1};
    return 0;
}

int tail_find(int directory_fd, struct tail *ret) {
    cleanup(segments_release) struct segments segments = {0};
    struct tail tail = {.chain = CHAIN_EMPTY, .first = 1};

    int r = segments_list(directory_fd, &segments);
    if (r >= 0 && segments.count > 0)
        r = read_segment(directory_fd, segments.firsts[segments.count - 1], true, &tail);
    if (r < 0)
        return r;

    /* A crash can leave a new segment without a whole line. The hash then comes from the one before. */
    if (segments.count > 1 && tail.first == segments.firsts[segments.count - 1] && tail.size == 0) {
        struct tail before;

        r = read_segment(directory_fd, segments.firsts[segments.count - 2], true, &before);
        if (r < 0)
            return r;
        tail.chain = before.chain;
        tail.chain.seq = tail.first - 1;
    }
    *ret = tail;
    return 0;
}

bool tail_is_newer(const char *directory) {
    cleanup(closep) int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(segments_release) struct segments segments = {0};
    struct tail tail;

    return fd >= 0 && segments_list(fd, &segments) >= 0 && segments.count > 0 &&
           read_segment(fd, segments.firsts[segments.count - 1], false, &tail) == -EPROTONOSUPPORT;
}
