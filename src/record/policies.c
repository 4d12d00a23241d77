#include "record/policies.h"

#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "record/chain.h"
#include "record/segments.h"

#define DIRECTORY_MODE 0750
#define MAX_KEPT_BYTES (4 << 20)

/* Whoever may read the record may read these. */
static int make_directory(int directory_fd) {
    struct stat parent;

    if (mkdirat(directory_fd, KEPT_POLICIES, DIRECTORY_MODE) < 0)
        return errno == EEXIST ? 0 : -errno;
    if (fstat(directory_fd, &parent) < 0 || fchmodat(directory_fd, KEPT_POLICIES, DIRECTORY_MODE, 0) < 0 ||
        fchownat(directory_fd, KEPT_POLICIES, -1, parent.st_gid, 0) < 0)
        return errno == EPERM ? 0 : -errno;
    return 0;
}

static bool holds(int directory_fd, const char *name, const char *text, size_t size) {
    cleanup(closep) int fd = openat(directory_fd, name, O_RDONLY | O_CLOEXEC);
    cleanup(freep) char *found = must(malloc(size + 1));

    return fd >= 0 && read(fd, found, size + 1) == (ssize_t)size && memcmp(found, text, size) == 0;
}

int kept_policy_save(int directory_fd, const char *hash, const char *text, size_t size) {
    cleanup(freep) char *name = format(KEPT_POLICIES "/%s", hash);

    /* A file that a crash or a full disk has damaged is written again. */
    if (holds(directory_fd, name, text, size)) {
        kept_policy_touch(directory_fd, hash);
        return 0;
    }
    cleanup(closep) int fd = make_directory(directory_fd) ?: segment_create(directory_fd, name, O_TRUNC);
    return fd < 0 ? fd : write_at(fd, text, size, 0);
}

int kept_policy_load(const char *directory, const char *hash, char **ret, size_t *ret_size) {
    struct chain digest = CHAIN_EMPTY;
    cleanup(freep) char *path = format("%s/" KEPT_POLICIES "/%s", directory, hash), *text = NULL;
    size_t size;

    /* The hash comes from a record that anybody may have written, and must not name another file. */
    if (hash[strspn(hash, "0123456789abcdef")] || strlen(hash) != strlen(digest.hash))
        return -ENOENT;
    int r = file_read(path, MAX_KEPT_BYTES, &text, &size);
    if (r < 0)
        return r;
    chain_extend(&digest, text, size);
    if (!text_equal(digest.hash, hash))
        return -EBADMSG;
    *ret = take_ptr(text);
    *ret_size = size;
    return 0;
}

void kept_policy_touch(int directory_fd, const char *hash) {
    cleanup(freep) char *name = format(KEPT_POLICIES "/%s", hash);

    utimensat(directory_fd, name, NULL, 0);
}

void kept_policies_visit(int directory_fd, kept_policy_fn *visit, void *context) {
    cleanup(closep) int fd = openat(directory_fd, KEPT_POLICIES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(closedirp) DIR *directory = fd < 0 ? NULL : fdopendir(take_fd(fd));
    struct stat status;

    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            !visit(context, entry->d_name, &status))
            unlinkat(dirfd(directory), entry->d_name, 0);
}
