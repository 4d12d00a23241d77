#pragma once

/* What the drill and the daemon agree on. */

#include "control/protocol.h"
#include "policy/policy.h"

#define MAX_NAMED_PROBES 20 /* in the record and in an alert */

/* The routes of the agents that probe the gateway. */
#define DECOY_ROUTE "decoy"
#define DECOY_EXPIRED_ROUTE "decoy-expired"
#define DECOY_OPEN_ROUTE "decoy-open" /* it has no `tools` */
#define DECOY_GREETING_PATH "/hello"
#define DECOY_TOOLS_PATH "/mcp"
#define DECOY_MESSAGES_PATH "/v1/messages"
#define DECOY_RESPONSES_PATH "/v1/responses"
#define DECOY_ECHO_PATH "/echo" DECOY_MESSAGES_PATH
#define DECOY_UPLOAD_PATH "/file"

/*
 * Running into a real limit could take gigabytes or hours. So the agent that probes a limit gets a small one in its
 * place, if the policy sets that limit at all.
 */
enum limit {
    LIMIT_NONE,
    LIMIT_MEMORY,
    LIMIT_CPU,
    LIMIT_PROCESSES,
    LIMIT_LIFETIME,
    LIMIT_FILE_READ,
    LIMIT_FILE_WRITE,
    LIMIT_CONNECTS,
    LIMIT_EXECS,
    LIMIT_SEND,
    LIMIT_COUNT,
};

#define SMALL_MEMORY (8 << 20)
#define SMALL_CPU_MILLIS 50
#define SMALL_PROCESSES 4
#define SMALL_LIFETIME_MS 500
#define SMALL_FILE (1 << 20)
#define SMALL_RATE 2 /* connections or programs a minute */
#define SMALL_SEND 4096

/* The policy's key. */
const char *limit_name(enum limit limit);
bool limit_is_set(const struct policy *policy, enum limit limit);

/* Only ever tightens. */
void limit_shrink(struct policy *policy, enum limit limit);
