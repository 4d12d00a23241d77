#include "record/ages.h"

#include "base/clock.h"
#include "base/memory.h"
#include "record/sidecar.h"

#define AGES_FILE ".ages"
#define AGES_VERSION 1
#define SAVE_INTERVAL (10 * MINUTE) /* what a reboot can take off every age */

void ages_load(struct ages *ages, int directory_fd, struct uptime uptime) {
    scoped_json *saved = sidecar_read(directory_fd, AGES_FILE, AGES_VERSION);
    json_object *list = json_list(saved, "segments");

    for_each_element (list, item) {
        int64_t age = json_number(item, "age");

        *array_append(ages->items, ages->count) = (struct segment_age){json_number(item, "first"), age > 0 ? age : 0};
    }
    /* Nothing is known of the time since another boot, which may have been another machine's. */
    ages->counted_at = field_is(saved, "boot", uptime.boot_id) ? (uint64_t)json_number(saved, "countedAt") : uptime.now;
}

static int save(const struct ages *ages, int directory_fd, const char *boot_id) {
    scoped_json *saved = must(json_object_new_object());

    json_set_text(saved, "boot", boot_id);
    json_set_number(saved, "countedAt", ages->counted_at);
    json_object *list = json_add_array(saved, "segments");
    for (size_t i = 0; i < ages->count; i++) {
        json_object *item = json_append_object(list);

        json_set_number(item, "first", ages->items[i].first);
        json_set_number(item, "age", ages->items[i].age);
    }
    return sidecar_write(directory_fd, AGES_FILE, AGES_VERSION, saved);
}

void ages_update(struct ages *ages, int directory_fd, const struct segments *segments, struct uptime uptime) {
    uint64_t passed = uptime.now > ages->counted_at ? uptime.now - ages->counted_at : 0;
    struct ages next = {.counted_at = uptime.now, .saved_at = ages->saved_at};

    for (size_t i = 0, old = 0; i < segments->count; i++) {
        while (old < ages->count && ages->items[old].first < segments->firsts[i])
            old++;
        bool is_known = old < ages->count && ages->items[old].first == segments->firsts[i];

        *array_append(next.items, next.count) =
            (struct segment_age){segments->firsts[i], is_known ? ages->items[old].age + passed : 0};
        if (!is_known)
            next.saved_at = 0;
    }
    if ((!next.saved_at || uptime.now >= next.saved_at + SAVE_INTERVAL) &&
        save(&next, directory_fd, uptime.boot_id) >= 0)
        next.saved_at = uptime.now;
    ages_release(ages);
    *ages = next;
}

void ages_release(struct ages *ages) {
    free(ages->items);
}
