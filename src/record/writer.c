#include "record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/archiver.h"
#include "record/segments.h"
#include "record/tail.h"

#define DIRECTORY_MODE 0750
#define MAX_UNSYNCED_BYTES (2 << 20)

struct record {
    int directory_fd, fd;
    uint64_t first, size, segment_bytes;
    bool needs_sync, sync_failed, segment_ends;
    size_t repaired_bytes;
    struct chain synced, written;
    struct chain chain; /* includes what is buffered */
    struct fields buffer;
    struct fields unsynced; /* a copy of the segment's end */
    struct archiver *archiver;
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
    record->first = first;
    record->size = size;
    record->segment_ends = false;
    archiver_wake(record->archiver, first);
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
        r = archiver_start(record->directory_fd, &record->archiver);
    if (r >= 0)
        r = use_segment(record, tail.first, tail.size);
    if (r < 0)
        return r;
    record->chain = record->written = record->synced = tail.chain;
    record->repaired_bytes = tail.unfinished;
    record->needs_sync = tail.size > 0; /* the last writer may have been killed before it synced */
    *ret = take_ptr(record);
    return 0;
}

void record_close(struct record *record) {
    record_flush(record);
    record_sync(record);
    if (record->archiver)
        archiver_stop(record->archiver);
    closep(&record->fd);
    closep(&record->directory_fd);
    fields_release(&record->buffer);
    fields_release(&record->unsynced);
    free(record);
}

size_t record_repaired_bytes(const struct record *record) {
    return record->repaired_bytes;
}

uint64_t record_last_seq(const struct record *record) {
    return record->written.seq;
}

struct chain record_checkpoint(const struct record *record) {
    return record->synced;
}

void record_set_segment_bytes(struct record *record, uint64_t bytes) {
    record->segment_bytes = bytes;
}

void record_end_segment(struct record *record) {
    record->segment_ends = record->size > 0;
}

uint64_t record_open_segment(const struct record *record) {
    return record->first;
}

int record_directory(const struct record *record) {
    return record->directory_fd;
}

void record_prune(struct record *record, uint64_t through) {
    archiver_prune(record->archiver, through);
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
    if (record->buffer.size > 0 && (record->size >= record->segment_bytes || status.st_nlink == 0))
        record->segment_ends = true;
    if (!record->segment_ends)
        return 0;
    /* A failed write may have left part of a batch. */
    if ((uint64_t)status.st_size > record->size && ftruncate(record->fd, record->size) < 0)
        return -errno;
    /* Synced first, or a power cut could keep the new segment and lose the end of the old. */
    int r = record_sync(record);
    return r < 0 ? r : use_segment(record, record->written.seq + 1, 0);
}

int record_flush(struct record *record) {
    struct fields *buffer = &record->buffer;

    int r = record->sync_failed || record->unsynced.size > MAX_UNSYNCED_BYTES ? record_sync(record) : 0;
    if (r < 0 || (buffer->size == 0 && !record->segment_ends))
        return r;
    r = rotate_if_due(record);
    if (r < 0 || buffer->size == 0)
        return r;
    r = write_at(record->fd, buffer->text, buffer->size, record->size);
    /* Should the cut fail too, the next flush lays the same bytes over those that are there. */
    if (r < 0)
        return ftruncate(record->fd, record->size) < 0 ? -errno : r;
    record->size += buffer->size;
    record->written = record->chain;
    record->needs_sync = true;
    fields_append(&record->unsynced, buffer->text, buffer->size);
    fields_reset(buffer);
    return 0;
}

/* Forced read-only, ext4 can go on taking writes to an open file, and reports each sync as done without doing it. */
static int sync_data(int fd) {
    struct statvfs file_system;

    if (fdatasync(fd) < 0 || fstatvfs(fd, &file_system) < 0)
        return -errno;
    return file_system.f_flag & ST_RDONLY ? -EROFS : 0;
}

/*
 * Linux takes pages that it failed to write for clean, so a second sync alone would succeed and save nothing. Nor is it
 * enough to write over them: on ext4 under 6.12, what was synced in place then read back damaged.
 */
static int write_unsynced_again(struct record *record) {
    uint64_t start = record->size - record->unsynced.size;

    if (ftruncate(record->fd, start) < 0)
        return -errno;
    return write_at(record->fd, record->unsynced.text, record->unsynced.size, start);
}

int record_sync(struct record *record) {
    if (!record->needs_sync)
        return 0;
    int r = record->sync_failed ? write_unsynced_again(record) : 0;
    if (r >= 0)
        r = sync_data(record->fd);
    record->needs_sync = record->sync_failed = r < 0;
    if (r < 0)
        return r;
    record->synced = record->written;
    fields_reset(&record->unsynced);
    return 0;
}
