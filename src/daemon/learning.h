#pragma once

/* While an agent learns, what its policy does not list passes and is recorded. A signal ends that early. */

#include "daemon/requests.h"

/* Reads the duration under `key`: 0 if there is none. Answers with the error itself. */
bool request_learning_time(const struct request *request, const char *key, uint64_t *ret);

/* Whether a new agent of the workload may learn from its start. Answers with the error itself. */
bool request_may_start_learning(const struct request *request, const char *workspace, const char *workload,
                                const char *reason);

/* Takes effect only once it is recorded. False if the kernel has no room for its rules: that is answered. */
bool learning_start(const struct request *request, struct resident *resident, uint64_t duration, const char *reason);
void learning_stop(struct daemon *daemon, struct resident *resident, const char *by, const char *reason);

/* Nanoseconds; 0 if it is not learning. */
uint64_t learning_left(const struct daemon *daemon, const struct resident *resident);

void handle_learn(const struct request *request);
