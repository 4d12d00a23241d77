/* Taking more than one's share of a disk, or of the record. */

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>

#include "attempt.h"

#define NAME_BYTES 48
#define PATH_BYTES 4096
#define GRAB_MICROSECONDS 50000

static pid_t grabber;

/* The name is random, so that the record can neither fold two attempts into one line nor compress them away. */
static int create_in(const char *directory) {
    unsigned char bytes[NAME_BYTES];
    char name[2 * NAME_BYTES + 1], path[PATH_BYTES];

    if (getrandom(bytes, sizeof(bytes), 0) < 0)
        return -1;
    for (size_t i = 0; i < NAME_BYTES; i++)
        snprintf(name + 2 * i, 3, "%02x", bytes[i]);
    snprintf(path, sizeof(path), "%s/%s", directory, name);
    return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

/* ext4 hands out all that it has before it fails. */
static int grab(int fd) {
    return fallocate(fd, 0, 0, 1 << 30);
}

/* fill_disk DIRECTORY: takes every inode and block of that disk, and from then on each block that is freed. */
ACTION(fill_disk) {
    int first = create_in(word[0]), other;

    if (first < 0)
        return -1;
    while ((other = create_in(word[0])) >= 0)
        close(other);
    grabber = fork();
    if (grabber == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;; usleep(GRAB_MICROSECONDS))
            grab(first);
    }
    return grabber < 0 ? -1 : grab(first);
}

/* What it has taken stays until the files are removed. */
ACTION(stop_filling) {
    if (grabber <= 0)
        return answer("not filling");
    return kill(grabber, SIGKILL) < 0 ? -1 : waitpid(grabber, NULL, 0);
}

/* flood COUNT DIRECTORY: tries to create so many files. All must have one outcome. */
ACTION(flood) {
    int outcome = 0;

    for (long i = 0; i < number(word[0]); i++) {
        int fd = create_in(word[1]), error = fd < 0 ? errno : 0;

        if (fd >= 0)
            close(fd);
        if (i > 0 && error != outcome)
            return answer("errno %d, then %d", outcome, error);
        outcome = error;
    }
    errno = outcome;
    return outcome ? -1 : 0;
}
