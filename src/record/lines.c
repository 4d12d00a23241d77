#include "record/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/memory.h"
#include "record/chain.h"

#define READ_SIZE ((size_t)128 << 10)

struct lines {
    int fd;
    gzFile gzip; /* owns `fd`, if set */
    struct line_position position;
    size_t start, end; /* what has been read and not yet given out */
    char buffer[MAX_LINE_BYTES + READ_SIZE];
};

int lines_open(int directory_fd, uint64_t first, struct lines **ret) {
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK; /* a pipe with a segment's name must not hang the reader */
    struct stat status;

    /* In this order, because the plain file goes only once the gzipped one is whole. */
    cleanup(closep) int fd = openat(directory_fd, segment_name(first, false).text, flags);
    bool gzipped = fd < 0 && errno == ENOENT;
    if (gzipped)
        fd = openat(directory_fd, segment_name(first, true).text, flags);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EBADFD;

    /* Not zeroed: that would make all of the buffer resident, and lines use little of it. */
    struct lines *lines = must(malloc(sizeof(*lines)));
    lines->start = lines->end = 0;
    lines->fd = take_fd(fd);
    lines->gzip = gzipped ? must(gzdopen(lines->fd, "r")) : NULL;
    lines->position = (struct line_position){.first = first, .file = segment_name(first, gzipped), .gzipped = gzipped};
    *ret = lines;
    return 0;
}

void lines_close(struct lines *lines) {
    if (lines->gzip)
        gzclose(lines->gzip);
    else
        close(lines->fd);
    free(lines);
}

static ssize_t read_gzip(gzFile gzip, char *into) {
    int size = gzread(gzip, into, READ_SIZE);
    int error;

    gzerror(gzip, &error);
    if (size > 0 || error == Z_OK)
        return size;
    return error == Z_ERRNO ? -errno : -EBADMSG;
}

static ssize_t read_more(struct lines *lines, uint64_t offset) {
    char *into = lines->buffer + lines->end;

    if (lines->gzip)
        return read_gzip(lines->gzip, into);
    ssize_t size = pread(lines->fd, into, READ_SIZE, offset);
    return size < 0 ? -errno : size;
}

int lines_next(struct lines *lines, struct line *ret) {
    struct line_position *position = &lines->position;
    const char *newline = memchr(lines->buffer + lines->start, '\n', lines->end - lines->start);
    uint64_t dropped = 0;

    if (!newline) {
        /* A plain file's partial line is read afresh: the writer may have cut it and written another. */
        lines->end = lines->gzip ? lines->end - lines->start : 0;
        memmove(lines->buffer, lines->buffer + lines->start, lines->end);
        lines->start = 0;
    }
    while (!newline) {
        if (lines->end >= MAX_LINE_BYTES)
            dropped += take_value(lines->end, 0);
        ssize_t size = read_more(lines, position->offset + dropped + lines->end);
        if (size <= 0) {
            position->unfinished = dropped + lines->end;
            return size;
        }
        newline = memchr(lines->buffer + lines->end, '\n', size);
        lines->end += size;
    }

    struct line line = {.text = lines->buffer + lines->start, .size = newline + 1 - (lines->buffer + lines->start)};
    lines->start += line.size;
    position->number++;
    position->offset += dropped + line.size;
    if (dropped + line.size > MAX_LINE_BYTES)
        return -EMSGSIZE;
    *ret = line;
    return 1;
}

const struct line_position *lines_position(const struct lines *lines) {
    return &lines->position;
}

const char *lines_strerror(int error) {
    switch (-error) {
    case EMSGSIZE:
        return "the line is longer than 4 MiB";
    case EBADMSG:
        return "the gzip data is damaged or cut short";
    case ENODATA:
        return "the line is cut short";
    case EBADFD:
        return "not a regular file";
    case EACCES:
        return "permission denied: only root and the directory's group may read the record; try sudo";
    default:
        return strerror(-error);
    }
}
