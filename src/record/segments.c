#include "record/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define SEGMENT_MODE 0640

struct segment_name segment_name(uint64_t first, bool gzipped) {
    struct segment_name name;

    snprintf(name.text, sizeof(name.text), "%020" PRIu64 ".jsonl%s", first, gzipped ? ".gz" : "");
    return name;
}

static int add_names(DIR *directory, struct segments *segments) {
    rewinddir(directory);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry)
            return -errno;

        uint64_t first = strtoull(entry->d_name, NULL, 10);
        if (first > 0 && first <= INT64_MAX &&
            (text_equal(entry->d_name, segment_name(first, false).text) ||
             text_equal(entry->d_name, segment_name(first, true).text)))
            *array_append(segments->firsts, segments->count) = first;
    }
}

int segments_list(int directory_fd, struct segments *segments) {
    cleanup(segments_release) struct segments found = {0};
    cleanup(closep) int fd = openat(directory_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(closedirp) DIR *directory = fd < 0 ? NULL : fdopendir(fd);

    if (!directory)
        return -errno;
    take_fd(fd);
    /* One pass can miss both names of a segment that is gzipped meanwhile. */
    for (int pass = 0; pass < 2; pass++) {
        int r = add_names(directory, &found);
        if (r < 0)
            return r;
    }
    if (found.count > 0)
        qsort(found.firsts, found.count, sizeof(*found.firsts), compare_numbers);
    segments_release(segments);
    for (size_t i = 0; i < found.count; i++)
        if (i == 0 || found.firsts[i] != found.firsts[i - 1])
            *array_append(segments->firsts, segments->count) = found.firsts[i];
    return 0;
}

void segments_release(struct segments *segments) {
    free(segments->firsts);
    *segments = (struct segments){0};
}

int segment_create(int directory_fd, const char *name, int flags) {
    cleanup(closep) int fd = openat(directory_fd, name, O_WRONLY | O_CREAT | O_CLOEXEC | flags, SEGMENT_MODE);
    struct stat directory;

    if (fd < 0 || fstat(directory_fd, &directory) < 0)
        return -errno;
    /* Some file systems have no owners or modes. That keeps readers out, but is no reason to stop recording. */
    if ((fchmod(fd, SEGMENT_MODE) < 0 || fchown(fd, -1, directory.st_gid) < 0) && errno != EPERM)
        return -errno;
    return take_fd(fd);
}

int write_at(int fd, const char *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, bytes + done, size - done, offset + done);

        if (written < 0)
            return -errno;
        done += written;
    }
    return 0;
}

int remove_if_there(int directory_fd, const char *name) {
    return unlinkat(directory_fd, name, 0) < 0 && errno != ENOENT ? -errno : 0;
}
