#include "record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/compressor.h"
#include "record/segments.h"
#include "record/tail.h"

#define DIRECTORY_MODE 0750

struct record {
    int directory_fd, fd;
    uint64_t size, segment_bytes;
    bool unsynced;
    size_t repaired_bytes;
    struct chain written;
    struct chain chain; /* includes what is buffered */
    struct fields buffer;
    struct compressor *compressor;
};

static int open_directory(const char *path) {
    /* The chmod undoes the umask. A directory that exists keeps the mode its owner gave it. */
    if (mkdir(path, DIRECTORY_MODE) == 0 ? chmod(path, DIRECTORY_MODE) < 0 : errno != EEXIST)
        return -errno;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* Goes on in the segment that begins at `first`, after the `size` bytes that it holds. */
static int use_segment(struct record *record, uint64_t first, uint64_t size) {
    cleanup(closep) int fd = segment_create(record->directory_fd, segment_name(first, false).text, 0);

    if (fd < 0)
        return fd;
    if (ftruncate(fd, size) < 0 || fsync(record->directory_fd) < 0)
        return -errno;
    closep(&record->fd);
    record->fd = take_fd(fd);
    record->size = size;
    compressor_wake(record->compressor, first);
    return 0;
}

int record_open(const char *directory, struct record **ret) {
    cleanup(record_closep) struct record *record = allocate(struct record);
    struct tail tail;

    *record = (struct record){.directory_fd = open_directory(directory), .fd = -1, .segment_bytes = SEGMENT_BYTES};
    if (record->directory_fd < 0)
        return record->directory_fd;
    int r = tail_find(record->directory_fd, &tail);
    if (r >= 0)
        r = compressor_start(record->directory_fd, &record->compressor);
    if (r >= 0)
        r = use_segment(record, tail.first, tail.size);
    if (r < 0)
        return r;
    record->chain = record->written = tail.chain;
    record->repaired_bytes = tail.unfinished;
    record->unsynced = tail.size > 0; /* the last writer may have been killed before it synced */
    *ret = take_ptr(record);
    return 0;
}

void record_close(struct record *record) {
    record_flush(record);
    record_sync(record);
    if (record->compressor)
        compressor_stop(record->compressor);
    closep(&record->fd);
    closep(&record->directory_fd);
    fields_release(&record->buffer);
    free(record);
}

size_t record_repaired_bytes(const struct record *record) {
    return record->repaired_bytes;
}

uint64_t record_last_seq(const struct record *record) {
    return record->written.seq;
}

struct chain record_checkpoint(const struct record *record) {
    return record->written;
}

void record_set_segment_bytes(struct record *record, uint64_t bytes) {
    record->segment_bytes = bytes;
}

size_t record_buffered(const struct record *record) {
    return record->buffer.size;
}

void record_add(struct record *record, uint64_t wall_ns, const char *type, const struct fields *fields) {
    static const char line_end[] = "}\n";
    struct fields *buffer = &record->buffer;
    size_t start = buffer->size;
    char time[TIME_TEXT_SIZE];

    time_format(wall_ns, time);
    fields_number(buffer, "v", RECORD_VERSION);
    buffer->text[start] = '{'; /* in place of the first pair's comma */
    fields_number(buffer, "seq", record->chain.seq + 1);
    fields_text(buffer, "time", time);
    fields_text(buffer, "prev", record->chain.hash);
    fields_text(buffer, "type", type);
    if (buffer->size - start + fields->size + strlen(line_end) <= MAX_LINE_BYTES)
        fields_append(buffer, fields->text, fields->size);
    else
        fields_number(buffer, "oversize", fields->size);
    fields_append(buffer, line_end, strlen(line_end));
    chain_extend(&record->chain, buffer->text + start, buffer->size - start);
}

static int rotate_if_due(struct record *record) {
    struct stat status;

    if (fstat(record->fd, &status) < 0)
        return -errno;
    /* Lines written to a file that someone has deleted or replaced would reach nobody. */
    if (record->size < record->segment_bytes && status.st_nlink > 0)
        return 0;
    /* Synced first, or a power cut could keep the new segment and lose the end of the old. */
    int r = record_sync(record);
    return r < 0 ? r : use_segment(record, record->written.seq + 1, 0);
}

int record_flush(struct record *record) {
    struct fields *buffer = &record->buffer;

    if (buffer->size == 0)
        return 0;
    int r = rotate_if_due(record);
    if (r < 0)
        return r;
    for (size_t done = 0; done < buffer->size;) {
        ssize_t size = pwrite(record->fd, buffer->text + done, buffer->size - done, record->size + done);
        if (size < 0) {
            r = -errno;
            /* Should the cut fail too, the next flush lays the same bytes over those that are there. */
            return ftruncate(record->fd, record->size) < 0 ? -errno : r;
        }
        done += size;
    }
    record->size += buffer->size;
    record->written = record->chain;
    record->unsynced = true;
    fields_reset(buffer);
    return 0;
}

int record_sync(struct record *record) {
    if (record->unsynced && fdatasync(record->fd) < 0)
        return -errno;
    record->unsynced = false;
    return 0;
}
