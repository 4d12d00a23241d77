#include "record/retention.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "record/kept.h"

#define SEGMENTS_PER_LIMIT 8
#define KEPT_PART_OF_LIMIT 4
#define POLICIES_PART_OF_LIMIT 2 /* or those in use could push out every line */

void retention_init(struct retention *retention, struct record *record, struct uptime uptime) {
    *retention = (struct retention){.record = record};
    ages_load(&retention->ages, record_directory(record), uptime);
}

void retention_release(struct retention *retention) {
    ages_release(&retention->ages);
}

static uint64_t segment_limit(struct retention_limits limits) {
    return limits.bytes ? MIN(limits.bytes / SEGMENTS_PER_LIMIT, SEGMENT_BYTES) : SEGMENT_BYTES;
}

/*
 * A large plain segment, from before the limit was set, is about to shrink. It must not push out all the others. One
 * that cannot be closed stays as large as it is.
 */
static uint64_t segment_bytes(const struct record *record, uint64_t first, struct retention_limits limits) {
    bool is_stuck = first == record_open_segment(record) && record_rotation_needs(record);
    int directory_fd = record_directory(record);
    struct stat status;

    if (fstatat(directory_fd, segment_name(first, true).text, &status, 0) == 0)
        return status.st_size;
    if (fstatat(directory_fd, segment_name(first, false).text, &status, 0) == 0)
        return MIN((uint64_t)status.st_size, is_stuck ? UINT64_MAX : segment_limit(limits));
    return 0;
}

uint64_t retention_kept_room(struct retention_limits limits) {
    return limits.bytes ? MIN(limits.bytes / KEPT_PART_OF_LIMIT, MAX_KEPT_BYTES) : MAX_KEPT_BYTES;
}

static uint64_t kept_bytes(int directory_fd, struct retention_limits limits) {
    struct stat status;

    if (fstatat(directory_fd, segment_name(KEPT_SEGMENT, false).text, &status, 0) < 0)
        return 0;
    return MIN((uint64_t)status.st_size, retention_kept_room(limits));
}

/*
 * The room that pruning leaves within the limit, so that the open segment can be closed: the next reserve, and as much
 * to spare. It is bounded, or an agent could have the whole record pruned by filling the disk.
 */
static uint64_t rotation_bytes(const struct record *record, struct retention_limits limits) {
    return MIN(2 * record_rotation_needs(record), limits.bytes / 2);
}

/* The segment that begins at `spared`, and those after it, stay. */
static struct pruning choose(const struct retention *retention, struct retention_limits limits, uint64_t spared) {
    const struct segment_age *segments = retention->ages.items;
    size_t count = retention->ages.count, oldest = 0;
    cleanup(freep) uint64_t *sizes = must(calloc(count + 1, sizeof(*sizes)));
    uint64_t total = kept_bytes(record_directory(retention->record), limits) +
                     rotation_bytes(retention->record, limits) +
                     MIN(retention->policies.bytes, limits.bytes / POLICIES_PART_OF_LIMIT);
    struct pruning pruning = {.after = retention->pruned_through, .through = retention->pruned_through};

    while (oldest < count && segments[oldest].first <= retention->pruned_through)
        oldest++;
    for (size_t i = oldest; i < count; i++) {
        sizes[i] = segment_bytes(retention->record, segments[i].first, limits);
        total += sizes[i];
    }
    for (size_t i = oldest; i + 1 < count && segments[i + 1].first <= spared; i++) {
        /* Every line of a segment was written before the next was begun. */
        bool is_old = limits.age && segments[i + 1].age >= limits.age;

        if (!is_old && (!limits.bytes || total - pruning.bytes <= limits.bytes))
            break;
        pruning.through = segments[i + 1].first - 1;
        pruning.segments++;
        pruning.bytes += sizes[i];
        pruning.reason = is_old ? "age" : "size";
    }
    return pruning;
}

int retention_review(struct retention *retention, struct retention_limits limits, struct uptime uptime,
                     struct pruning *ret) {
    cleanup(segments_release) struct segments segments = {0};
    struct record *record = retention->record;

    record_set_segment_bytes(record, segment_limit(limits));
    int r = segments_list(record_directory(record), &segments);
    if (r < 0)
        return r;
    ages_update(&retention->ages, record_directory(record), &segments, uptime);
    if (segments.count == 0 || (!limits.bytes && !limits.age))
        return 0;
    if (limits.age && retention->ages.items[segments.count - 1].age >= MIN(limits.age / SEGMENTS_PER_LIMIT, DAY))
        record_end_segment(record);

    policies_size(record_directory(record), &retention->policies);
    struct pruning pruning = choose(retention, limits, record_open_segment(record));
    if (pruning.segments == 0)
        return 0;
    retention->pruned_through = pruning.through;
    *ret = pruning;
    return 1;
}

void retention_shorten(struct retention *retention, struct retention_limits limits, uint64_t through,
                       struct pruning *pruning) {
    retention->pruned_through = pruning->after;
    *pruning = choose(retention, limits, through + 1);
    retention->pruned_through = pruning->through;
}

struct entry pruning_entry(const struct pruning *pruning) {
    return (struct entry){.type = ENTRY_PRUNE,
                          .through = pruning->through,
                          .segments = pruning->segments,
                          .bytes = OPTIONAL(pruning->bytes),
                          .reason = pruning->reason,
                          .kept = pruning->kept.seq,
                          .kept_hash = pruning->kept.hash,
                          .kept_changed = pruning->kept_was_changed};
}
