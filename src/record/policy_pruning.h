#pragma once

/* Policies' texts count towards the record's size, and go when the last line that names them does. */

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Starts zeroed. */
struct policy_total {
    struct timespec changed; /* of their directory, when they were counted */
    uint64_t bytes;
};

/* Reads the directory only if it has changed. */
uint64_t policies_size(int directory_fd, struct policy_total *total);

/* For a pruning that ends at the line `through`. Spares those that the kept lines name, and those that are in use. */
void policies_prune(int directory_fd, uint64_t through, bool (*is_in_use)(void *context, const char *hash),
                    void *context);
