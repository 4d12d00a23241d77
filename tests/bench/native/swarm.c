/*
 * The time from the third refusal of a swarm until the last of its agents has its lower tier where the hooks read it.
 * One thread plays the hooks of 1,000 agents, and wakes the daemon's loop in another.
 */

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "node.h"

#define AGENTS 1000
#define BUSY_SLOT (AGENTS - 1)
#define MAX_ROUNDS 100
#define STEP MILLISECOND
#define WAKE_EVERY 700 /* events; about as often as the hooks wake the daemon for a busy agent */

static const struct trial {
    const char *name;
    unsigned size, rounds;
    uint64_t gap;     /* between two refusals */
    unsigned traffic; /* allowed connects a second, meanwhile */
} trials[] = {
    {"3 agents, 20 ms apart", 3, MAX_ROUNDS, 20 * MILLISECOND, 0},
    {"the same, beside 20,000 records a second", 3, MAX_ROUNDS, 20 * MILLISECOND, 20000},
    {"100 agents at once", 100, 9, 0, 0},
};

static atomic_bool is_over;

static void pass_time(const struct trial *trial, uint64_t duration) {
    static uint64_t began, sent;

    began = began ?: clock_boot();
    for (uint64_t end = clock_boot() + duration; clock_boot() < end; usleep(STEP / MICROSECOND)) {
        while (sent < (clock_boot() - began) * trial->traffic / SECOND) {
            node_report(BUSY_SLOT, node_connect(sent, REASON_LISTED), "", 0);
            if (++sent % WAKE_EVERY == 0)
                node_wake();
        }
    }
}

static uint64_t time_swarm(const struct trial *trial, unsigned round) {
    unsigned first = round * trial->size;
    uint64_t third = 0, last = 0;

    for (unsigned i = 0; i < trial->size; i++) {
        pass_time(trial, trial->gap);
        if (i <= 2 && node_tier(first) != TIER_LIVE)
            errx(1, "an agent fell before there was a swarm");
        if (i == 2)
            third = clock_boot();
        node_report(first + i, node_connect(round, REASON_UNLISTED), "", 0);
        node_wake();
    }
    for (unsigned slot = first; slot < first + trial->size; slot++) {
        while (node_tier_set_at(slot) < third && clock_boot() < third + MINUTE)
            pass_time(trial, STEP);
        if (node_tier(slot) != TIER_LEASHED)
            errx(1, "an agent of the swarm is at %s", tier_name(node_tier(slot)));
        last = node_tier_set_at(slot) > last ? node_tier_set_at(slot) : last;
    }
    pass_time(trial, 50 * MILLISECOND);
    return last - third;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void *play_hooks(void *argument) {
    const struct trial *trial = argument;
    double times[MAX_ROUNDS];

    for (unsigned round = 0; round < trial->rounds; round++)
        times[round] = (double)time_swarm(trial, round) / MILLISECOND;
    if (node_tier(BUSY_SLOT) != TIER_LIVE)
        errx(1, "an agent outside the swarms fell");
    qsort(times, trial->rounds, sizeof(*times), compare_times);
    printf("%-44s %6u %8.2f %8.2f %8.2f\n", trial->name, trial->rounds, times[trial->rounds / 2],
           times[trial->rounds * 9 / 10], times[trial->rounds - 1]);
    is_over = true;
    node_wake();
    return NULL;
}

static void measure(const struct trial *trial) {
    struct node *node = node_start(AGENTS);
    pthread_t hooks;

    if (pthread_create(&hooks, NULL, play_hooks, (void *)trial) != 0)
        errx(1, "cannot start a thread");
    while (!is_over)
        sd_event_run(node_loop(node), UINT64_MAX);
    pthread_join(hooks, NULL);
}

int main(void) {
    setlinebuf(stdout);
    printf("%-44s %6s %8s %8s %8s\n", "third refusal to last demotion, ms", "swarms", "median", "9 in 10", "worst");
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        int status;

        if (fork() == 0) {
            measure(&trials[i]);
            return 0;
        }
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}
