#include "record/archiver.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "record/summary.h"

#define WORK_FILE ".compressing"
#define CHUNK (64 << 10)
#define RETRY_SECONDS 60

struct archiver {
    int directory_fd;
    pthread_t thread;
    sem_t woken;
    atomic_uint_least64_t open_first, prune_through;
    atomic_bool stopping;
    /* The thread's own. */
    uint64_t removed_through, archived_through;
    bool is_failing;
};

/* ISA-L, because zlib at its fastest costs more for each line than judging and recording it. */
struct gzip {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT], in[CHUNK], out[CHUNK];
};

static int gzip_copy(struct archiver *archiver, int from, int to) {
    cleanup(freep) struct gzip *gzip = allocate(struct gzip);
    struct isal_zstream *stream = &gzip->stream;

    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 1;
    stream->level_buf = gzip->tables;
    stream->level_buf_size = sizeof(gzip->tables);
    while (stream->internal_state.state != ZSTATE_END) {
        if (archiver->stopping)
            return -ECANCELED;
        if (stream->avail_in == 0 && !stream->end_of_stream) {
            ssize_t size = read(from, gzip->in, CHUNK);

            if (size < 0)
                return -errno;
            stream->next_in = gzip->in;
            stream->avail_in = size;
            stream->end_of_stream = size == 0;
        }
        stream->next_out = gzip->out;
        stream->avail_out = CHUNK;
        if (isal_deflate(stream) != COMP_OK)
            return -EIO;
        for (const uint8_t *at = gzip->out; at < stream->next_out;) {
            ssize_t written = write(to, at, stream->next_out - at);

            if (written < 0)
                return -errno;
            at += written;
        }
    }
    return 0;
}

static int compress_segment(struct archiver *archiver, uint64_t first) {
    int directory_fd = archiver->directory_fd;
    struct stat status;

    cleanup(closep) int plain =
        openat(directory_fd, segment_name(first, false).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (plain < 0 || fstat(plain, &status) < 0)
        return errno == ENOENT ? 0 : -errno;
    if (!S_ISREG(status.st_mode))
        return 0;
    cleanup(closep) int work = segment_create(directory_fd, WORK_FILE, O_TRUNC);
    int r = work < 0 ? work : gzip_copy(archiver, plain, work);
    if (r < 0)
        return r;

    if (futimens(work, (struct timespec[]){status.st_atim, status.st_mtim}) < 0 || fsync(work) < 0 ||
        renameat(directory_fd, WORK_FILE, directory_fd, segment_name(first, true).text) < 0 ||
        fsync(directory_fd) < 0 || unlinkat(directory_fd, segment_name(first, false).text, 0) < 0)
        return -errno;
    return 0;
}

/* Oldest first, and each for good before the next, so that not even a power cut leaves a hole in the chain. */
static int remove_pruned(struct archiver *archiver) {
    cleanup(segments_release) struct segments segments = {0};
    uint64_t through = archiver->prune_through;
    int directory_fd = archiver->directory_fd;

    if (through == archiver->removed_through)
        return 0;
    int r = segments_list(directory_fd, &segments);
    for (size_t i = 0; r >= 0 && i < segments.count && segments.firsts[i] <= through; i++) {
        if (archiver->stopping)
            return -ECANCELED;
        r = summary_remove(directory_fd, segments.firsts[i]);
        for (int gzipped = 0; r >= 0 && gzipped <= 1; gzipped++)
            r = remove_if_there(directory_fd, segment_name(segments.firsts[i], gzipped).text);
        if (r >= 0 && fsync(directory_fd) < 0)
            r = -errno;
    }
    if (r >= 0)
        archiver->removed_through = through;
    return r;
}

static int archive_segment(struct archiver *archiver, uint64_t first) {
    cleanup(lines_closep) struct lines *lines = NULL;

    /* Opened while it is plain, which spares the summary unpacking it. */
    lines_open(archiver->directory_fd, first, &lines);
    int r = compress_segment(archiver, first);
    if (r >= 0)
        return summary_ensure(archiver->directory_fd, first, lines);
    unlinkat(archiver->directory_fd, WORK_FILE, 0);
    return r;
}

/* One segment that fails holds up no other. Pruning goes between any two, since it may be what makes room. */
static int archive_closed(struct archiver *archiver) {
    cleanup(segments_release) struct segments segments = {0};
    uint64_t open_first = archiver->open_first;

    int error = segments_list(archiver->directory_fd, &segments);
    for (size_t i = 0; i < segments.count && segments.firsts[i] < open_first && error != -ENOSPC; i++) {
        if (archiver->stopping)
            return -ECANCELED;
        if (segments.firsts[i] <= archiver->archived_through)
            continue;
        remove_pruned(archiver);
        error = archive_segment(archiver, segments.firsts[i]) ?: error;
        if (!error)
            archiver->archived_through = segments.firsts[i];
    }
    return error;
}

static void await_work(struct archiver *archiver) {
    struct timespec retry;

    clock_gettime(CLOCK_MONOTONIC, &retry);
    retry.tv_sec += RETRY_SECONDS;
    if (archiver->is_failing)
        sem_clockwait(&archiver->woken, CLOCK_MONOTONIC, &retry);
    else
        sem_wait(&archiver->woken);
}

static void *work(void *argument) {
    struct archiver *archiver = argument;

    for (await_work(archiver); !archiver->stopping; await_work(archiver)) {
        int removing = remove_pruned(archiver), r = archive_closed(archiver);

        if ((removing < 0 || r < 0) && !archiver->is_failing && !archiver->stopping)
            log_line("cannot %s old segments of the record: %s; this is tried again", removing < 0 ? "remove" : "gzip",
                     strerror(-(removing ?: r)));
        archiver->is_failing = removing < 0 || r < 0;
    }
    return NULL;
}

int archiver_start(int directory_fd, struct archiver **ret) {
    cleanup(freep) struct archiver *archiver = allocate(struct archiver);

    archiver->directory_fd = directory_fd;
    sem_init(&archiver->woken, 0, 0);
    int r = thread_start(&archiver->thread, work, archiver);
    if (r < 0)
        return r;
    *ret = take_ptr(archiver);
    return 0;
}

void archiver_wake(struct archiver *archiver, uint64_t open_first) {
    archiver->open_first = open_first;
    sem_post(&archiver->woken);
}

void archiver_prune(struct archiver *archiver, uint64_t through) {
    archiver->prune_through = through;
    sem_post(&archiver->woken);
}

void archiver_stop(struct archiver *archiver) {
    archiver->stopping = true;
    sem_post(&archiver->woken);
    pthread_join(archiver->thread, NULL);
    sem_destroy(&archiver->woken);
    free(archiver);
}
