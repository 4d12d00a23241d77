#include "alert/courier.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

#define FIRST_BACKOFF SECOND
#define MAX_BACKOFF (30 * SECOND)

/* People read mail, chat and what plain webhooks feed. These get BURST messages at once, then one each PACE. */
#define BURST 10
#define PACE (10 * SECOND)
#define MAX_SEPARATE_MESSAGES 5

#define MAX_MESSAGE_ITEMS 250
#define MAX_MESSAGE_AGENTS 4096

/* Alertmanager forgets its alerts when it restarts. */
#define REPEAT_INTERVAL MINUTE

static void drop_transfer(struct courier *courier) {
    if (courier->transfer)
        transfer_free(take_ptr(courier->transfer));
    for (; courier->parcel_count; courier->parcel_count--)
        free(courier->parcels[courier->parcel_count - 1].id);
    free(take_ptr(courier->parcels));
}

void courier_release(struct courier *courier) {
    drop_transfer(courier);
    free(courier->sink.name);
    free(courier->url);
    free(courier->error);
}

void courier_assign(struct courier *courier, struct sink sink) {
    cleanup(freep) char *earlier_url = take_value(courier->url, must(strdup(sink.webhook ? sink.webhook->url : "")));

    free(courier->sink.name);
    courier->sink = sink;
    courier->retry_at = courier->backoff = 0; /* the change may be the cure */
    if (earlier_url && !text_equal(earlier_url, courier->url))
        courier->asked_to_wait_until = 0;
}

static const char *workspace_of(const struct outbox_entry *entry) {
    return json_text(entry->notification, "workspace");
}

bool courier_owes(const struct courier *courier, const struct outbox_entry *entry) {
    const struct sink *sink = &courier->sink;

    if (entry->over)
        return false;
    if (sink->kind == SINK_ALERTMANAGER && entry->resolved)
        return !json_flag(entry->told, sink->name);
    if (entry->delivered || json_object_object_get(entry->told, sink->name))
        return false;
    return sink->kind != SINK_EMAIL || mail_recipients(sink->settings, workspace_of(entry))->count > 0;
}

static bool is_due(const struct courier *courier, const struct outbox_entry *entry, uint64_t now) {
    bool repeats = courier->sink.kind == SINK_ALERTMANAGER && !entry->resolved && entry->serial > courier->repeated_to;

    return entry->ready_at <= now && (repeats || courier_owes(courier, entry));
}

/* Workspaces take turns, so that one whose owners the server refuses does not block the rest. */
static const struct outbox_entry *next_to_mail(const struct courier *courier, const struct outbox *outbox,
                                               uint64_t now) {
    const struct outbox_entry *next = NULL;

    for_each_entry (outbox, entry)
        if (is_due(courier, entry, now) && (!next || entry->mailed_at < next->mailed_at))
            next = entry;
    return next;
}

static size_t choose(const struct courier *courier, const struct outbox *outbox, uint64_t now,
                     struct outbox_entry *chosen[static MAX_MESSAGE_ITEMS]) {
    const struct outbox_entry *mail = courier->sink.kind == SINK_EMAIL ? next_to_mail(courier, outbox, now) : NULL;
    const char *workspace = mail ? workspace_of(mail) : NULL;
    size_t count = 0, agents = 0;

    /* A mail that was never tried does not wait out the failure of another. */
    if (now < courier->retry_at && !(mail && !mail->mailed_at))
        return 0;
    for_each_entry (outbox, entry) {
        if (count == MAX_MESSAGE_ITEMS || agents >= MAX_MESSAGE_AGENTS)
            break;
        if (!is_due(courier, entry, now) || (workspace && !text_equal(workspace, workspace_of(entry))))
            continue;
        chosen[count++] = entry;
        agents += json_object_array_length(json_object_object_get(entry->notification, "agents"));
    }
    return count;
}

static bool is_paced(const struct courier *courier) {
    return courier->sink.kind != SINK_JOURNAL && courier->sink.kind != SINK_ALERTMANAGER;
}

/* How many messages may go at once. */
static size_t allowance(const struct courier *courier, uint64_t now) {
    uint64_t spent =
        is_paced(courier) && courier->paced_until > now ? (courier->paced_until - now + PACE - 1) / PACE : 0;

    return BURST - MIN(spent, BURST);
}

void courier_send(struct courier *courier, struct outbox *outbox, const struct origin *origin, uint64_t now) {
    struct outbox_entry *chosen[MAX_MESSAGE_ITEMS];
    struct message_item items[MAX_MESSAGE_ITEMS];

    if (courier->transfer || now < courier->asked_to_wait_until)
        return;
    if (now >= courier->repeat_at) {
        courier->repeat_at = now + REPEAT_INTERVAL;
        courier->repeated_to = 0;
    }
    size_t count = choose(courier, outbox, now, chosen), allowed = allowance(courier, now);
    if (count == 0 || allowed == 0)
        return;
    /* All of them: one that stayed untried would keep the backoff from ever applying. */
    for (size_t i = 0; i < count && courier->sink.kind == SINK_EMAIL; i++)
        chosen[i]->mailed_at = now;
    if (is_paced(courier) && count <= MIN(allowed, MAX_SEPARATE_MESSAGES))
        count = 1; /* else they are a digest */
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct message_item){chosen[i]->notification, chosen[i]->resolved};
        *array_append(courier->parcels, courier->parcel_count) =
            (struct parcel){must(strdup(chosen[i]->id)), chosen[i]->resolved};
    }
    struct message message = {items, count, origin->node, origin->checkpoint(origin->context), clock_wall()};
    courier->transfer = sink_send(&courier->sink, &message);
}

static void note_failure(struct courier *courier, uint64_t now) {
    struct transfer *transfer = courier->transfer;

    if (!courier->error) {
        courier->failing_since = now;
        log_line("cannot send alerts to %s: %s; they wait, and this is tried again", courier->sink.name,
                 transfer->error);
    }
    free(courier->error);
    courier->error = take_ptr(transfer->error);
    courier->failures++;
    courier->backoff = courier->backoff ? MIN(2 * courier->backoff, MAX_BACKOFF) : FIRST_BACKOFF;
    courier->retry_at = now + courier->backoff;
    courier->asked_to_wait_until = now + transfer->retry_after;
}

static void note_success(struct courier *courier, struct outbox *outbox, uint64_t now) {
    if (courier->error)
        log_line("alerts reach %s again", courier->sink.name);
    free(take_ptr(courier->error));
    courier->sent++;
    courier->backoff = 0;
    courier->paced_until = MAX(courier->paced_until, now) + PACE;
    for (size_t i = 0; i < courier->parcel_count; i++) {
        struct outbox_entry *entry = outbox_find(outbox, courier->parcels[i].id);

        if (!entry)
            continue;
        courier->repeated_to = MAX(courier->repeated_to, entry->serial);
        if (courier_owes(courier, entry)) {
            json_set_flag(entry->told, courier->sink.name, courier->parcels[i].resolved);
            outbox_mark_changed(outbox, entry);
        }
    }
}

void courier_collect(struct courier *courier, struct outbox *outbox, uint64_t now) {
    if (!courier->transfer || !courier->transfer->ended)
        return;
    if (!courier->transfer->error)
        note_success(courier, outbox, now);
    else if (!courier->transfer->cancelled)
        note_failure(courier, now);
    drop_transfer(courier);
}
