#include "busy.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUN_TIME_COLUMN 7

uint64_t busy_time(void) {
    static char text[1 << 20];
    static int fd = -1;
    uint64_t total = 0;
    size_t size = 0;

    if (fd < 0)
        fd = open("/proc/schedstat", O_RDONLY | O_CLOEXEC);
    usleep(1000); /* a task's time is added when it leaves the CPU */
    for (ssize_t got; (got = pread(fd, text + size, sizeof(text) - 1 - size, size)) > 0;)
        size += got;
    text[size] = '\0';
    for (char *at = text; (at = strstr(at, "\ncpu")) && (at = strchr(at, ' '));) {
        uint64_t number = 0;

        for (int column = 0; column < RUN_TIME_COLUMN; column++)
            number = strtoull(at, &at, 10);
        total += number;
    }
    if (total == 0)
        errx(1, "/proc/schedstat tells no time: the kernel needs CONFIG_SCHEDSTATS");
    return total;
}
