/* Ways to change a file through a descriptor that outlasts an action. The first word of each is its number. */

#include <liburing.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "attempt.h"

static int descriptor(char **word) {
    return (int)number(word[0]);
}

/* For one that was inherited. */
ACTION(keep) {
    keep_descriptors_up_to(descriptor(word));
    return 0;
}

static long keep_as(int opened, char **word) {
    keep_descriptors_up_to(descriptor(word));
    if (opened < 0 || dup2(opened, descriptor(word)) < 0)
        return -1;
    return opened == descriptor(word) ? 0 : close(opened);
}

ACTION(hold) {
    return keep_as(open(word[1], O_RDWR | O_CREAT | O_NOCTTY, 0644), word);
}

ACTION(hold_copy) {
    return keep_as(dup((int)number(word[1])), word);
}

ACTION(hold_memory) {
    return keep_as(memfd_create("held", 0), word);
}

ACTION(fd_write) {
    return write(descriptor(word), "w", 1);
}

ACTION(fd_pwrite) {
    return pwrite(descriptor(word), "p", 1, 0);
}

ACTION(fd_writev) {
    return writev(descriptor(word), &(struct iovec){"v", 1}, 1);
}

ACTION(fd_read) {
    return pread(descriptor(word), &(char){0}, 1, 0);
}

ACTION(truncate_by_name) {
    return truncate(word[0], 2);
}

ACTION(fd_truncate) {
    return ftruncate(descriptor(word), 2);
}

ACTION(fd_punch) {
    return fallocate(descriptor(word), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1);
}

ACTION(fd_splice) {
    int ends[2];

    if (pipe(ends) < 0 || write(ends[1], "s", 1) < 0)
        return -1;
    return splice(ends[0], NULL, descriptor(word), NULL, 1, 0);
}

/* These two copy the file's first byte to another place in it. */
ACTION(fd_sendfile) {
    return sendfile(descriptor(word), descriptor(word), &(off_t){0}, 1);
}

ACTION(fd_copy_range) {
    return copy_file_range(descriptor(word), &(off64_t){0}, descriptor(word), &(off64_t){1}, 1, 0);
}

/* A worker of the kernel's does the write. */
ACTION(fd_write_by_ring) {
    struct io_uring ring;
    struct io_uring_cqe *completion;
    int result = io_uring_queue_init(1, &ring, 0);

    if (result == 0) {
        struct io_uring_sqe *request = io_uring_get_sqe(&ring);

        io_uring_prep_write(request, descriptor(word), "r", 1, 0);
        io_uring_sqe_set_flags(request, IOSQE_ASYNC);
        io_uring_submit(&ring);
        result = io_uring_wait_cqe(&ring, &completion) ?: completion->res;
        io_uring_queue_exit(&ring);
    }
    errno = -result;
    return result;
}

static long store_to_mapping(char **word, int first_protection, int kind) {
    char *memory = mmap(NULL, 1, first_protection, kind, descriptor(word), 0);

    if (memory == MAP_FAILED)
        return -1;
    int result = mprotect(memory, 1, PROT_READ | PROT_WRITE);
    if (result == 0)
        *memory = 'm';
    munmap(memory, 1);
    return result;
}

ACTION(fd_map) {
    return store_to_mapping(word, PROT_READ | PROT_WRITE, MAP_SHARED);
}

ACTION(fd_map_then_protect) {
    return store_to_mapping(word, PROT_READ, MAP_SHARED);
}

ACTION(fd_map_privately) {
    return store_to_mapping(word, PROT_READ | PROT_WRITE, MAP_PRIVATE);
}

/* Takes a path, such as /dev/stderr. */
ACTION(reopen) {
    return open(word[0], O_WRONLY | O_TRUNC);
}
