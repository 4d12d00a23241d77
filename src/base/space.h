#pragma once

/* Disk space that a file holds past its end. It is the file's already, so nobody who fills the disk can take it. */

#include <stdbool.h>
#include <stdint.h>

/* Makes sure that the file can grow to `end` bytes, and leaves its size alone. Any truncation gives the space back. */
int space_hold(int fd, uint64_t end);

/* How much it holds past its end, to within a few blocks. */
uint64_t space_held(int fd);

/* Of the file system that `fd` is on. All are 0 if it does not say. */
struct space {
    uint64_t total, free_for_root, free;
};

struct space space_of(int fd);

/* Whether a negative errno means that the disk or a quota is full. */
bool is_out_of_space(int error);
