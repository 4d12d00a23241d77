#include "daemon/reserve.h"

#include <errno.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/space.h"
#include "daemon/recorder.h"
#include "daemon/residents.h"
#include "daemon/sync.h"
#include "kernel/slots.h"
#include "store/reserve.h"
#include "tiers/incidents.h"

#define MOST_BYTES (64 << 20)
#define LEAST_BYTES (1 << 20)
#define PART_OF_DISK 32
#define STORE_PART 8 /* of the record's, for each of the store's two files */
#define CERTAIN_SHARE (MOST_BYTES / MAX_AGENTS)
#define LINE_START_BYTES 160 /* what the writer puts before a line's fields */

static uint64_t size_on(struct space disk) {
    uint64_t bytes = MIN(disk.total / PART_OF_DISK, MOST_BYTES);

    return bytes < LEAST_BYTES ? 0 : bytes;
}

/* Also while only the blocks that the file system keeps for root are left. */
static bool is_full(const struct record *record) {
    struct space disk = space_of(record_directory(record));

    return record_room(record).is_on_reserve || (size_on(disk) && disk.free < LEAST_BYTES);
}

static void take_space(struct daemon *daemon, struct reserve *reserve, struct record *record) {
    uint64_t bytes = size_on(space_of(record_directory(record)));

    if (!bytes || reserve->is_unsupported)
        return;
    store_reserve(daemon->store, bytes / STORE_PART);
    reserve->is_unsupported = record_reserve(record, bytes) == -EOPNOTSUPP;
    if (reserve->is_unsupported)
        log_line("the file system of " RECORD_DIRECTORY " cannot set space aside, so the record stops once it is full");
}

/* Takes `reason`. */
static void alert(struct daemon *daemon, const char *pattern, char *reason) {
    incident_without_agents(&daemon->tiers, ALL_WORKSPACES, TRIGGER_RECORD, pattern, reason);
    free(reason);
    daemon_sync(daemon);
}

void reserve_review(struct daemon *daemon, struct reserve *reserve) {
    struct record *record = recorder_record(daemon->recorder);

    take_space(daemon, reserve, record);
    if (!record_room(record).is_on_reserve)
        for_each_resident (daemon, resident) {
            resident->reserve_used = 0;
            slot_set_past_share(daemon->kernel, resident->placement.slot, false);
        }
    if (!take_value(reserve->was_full, is_full(record)) && reserve->was_full)
        alert(daemon, "the record's disk is full",
              format("the record goes on in the space that it has set aside. Make room on the disk of " STATE_DIRECTORY
                     " before that is used up, or every agent is refused"));
    if (!take_value(reserve->was_failing, sync_error(daemon) != NULL) && reserve->was_failing)
        alert(daemon, "not recording",
              format("cannot write in " STATE_DIRECTORY ": %s. Agents are refused what cannot be recorded",
                     sync_error(daemon)));
}

/* The first agent gets a third of the reserve, the next a third of the rest, and so on. */
void reserve_charge(struct daemon *daemon, const struct record *record, uint64_t serial, size_t field_bytes) {
    struct record_room room = record_room(record);
    struct resident *resident = room.is_on_reserve ? resident_of_serial(daemon, serial) : NULL;

    if (!resident || !resident->agent || slot_is_past_share(daemon->kernel, resident->placement.slot))
        return;
    resident->reserve_used += LINE_START_BYTES + field_bytes;
    if (resident->reserve_used <= MAX(room.left / 2, CERTAIN_SHARE))
        return;
    slot_set_past_share(daemon->kernel, resident->placement.slot, true);
    log_line("%s/%s has used its share of the record's reserve; its connections and programs are refused until the "
             "disk has room",
             resident->agent->workspace, resident->agent->name);
}

void reserve_describe(const struct daemon *daemon, json_object *summary) {
    const struct record *record = recorder_record(daemon->recorder);

    json_set_flag(summary, "diskFull", is_full(record));
    json_set_number(summary, "reserveBytes", record_reserve_left(record));
}
