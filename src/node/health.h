#pragma once

/* The reasons why a node is not ready. Any thread may use these functions. */

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

struct health {
    pthread_mutex_t lock;
    struct health_check {
        const char *name;
        char *fault;
    } * checks;
    size_t count;
};

#define HEALTH_INITIAL ((struct health){.lock = PTHREAD_MUTEX_INITIALIZER})

/* `check` must last as long as `health`. A NULL `fault` says that it passes. */
void health_set(struct health *health, const char *check, const char *fault);

/* Whether every check passes. Writes a line for each that does not, unless `out` is NULL. */
bool health_report(struct health *health, FILE *out);

void health_release(struct health *health);
