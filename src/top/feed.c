#include "top/feed.h"

#include <sys/param.h>
#include <uthash.h>

#include "base/memory.h"
#include "record/entry.h"
#include "top/item.h"

/* uthash keeps the order of insertion, so the head of a lane is what was seen longest ago. */
struct feed_entry {
    json_object *event;
    int64_t serial;
    UT_hash_handle hh;
};

enum lane feed_lane(json_object *event) {
    struct entry entry = entry_of(event);

    return entry.type != ENTRY_DECISION ? LANE_OTHER : entry.verdict == VERDICT_ALLOW ? LANE_ALLOWED : LANE_REFUSED;
}

/* What makes an event a repeat. Only decisions and losses fold: every change of tier keeps a row of its own. */
static const char *const repeat_keys[] = {"type", "workspace", "agent",  "tier",    "action", "target", "protocol",
                                          "name", "verdict",   "reason", "program", "signal", NULL};

static void forget(struct feed_entry **lane, struct feed_entry *entry) {
    HASH_DEL(*lane, entry);
    json_object_put(entry->event);
    free(entry);
}

static void fold(json_object *event, json_object *earlier) {
    const char *first = json_text(earlier, "firstTime");

    json_set_number(event, "count", MAX(1, json_number(event, "count")) + MAX(1, json_number(earlier, "count")));
    json_set_text(event, "firstTime", first ?: json_text(earlier, "time"));
}

void feed_add(struct feed *feed, json_object *event) {
    struct feed_entry **lane = &feed->lanes[feed_lane(event)];
    struct feed_entry *entry = allocate(struct feed_entry), *earlier = NULL;

    *entry = (struct feed_entry){.event = json_object_get(event), .serial = ++feed->serial};
    item_identify(event, repeat_keys);
    const char *identity = item_identity(event);
    if (feed_lane(event) != LANE_OTHER || field_is(event, "type", "skipped"))
        HASH_FIND_STR(*lane, identity, earlier);
    if (earlier) {
        fold(event, earlier->event);
        forget(lane, earlier);
    } else if (HASH_COUNT(*lane) == FEED_LANE_SIZE) {
        forget(lane, *lane);
    }
    HASH_ADD_KEYPTR(hh, *lane, identity, strlen(identity), entry);
}

static int newest_first(const void *a, const void *b) {
    return (*(struct feed_entry *const *)a)->serial > (*(struct feed_entry *const *)b)->serial ? -1 : 1;
}

json_object *feed_snapshot(const struct feed *feed) {
    json_object *events = must(json_object_new_array());
    struct feed_entry *entries[LANE_COUNT * FEED_LANE_SIZE];
    size_t count = 0;

    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        for (struct feed_entry *entry = feed->lanes[lane]; entry; entry = entry->hh.next)
            entries[count++] = entry;
    qsort(entries, count, sizeof(*entries), newest_first);
    for (size_t i = 0; i < count; i++)
        json_object_array_add(events, json_object_get(entries[i]->event));
    return events;
}

void feed_release(struct feed *feed) {
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        while (feed->lanes[lane])
            forget(&feed->lanes[lane], feed->lanes[lane]);
}
