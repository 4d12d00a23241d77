/*
 * Usage: work ROOT CGROUP CONFINEMENT COUNT LOAD [ARGUMENT...]
 *
 * Prints the nanoseconds that one operation took, of all CPUs' time and by the clock, and how many it made in all.
 */

#include <err.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "busy.h"
#include "confine.h"
#include "loads.h"

#define ROUNDS 7
#define IDLE_SECONDS 4

struct cost {
    double busy, elapsed;
};

static unsigned turn;

static void repeat(const struct load *load, unsigned count, char **arguments) {
    for (unsigned end = turn + count; turn < end; turn++)
        load->once(turn, arguments);
}

/* The share of its time that the machine is busy with no work at all. */
static double idle_load(void) {
    uint64_t busy = busy_time();

    sleep(IDLE_SECONDS);
    return (double)(busy_time() - busy) / (IDLE_SECONDS * SECOND);
}

/* In `settling`, the daemon records what is in the ring, and the kernel frees what was closed. */
static struct cost measure(const struct load *load, unsigned count, char **arguments, uint64_t settling, double idle) {
    uint64_t busy = busy_time(), started = clock_boot();

    repeat(load, count, arguments);
    uint64_t elapsed = clock_boot() - started;
    /* Whole seconds in all, since an idle daemon's work comes once a second. */
    if (idle > 0)
        settling += SECOND - elapsed % SECOND;
    usleep(settling / MICROSECOND);
    return (struct cost){((double)(busy_time() - busy) - idle * (double)(elapsed + settling)) / count,
                         (double)elapsed / count};
}

/* The least is that of a round in which nothing else ran. */
static struct cost measure_in_rounds(const struct load *load, unsigned count, char **arguments) {
    struct cost least = {DBL_MAX, DBL_MAX};

    for (int round = 0; round < ROUNDS; round++) {
        struct cost cost = measure(load, count, arguments, 50 * MILLISECOND, 0);

        least.busy = cost.busy < least.busy ? cost.busy : least.busy;
        least.elapsed = cost.elapsed < least.elapsed ? cost.elapsed : least.elapsed;
    }
    return least;
}

int main(int argc, char **argv) {
    const struct load *load = argc > 5 ? load_find(argv[5]) : NULL;
    unsigned count = load ? strtoul(argv[4], NULL, 10) : 0;
    char **arguments = argv + 6;

    if (count == 0)
        errx(2, "usage: work ROOT CGROUP CONFINEMENT COUNT LOAD [ARGUMENT...]");
    personality(ADDR_NO_RANDOMIZE); /* so that each exec takes the same page faults */
    prctl(PR_SET_NAME, load->name); /* for profiles */
    busy_time();
    confine(argv[1], argv[2], argv[3]);
    repeat(load, count / 10 + 1, arguments);
    sleep(1);

    struct cost cost = load->in_rounds ? measure_in_rounds(load, count, arguments)
                                       : measure(load, count, arguments, SECOND, idle_load());
    printf("%.0f %.0f %u\n", cost.busy, cost.elapsed, turn);
    return 0;
}
