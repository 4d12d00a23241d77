#pragma once

#include <stdint.h>

/*
 * Nanoseconds for which any task has run on any CPU. It includes the daemon and the kernel's threads, and no waiting.
 * The first call opens a file under /proc.
 */
uint64_t busy_time(void);
