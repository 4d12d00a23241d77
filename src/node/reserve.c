#include "node/reserve.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/space.h"
#include "kernel/slots.h"
#include "node/commit.h"
#include "node/private.h"
#include "node/recorder.h"
#include "store/reserve.h"

#define LEAST_BYTES (1 << 20)
#define PART_OF_DISK 32
#define STORE_PART 8 /* of the record's, for each of the store's two files */

static uint64_t size_on(struct space disk) {
    uint64_t bytes = MIN(disk.total / PART_OF_DISK, MAX_RESERVE_BYTES);

    return bytes < LEAST_BYTES ? 0 : bytes;
}

/* Also while only the blocks that the file system keeps for root are left. */
static bool is_full(const struct record *record) {
    struct space disk = space_of(record_directory(record));

    return record_room(record).is_on_reserve || (size_on(disk) && disk.free < LEAST_BYTES);
}

static void take_space(struct node *node, struct reserve *reserve, struct record *record) {
    uint64_t bytes = size_on(space_of(record_directory(record)));

    if (!bytes || reserve->is_unsupported)
        return;
    store_reserve(node->store, bytes / STORE_PART);
    reserve->is_unsupported = record_reserve(record, bytes) == -EOPNOTSUPP;
    if (reserve->is_unsupported)
        log_line("the file system of " RECORD_DIRECTORY " cannot set space aside, so the record stops once it is full");
}

/* Takes `reason`. */
static void alert(struct node *node, const char *pattern, char *reason) {
    node_raise_alert(node, ALL_WORKSPACES, TRIGGER_RECORD, pattern, reason);
    free(reason);
    node_commit(node);
}

void reserve_review(struct node *node, struct reserve *reserve) {
    struct record *record = recorder_record(node->recorder);

    take_space(node, reserve, record);
    if (!record_room(record).is_on_reserve)
        for_each_managed (node, managed) {
            managed->reserve_used = 0;
            slot_set_past_share(node->kernel, managed->spec.slot, false);
        }
    if (!take_value(reserve->was_full, is_full(record)) && reserve->was_full)
        alert(node, "the record's disk is full",
              format("the record goes on in the space that it has set aside. Make room on the disk of " STATE_DIRECTORY
                     " before that is used up, or every agent is refused"));
    if (!take_value(reserve->was_failing, node_commit_error(node) != NULL) && reserve->was_failing)
        alert(node, "not recording",
              format("cannot write in " STATE_DIRECTORY ": %s. Agents are refused what cannot be recorded",
                     node_commit_error(node)));
}

void reserve_describe(const struct node *node, json_object *summary) {
    const struct record *record = recorder_record(node->recorder);

    json_set_flag(summary, "diskFull", is_full(record));
    json_set_number(summary, "reserveBytes", record_reserve_left(record));
}
