#pragma once

/* The numbers of the inodes that processes have open, on whatever file system. */

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct open_inodes {
    uint64_t *numbers;
    size_t count;
};

void open_inodes_release(struct open_inodes *inodes);

/* A thread that has ended has none. */
int open_inodes_add_thread(struct open_inodes *inodes, pid_t thread);
int open_inodes_add_cgroup(struct open_inodes *inodes, const char *cgroup);

bool open_inodes_have(const struct open_inodes *inodes, uint64_t number);
