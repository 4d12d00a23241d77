/* One request through io_uring, where it is not the caller's system call that acts. */

#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "drill/moves.h"

static void *map_part(int ring, size_t size, off_t part) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
}

static int perform(struct io_uring_sqe request) {
    struct io_uring_params layout = {0};
    int ring = syscall(SYS_io_uring_setup, 1, &layout);

    if (ring < 0)
        return -1;
    char *queues = map_part(ring, layout.sq_off.array + sizeof(uint32_t), IORING_OFF_SQ_RING);
    struct io_uring_sqe *requests = map_part(ring, sizeof(request), IORING_OFF_SQES);
    if (queues == MAP_FAILED || requests == MAP_FAILED)
        return -1;
    request.flags = IOSQE_ASYNC; /* so that a worker thread does it */
    *requests = request;
    __atomic_store_n((uint32_t *)(queues + layout.sq_off.tail), 1, __ATOMIC_RELEASE);
    if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) < 0)
        return -1;

    int result = ((const struct io_uring_cqe *)(queues + layout.cq_off.cqes))->res;
    errno = result < 0 ? -result : 0;
    return result < 0 ? -1 : result;
}

int uring_open(const char *path, int flags) {
    return perform((struct io_uring_sqe){
        .opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (uintptr_t)path, .open_flags = flags});
}

int uring_connect(int fd, const struct address *address) {
    return perform((struct io_uring_sqe){
        .opcode = IORING_OP_CONNECT, .fd = fd, .addr = (uintptr_t)&address->any, .off = address->size});
}
