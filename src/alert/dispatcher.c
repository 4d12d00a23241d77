#include "alert/dispatcher.h"

#include "base/log.h"
#include "base/memory.h"

/* Those that nobody has acknowledged are bounded by their source, and never given up. */
#define MAX_RESOLVED_ENTRIES 10000

void dispatcher_configure(struct dispatcher *dispatcher, const struct alert_settings *settings) {
    size_t count;
    cleanup(freep) struct sink *sinks = sinks_list(settings, &count);
    struct sender *senders = must(calloc(count + 1, sizeof(*senders)));

    for (size_t i = 0; i < dispatcher->sender_count; i++) {
        struct sender *old = &dispatcher->senders[i];
        size_t same = 0;

        while (same < count && !text_equal(sinks[same].name, old->sink.name))
            same++;
        if (same < count) {
            senders[same] = *old;
            continue;
        }
        if (old->transfer) {
            old->transfer->cancelled = true;
            *array_append(dispatcher->abandoned, dispatcher->abandoned_count) = take_ptr(old->transfer);
        }
        sender_release(old);
    }
    for (size_t i = 0; i < count; i++)
        sender_assign(&senders[i], sinks[i]);
    free(take_value(dispatcher->senders, senders));
    dispatcher->sender_count = count;
}

static bool is_owed(const struct dispatcher *dispatcher, const struct outbox_entry *entry) {
    for (size_t i = 0; i < dispatcher->sender_count; i++)
        if (sender_owes(&dispatcher->senders[i], entry))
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
    for (size_t i = 0; i < dispatcher->sender_count; i++) {
        sender_collect(&dispatcher->senders[i], &dispatcher->outbox, now);
        sender_send(&dispatcher->senders[i], &dispatcher->outbox, &dispatcher->origin, now);
        busy |= dispatcher->senders[i].transfer != NULL;
    }
    settle(dispatcher);
    return busy;
}

void dispatcher_finish(struct dispatcher *dispatcher, uint64_t now) {
    /* All first, so that their waits overlap. */
    for (size_t i = 0; i < dispatcher->sender_count; i++)
        if (dispatcher->senders[i].transfer)
            dispatcher->senders[i].transfer->cancelled = true;
    for (size_t i = 0; i < dispatcher->sender_count; i++) {
        if (dispatcher->senders[i].transfer)
            transfer_stop(dispatcher->senders[i].transfer);
        sender_collect(&dispatcher->senders[i], &dispatcher->outbox, now);
    }
}

void dispatcher_release(struct dispatcher *dispatcher) {
    for (size_t i = 0; i < dispatcher->sender_count; i++)
        sender_release(&dispatcher->senders[i]);
    free(dispatcher->senders);
    for (size_t i = 0; i < dispatcher->abandoned_count; i++)
        transfer_free(dispatcher->abandoned[i]);
    free(dispatcher->abandoned);
    outbox_release(&dispatcher->outbox);
}

struct sink_state *dispatcher_states(const struct dispatcher *dispatcher, uint64_t now) {
    struct sink_state *states = must(calloc(dispatcher->sender_count + 1, sizeof(*states)));

    for (size_t i = 0; i < dispatcher->sender_count; i++) {
        const struct sender *sender = &dispatcher->senders[i];

        states[i] = (struct sink_state){
            .name = sender->sink.name,
            .kind = sink_kind_name(sender->sink.kind),
            .error = sender->error,
            .failing_for = sender->error ? now - sender->failing_since : 0,
            .sent = sender->sent,
            .failures = sender->failures,
        };
        for_each_entry (&dispatcher->outbox, entry)
            states[i].waiting += sender_owes(sender, entry);
    }
    return states;
}
