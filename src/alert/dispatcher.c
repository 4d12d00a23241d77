#include "alert/dispatcher.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

/* Those that nobody has acknowledged are bounded by their source, and never given up. */
#define MAX_RESOLVED_ENTRIES 10000

void dispatcher_configure(struct dispatcher *dispatcher, const struct alert_settings *settings) {
    size_t count;
    cleanup(freep) struct sink *sinks = sinks_list(settings, &count);
    struct courier *couriers = must(calloc(count + 1, sizeof(*couriers)));

    for (size_t i = 0; i < dispatcher->courier_count; i++) {
        struct courier *old = &dispatcher->couriers[i];
        size_t same = 0;

        while (same < count && !text_equal(sinks[same].name, old->sink.name))
            same++;
        if (same < count) {
            couriers[same] = *old;
            continue;
        }
        if (old->transfer) {
            old->transfer->cancelled = true;
            *array_append(dispatcher->abandoned, dispatcher->abandoned_count) = take_ptr(old->transfer);
        }
        courier_release(old);
    }
    for (size_t i = 0; i < count; i++)
        courier_assign(&couriers[i], sinks[i]);
    free(dispatcher->couriers);
    dispatcher->couriers = couriers;
    dispatcher->courier_count = count;
}

static bool is_owed(const struct dispatcher *dispatcher, const struct outbox_entry *entry) {
    for (size_t i = 0; i < dispatcher->courier_count; i++)
        if (courier_owes(&dispatcher->couriers[i], entry))
            return true;
    return false;
}

static void settle(struct dispatcher *dispatcher) {
    struct outbox *outbox = &dispatcher->outbox;
    size_t resolved = 0;

    for_each_entry (outbox, entry)
        resolved += entry->resolved && !entry->over;
    for_each_entry (outbox, entry) {
        if (entry->over || (entry->delivered && !entry->resolved))
            continue;
        if (is_owed(dispatcher, entry)) {
            if (!entry->resolved || resolved <= MAX_RESOLVED_ENTRIES)
                continue;
            log_line("gave up on sending alert %s: it is acknowledged, and %d such wait", entry->id,
                     MAX_RESOLVED_ENTRIES);
        }
        entry->delivered = true;
        entry->over = entry->resolved;
        resolved -= entry->over;
        outbox_mark_changed(outbox, entry);
    }
}

bool dispatcher_run(struct dispatcher *dispatcher, uint64_t now) {
    bool busy = false;

    while (dispatcher->abandoned_count && dispatcher->abandoned[dispatcher->abandoned_count - 1]->ended)
        transfer_free(dispatcher->abandoned[--dispatcher->abandoned_count]);
    for (size_t i = 0; i < dispatcher->courier_count; i++) {
        courier_collect(&dispatcher->couriers[i], &dispatcher->outbox, now);
        courier_send(&dispatcher->couriers[i], &dispatcher->outbox, &dispatcher->origin, now);
        busy |= dispatcher->couriers[i].transfer != NULL;
    }
    settle(dispatcher);
    return busy;
}

void dispatcher_finish(struct dispatcher *dispatcher, uint64_t now) {
    /* All first, so that their waits overlap. */
    for (size_t i = 0; i < dispatcher->courier_count; i++)
        if (dispatcher->couriers[i].transfer)
            dispatcher->couriers[i].transfer->cancelled = true;
    for (size_t i = 0; i < dispatcher->courier_count; i++) {
        if (dispatcher->couriers[i].transfer)
            transfer_stop(dispatcher->couriers[i].transfer);
        courier_collect(&dispatcher->couriers[i], &dispatcher->outbox, now);
    }
}

void dispatcher_release(struct dispatcher *dispatcher) {
    for (size_t i = 0; i < dispatcher->courier_count; i++)
        courier_release(&dispatcher->couriers[i]);
    free(dispatcher->couriers);
    for (size_t i = 0; i < dispatcher->abandoned_count; i++)
        transfer_free(dispatcher->abandoned[i]);
    free(dispatcher->abandoned);
    outbox_release(&dispatcher->outbox);
}

struct sink_state *dispatcher_states(const struct dispatcher *dispatcher, uint64_t now) {
    struct sink_state *states = must(calloc(dispatcher->courier_count + 1, sizeof(*states)));

    for (size_t i = 0; i < dispatcher->courier_count; i++) {
        const struct courier *courier = &dispatcher->couriers[i];

        states[i] = (struct sink_state){
            .name = courier->sink.name,
            .kind = sink_kind_name(courier->sink.kind),
            .error = courier->error,
            .failing_for = courier->error ? now - courier->failing_since : 0,
            .sent = courier->sent,
            .failures = courier->failures,
        };
        for_each_entry (&dispatcher->outbox, entry)
            states[i].waiting += courier_owes(courier, entry);
    }
    return states;
}
