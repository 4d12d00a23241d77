#pragma once

/* Disk space that is set aside for the record and the store, each agent's share of it, and the alerts about the disk.
 */

#include "daemon/daemon.h"
#include "record/writer.h"

/* Starts zeroed. */
struct reserve {
    bool is_unsupported, was_full, was_failing;
};

/* Call it at the start and every few seconds. It takes the space, or what has been used of it anew. */
void reserve_review(struct daemon *daemon, struct reserve *reserve);

/* For each line. While the record runs on its reserve, an agent that takes more than its share is stopped. */
void reserve_charge(struct daemon *daemon, const struct record *record, uint64_t serial, size_t field_bytes);

/* Adds `diskFull` and `reserveBytes` to the summary of `status`. */
void reserve_describe(const struct daemon *daemon, json_object *summary);
