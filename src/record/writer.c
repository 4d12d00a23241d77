#include "record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/space.h"
#include "record/archiver.h"
#include "record/entry.h"
#include "record/tail.h"

#define DIRECTORY_MODE 0750
#define MAX_UNSYNCED_BYTES (2 << 20)
#define NEXT_FILE ".next"
#define TOP_UPS_PER_RESERVE 64

struct record {
    char *path;
    enum record_damage damage; /* the worst that record_mend has yet to tell of */
    int directory_fd, fd;
    uint64_t first, size, segment_bytes;
    bool needs_sync, sync_failed, segment_ends;
    uint64_t reserve, reserved_to; /* its size, and the offset in the open segment at which it ends */
    bool cannot_top_up, cannot_rotate;
    bool has_next; /* the next segment may exist, though the open one has not been left yet */
    uint64_t room_left;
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

/* Only if there is something to cut, because any truncation gives the reserve back to the disk. */
static int cut_back(struct record *record, int fd, uint64_t size) {
    struct stat status;

    if (fstat(fd, &status) < 0)
        return -errno;
    if ((uint64_t)status.st_size == size)
        return 0;
    record->reserved_to = 0;
    return ftruncate(fd, size) < 0 ? -errno : 0;
}

static int top_up(struct record *record) {
    uint64_t end = record->size + record->reserve + record->reserve / TOP_UPS_PER_RESERVE;
    bool is_due = record->reserve && record->size + record->reserve > record->reserved_to && !record->cannot_top_up;
    int r = is_due ? space_hold(record->fd, end) : 0;

    if (is_due && r >= 0)
        record->reserved_to = end;
    if (r == -EOPNOTSUPP)
        record->reserve = 0;
    record->cannot_top_up |= is_out_of_space(r);
    if (record_room(record).is_on_reserve)
        record->room_left = space_held(record->fd) + space_of(record->fd).free;
    return r;
}

int record_reserve(struct record *record, uint64_t bytes) {
    record->reserve = bytes;
    record->cannot_top_up = false;
    /* Someone else may have truncated the file. */
    if (space_held(record->fd) < bytes)
        record->reserved_to = 0;
    return top_up(record);
}

uint64_t record_reserve_left(const struct record *record) {
    return MIN(space_held(record->fd), record->reserve);
}

struct record_room record_room(const struct record *record) {
    return (struct record_room){record->cannot_top_up || record->cannot_rotate, record->room_left};
}

uint64_t record_rotation_needs(const struct record *record) {
    return record->cannot_rotate ? record->reserve : 0;
}

/*
 * Creates the segment with as much reserve as the open one has left, before that gives its own back. Space that was
 * free for an instant would go to whoever is filling the disk.
 */
static int create_with_reserve(struct record *record, uint64_t first) {
    uint64_t left = record_reserve_left(record);
    int directory_fd = record->directory_fd;

    if (space_of(directory_fd).free_for_root < left)
        return -ENOSPC;
    cleanup(closep) int fd = segment_create(directory_fd, NEXT_FILE, O_TRUNC);
    int r = fd < 0 ? fd : space_hold(fd, left);
    if (r >= 0 && renameat(directory_fd, NEXT_FILE, directory_fd, segment_name(first, false).text) < 0)
        r = -errno;
    if (r < 0)
        remove_if_there(directory_fd, NEXT_FILE);
    return r;
}

/* Goes on in the segment that begins at `first`, after the `size` bytes that it holds. */
static int use_segment(struct record *record, uint64_t first, uint64_t size) {
    cleanup(closep) int fd = segment_create(record->directory_fd, segment_name(first, false).text, 0);

    if (fd < 0)
        return fd;
    int r = cut_back(record, fd, size);
    if (r < 0)
        return r;
    if (fsync(record->directory_fd) < 0)
        return -errno;
    closep(&record->fd);
    record->fd = take_fd(fd);
    record->first = first;
    record->size = size;
    record->reserved_to = 0;
    record->segment_ends = record->cannot_rotate = record->has_next = false;
    archiver_wake(record->archiver, first);
    return 0;
}

int record_open(const char *directory, struct record **ret) {
    cleanup(record_closep) struct record *record = allocate(struct record);
    struct tail tail;

    *record = (struct record){.directory_fd = open_directory(directory), .fd = -1, .segment_bytes = SEGMENT_BYTES};
    record->path = text_copy(directory);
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
    free(record->path);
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
    fields_number(buffer, entry_key_name(KEY(format_version)), RECORD_VERSION);
    buffer->text[start] = '{'; /* in place of the first pair's comma */
    fields_number(buffer, entry_key_name(KEY(seq)), record->chain.seq + 1);
    fields_text(buffer, entry_key_name(KEY(time)), time);
    fields_text(buffer, entry_key_name(KEY(prev)), record->chain.hash);
    fields_text(buffer, entry_key_name(KEY(type)), type);
    if (buffer->size - start + fields->size + strlen(line_end) <= MAX_LINE_BYTES)
        fields_append(buffer, fields->text, fields->size);
    else
        fields_number(buffer, "oversize", fields->size);
    fields_append(buffer, line_end, strlen(line_end));
    chain_extend(&record->chain, buffer->text + start, buffer->size - start);
}

/* Its name is free, so the segment is copied there from the file that is still open. */
static int restore_segment(struct record *record) {
    cleanup(freep) char *again = format("/proc/self/fd/%d", record->fd);
    cleanup(closep) int from = open(again, O_RDONLY | O_CLOEXEC);
    cleanup(closep) int to = from < 0 ? -errno : segment_create(record->directory_fd, NEXT_FILE, O_TRUNC);
    int r = to < 0 ? to : file_copy(from, to);

    if (r >= 0 && (fdatasync(to) < 0 || renameat(record->directory_fd, NEXT_FILE, record->directory_fd,
                                                 segment_name(record->first, false).text) < 0))
        r = -errno;
    if (r < 0)
        remove_if_there(record->directory_fd, NEXT_FILE);
    return r < 0 ? r : use_segment(record, record->first, record->size);
}

/* Lines that were written to a file that someone has taken away would reach nobody. Past a cut they would follow NULs.
 */
static int mend_segment(struct record *record) {
    struct segment_name name = segment_name(record->first, false);
    struct stat opened, named = {0};

    if (record->has_next || record->sync_failed || fstat(record->fd, &opened) < 0)
        return 0;
    bool is_cut = (uint64_t)opened.st_size < record->size;
    if (!is_cut && !file_has_moved(record->fd, record->directory_fd, name.text))
        return 0;
    fstatat(record->directory_fd, name.text, &named, 0);
    /* Another file in its place is left for `log verify` to judge. logrotate leaves an empty one. */
    bool can_restore = !is_cut && (named.st_size == 0 || record->size == 0);
    if (can_restore && restore_segment(record) == 0) {
        record->damage = MAX(record->damage, RECORD_RESTORED);
        return 0;
    }
    record->damage = RECORD_BROKEN;
    fdatasync(record->fd);
    fields_reset(&record->unsynced);
    return use_segment(record, record->written.seq + 1, 0);
}

int record_mend(struct record *record) {
    if (file_has_moved(record->directory_fd, AT_FDCWD, record->path)) {
        cleanup(closep) int fd = open_directory(record->path);

        /* Under the same number, since the threads have borrowed it. */
        if (fd < 0 || dup3(fd, record->directory_fd, O_CLOEXEC) < 0)
            return fd < 0 ? fd : -errno;
        record->damage = record->first > 1 ? RECORD_BROKEN : RECORD_RESTORED;
    }
    return mend_segment(record) ?: (int)take_value(record->damage, RECORD_INTACT);
}

static int rotate_if_due(struct record *record) {
    struct stat status;

    if (fstat(record->fd, &status) < 0)
        return -errno;
    if (record->buffer.size > 0 && record->size >= record->segment_bytes)
        record->segment_ends = true;
    if (!record->segment_ends)
        return 0;
    /* A failed write may have left part of a batch. */
    int r = (uint64_t)status.st_size > record->size ? cut_back(record, record->fd, record->size) : 0;
    /* Synced first, or a power cut could keep the new segment and lose the end of the old. */
    if (r >= 0)
        r = record_sync(record);
    if (r < 0)
        return r;
    /* On a full disk the open segment grows on, into its reserve. */
    if (record->reserve && !record->has_next) {
        r = create_with_reserve(record, record->written.seq + 1);
        record->cannot_rotate = is_out_of_space(r);
        if (r < 0)
            return record->cannot_rotate ? 0 : r;
        record->has_next = true;
        /* This gives the open segment's reserve back now, since gzipping it may need that room. */
        if (ftruncate(record->fd, MIN((uint64_t)status.st_size, record->size)) < 0)
            return -errno;
    }
    record->has_next = true;
    return use_segment(record, record->written.seq + 1, 0);
}

int record_flush(struct record *record) {
    struct fields *buffer = &record->buffer;

    int r = record->sync_failed || record->unsynced.size > MAX_UNSYNCED_BYTES ? record_sync(record) : 0;
    if (r < 0 || (buffer->size == 0 && !record->segment_ends))
        return r;
    r = mend_segment(record) ?: rotate_if_due(record);
    if (r < 0 || buffer->size == 0)
        return r;
    r = write_at(record->fd, buffer->text, buffer->size, record->size);
    /* Should the cut fail too, the next flush lays the same bytes over those that are there. */
    if (r < 0)
        return cut_back(record, record->fd, record->size) ?: r;
    record->size += buffer->size;
    record->written = record->chain;
    record->needs_sync = true;
    fields_append(&record->unsynced, buffer->text, buffer->size);
    fields_reset(buffer);
    top_up(record);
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

    record->reserved_to = 0;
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
