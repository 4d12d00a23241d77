#pragma once

/* Requests that let an agent learn. */

#include "api/requests.h"
#include "node/agents.h"

/* Reads the duration under `key`: 0 if there is none. Answers with the error itself. */
bool request_learning_time(const struct request *request, const char *key, uint64_t *ret);

/* Whether a new agent of the workload may learn from its start. Answers with the error itself. */
bool request_may_start_learning(const struct request *request, const char *workspace, const char *workload,
                                const char *reason);

/* Takes effect only once it is recorded. False if the kernel has no room for its rules: that is answered. */
bool request_start_learning(const struct request *request, struct managed_agent *managed, uint64_t duration,
                            const char *reason);

void handle_learn(const struct request *request);
