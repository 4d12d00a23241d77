#include "broker/revocations.h"

#include "broker/private.h"
#include "node/recorder.h"

struct revocations {
    struct revocation *items;
    size_t count;
    char *restoring; /* the name of one that goes once the store has lost it */
    bool changed;
};

int revocations_start(struct broker *broker) {
    struct revocations *all = broker->revocations = allocate(struct revocations);

    return store_load_revocations(node_store(broker->node), &all->items, &all->count);
}

static void forget(struct revocations *all, struct revocation *revocation) {
    free(revocation->name);
    free(revocation->by);
    free(revocation->reason);
    *revocation = all->items[--all->count];
}

void revocations_stop(struct broker *broker) {
    cleanup(freep) struct revocations *all = take_ptr(broker->revocations);

    if (!all)
        return;
    while (all->count)
        forget(all, &all->items[all->count - 1]);
    free(all->items);
    free(all->restoring);
}

static struct revocation *find(const struct revocations *all, const char *name) {
    for (size_t i = 0; i < all->count; i++)
        if (text_equal(all->items[i].name, name))
            return &all->items[i];
    return NULL;
}

const struct revocation *revocation_of(struct broker *broker, const char *name) {
    return find(broker->revocations, name);
}

void revocations_put_changes(void *context) {
    struct broker *broker = context;
    const struct revocations *all = broker->revocations;

    if (!all->changed)
        return;
    store_forget_revocations(node_store(broker->node));
    for (size_t i = 0; i < all->count; i++)
        if (!text_equal(all->items[i].name, all->restoring ?: ""))
            store_put_revocation(node_store(broker->node), &all->items[i]);
}

void revocations_mark_stored(void *context) {
    struct broker *broker = context;
    struct revocations *all = broker->revocations;

    if (!all->changed || (all->restoring && recorder_state(node_recorder(broker->node)).error))
        return;
    cleanup(freep) char *restored = take_ptr(all->restoring);
    if (restored)
        forget(all, find(all, restored));
    all->changed = false;
}

static void queue_credential(struct broker *broker, const char *name, const char *event, const char *by,
                             const char *reason) {
    struct entry entry = {.type = ENTRY_CREDENTIAL, .credential = name, .event = event, .by = by, .reason = reason};

    recorder_queue(node_recorder(broker->node), 0, &entry);
    broker->revocations->changed = true;
}

static void add(struct broker *broker, const char *name, const char *by, const char *reason, uint64_t since) {
    struct revocations *all = broker->revocations;

    if (text_equal(name, all->restoring ?: ""))
        free(take_ptr(all->restoring));
    if (find(all, name))
        forget(all, find(all, name));
    *array_append(all->items, all->count) =
        (struct revocation){text_copy(name), text_copy(by), text_copy(reason), since};
    all->changed = true;
}

void revocations_revoke(struct broker *broker, const char *name, const char *by, const char *reason, uint64_t since) {
    add(broker, name, by, reason, since);
    queue_credential(broker, name, "revoke", by, reason);
}

void revocations_restore(struct broker *broker, const char *name, const char *by, const char *reason) {
    text_replace(&broker->revocations->restoring, name);
    queue_credential(broker, name, "restore", by, reason);
}

size_t revocations_list(struct broker *broker, const struct revocation **ret) {
    *ret = broker->revocations->items;
    return broker->revocations->count;
}

unsigned revocations_recover(void *context, const struct replay *replay) {
    unsigned count = 0;

    json_object_object_foreach (replay->revoked, credential, line) {
        struct entry entry = entry_of(line);
        uint64_t since = 0;

        if (revocation_of(context, credential))
            continue;
        time_parse(entry.time ?: "", &since);
        add(context, credential, entry.by ?: "unknown", entry.reason, since);
        count++;
    }
    return count;
}
