#pragma once

/* How the record and the metrics spell types, actions, verdicts, reasons and guards. All names are static. */

#include <stdbool.h>

#include "agentmon/event.h"
#include "agentmon/guard.h"
#include "base/cleanup.h"

enum entry_type {
    ENTRY_UNKNOWN, /* from a later release, or absent */
    ENTRY_DECISION,
    ENTRY_RESULT,
    ENTRY_APPROVAL,
    ENTRY_AGENT,
    ENTRY_LEARN,
    ENTRY_LOSS,
    ENTRY_UNCONFINED, /* the types up to here begin with their agent's identity */
    ENTRY_TIER,
    ENTRY_NOTE,
    ENTRY_STAGE,
    ENTRY_INCIDENT,
    ENTRY_ACK,
    ENTRY_LOCKDOWN,
    ENTRY_POLICY,
    ENTRY_CREDENTIAL,
    ENTRY_DRILL,
    ENTRY_DAEMON,
    ENTRY_CHECKPOINT,
    ENTRY_PRUNE,
    ENTRY_TYPE_COUNT,
};

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_ALLOW,
    VERDICT_DENY,
};

/* These go on from the kernel's `enum reason`, so a reason of either kind is an `unsigned`. None is stored. */
enum {
    REASON_UNKNOWN = 256, /* an event holds its reason in one byte */
    REASON_CLUSTER_ZONE,
    REASON_BODY_TOO_LARGE,
    REASON_HOLDS_SECRET,
    /* The record says what is unlisted. These stay last. */
    REASON_UNLISTED_DESTINATION,
    REASON_UNLISTED_NAME,
    REASON_UNLISTED_SNI,
    REASON_UNLISTED_PORT,
    REASON_UNLISTED_PROGRAM,
    REASON_UNLISTED_LIBRARY,
    REASON_UNLISTED_PATH,
};

#define NAME_IN(names, number) ((number) < COUNT_OF(names) && (names)[number] ? (names)[number] : "unknown")

/* Each returns "unknown" for a number that has no name. Mapping a file as code is an "exec". */
const char *entry_type_name(enum entry_type number);
const char *action_name(enum action number);
const char *verdict_name(enum verdict number);
const char *reason_name(unsigned reason);
const char *guard_name(enum guard number);

/* Each returns 0 for NULL, and for a name that it does not know. */
enum entry_type entry_type_from_name(const char *name);
enum action action_from_name(const char *name);
enum verdict verdict_from_name(const char *name);
enum guard guard_from_name(const char *name);

/* Returns REASON_UNLISTED for any `unlisted-` reason without a number, as the gateway's are; else REASON_UNKNOWN. */
unsigned reason_from_name(const char *name);

static inline bool reason_is_unlisted(unsigned reason) {
    return reason == REASON_UNLISTED || reason >= REASON_UNLISTED_DESTINATION;
}
