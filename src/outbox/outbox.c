#include "outbox/outbox.h"

#include <sys/param.h>

#include "base/memory.h"

static void forget(struct outbox *outbox, struct outbox_entry *entry) {
    HASH_DEL(outbox->entries, entry);
    json_object_put(entry->notification);
    json_object_put(entry->told);
    free(entry->id);
    free(entry);
}

void outbox_release(struct outbox *outbox) {
    while (outbox->entries)
        forget(outbox, outbox->entries);
}

struct outbox_entry *outbox_find(const struct outbox *outbox, const char *id) {
    struct outbox_entry *entry;

    HASH_FIND_STR(outbox->entries, id, entry);
    return entry;
}

struct outbox_entry *outbox_restore(struct outbox *outbox, const char *id, json_object *notification,
                                    json_object *told) {
    struct outbox_entry *entry = allocate(struct outbox_entry);

    entry->id = text_copy(id);
    entry->notification = notification;
    entry->told = told;
    entry->serial = ++outbox->last_serial;
    HASH_ADD_KEYPTR(hh, outbox->entries, entry->id, strlen(entry->id), entry);
    return entry;
}

void outbox_post(struct outbox *outbox, const struct notification *notification, uint64_t now) {
    struct outbox_entry *entry = outbox_find(outbox, notification->id);
    scoped_json *encoded = notification_encode(notification);

    if (!entry) {
        entry = outbox_restore(outbox, notification->id, NULL, must(json_object_new_object()));
        entry->posted_at = now;
    }
    if (json_object_equal(entry->notification, encoded))
        return;
    json_object_put(entry->notification);
    entry->notification = take_ptr(encoded);
    entry->ready_at = MIN(now + GATHER_QUIET, entry->posted_at + GATHER_MOST);
    outbox_mark_changed(outbox, entry);
}

void outbox_resolve(struct outbox *outbox, const char *id) {
    struct outbox_entry *entry = outbox_find(outbox, id);

    if (entry && !entry->resolved) {
        entry->resolved = true;
        outbox_mark_changed(outbox, entry);
    }
}

void outbox_mark_changed(struct outbox *outbox, struct outbox_entry *entry) {
    outbox->changed = entry->changed = true;
}

void outbox_mark_stored(struct outbox *outbox) {
    struct outbox_entry *entry, *next;

    if (!take_value(outbox->changed, false))
        return;
    HASH_ITER (hh, outbox->entries, entry, next) {
        entry->changed = false;
        if (entry->over)
            forget(outbox, entry);
    }
}
