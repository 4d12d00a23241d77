#include "alert/sender.h"

#include <sys/param.h>

#include "base/backoff.h"
#include "base/log.h"
#include "base/memory.h"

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

static void drop_transfer(struct sender *sender) {
    if (sender->transfer)
        transfer_free(take_ptr(sender->transfer));
    for (; sender->batch_count; sender->batch_count--)
        free(sender->batches[sender->batch_count - 1].id);
    free(take_ptr(sender->batches));
}

void sender_release(struct sender *sender) {
    drop_transfer(sender);
    free(sender->sink.name);
    free(sender->url);
    free(sender->error);
}

void sender_assign(struct sender *sender, struct sink sink) {
    cleanup(freep) char *earlier_url = take_value(sender->url, text_copy(sink.webhook ? sink.webhook->url : ""));

    free(sender->sink.name);
    sender->sink = sink;
    sender->retry_at = sender->failures_in_a_row = 0; /* the change may be the cure */
    if (earlier_url && !text_equal(earlier_url, sender->url))
        sender->asked_to_wait_until = 0;
}

static const char *workspace_of(const struct outbox_entry *entry) {
    return json_text(entry->notification, "workspace");
}

bool sender_owes(const struct sender *sender, const struct outbox_entry *entry) {
    const struct sink *sink = &sender->sink;

    if (entry->over)
        return false;
    if (sink->kind == SINK_ALERTMANAGER && entry->resolved)
        return !json_flag(entry->told, sink->name);
    if (entry->delivered || json_object_object_get(entry->told, sink->name))
        return false;
    return sink->kind != SINK_EMAIL || mail_recipients(sink->settings, workspace_of(entry))->count > 0;
}

static bool is_due(const struct sender *sender, const struct outbox_entry *entry, uint64_t now) {
    bool repeats = sender->sink.kind == SINK_ALERTMANAGER && !entry->resolved && entry->serial > sender->repeated_to;

    return entry->ready_at <= now && (repeats || sender_owes(sender, entry));
}

/* Workspaces take turns, so that one whose owners the server refuses does not block the rest. */
static const struct outbox_entry *next_to_mail(const struct sender *sender, const struct outbox *outbox, uint64_t now) {
    const struct outbox_entry *next = NULL;

    for_each_entry (outbox, entry)
        if (is_due(sender, entry, now) && (!next || entry->mailed_at < next->mailed_at))
            next = entry;
    return next;
}

static size_t choose(const struct sender *sender, const struct outbox *outbox, uint64_t now,
                     struct outbox_entry *chosen[static MAX_MESSAGE_ITEMS]) {
    const struct outbox_entry *mail = sender->sink.kind == SINK_EMAIL ? next_to_mail(sender, outbox, now) : NULL;
    const char *workspace = mail ? workspace_of(mail) : NULL;
    size_t count = 0, agents = 0;

    /* A mail that was never tried does not wait out the failure of another. */
    if (now < sender->retry_at && !(mail && !mail->mailed_at))
        return 0;
    for_each_entry (outbox, entry) {
        if (count == MAX_MESSAGE_ITEMS || agents >= MAX_MESSAGE_AGENTS)
            break;
        if (!is_due(sender, entry, now) || (workspace && !text_equal(workspace, workspace_of(entry))))
            continue;
        chosen[count++] = entry;
        agents += json_object_array_length(json_object_object_get(entry->notification, "agents"));
    }
    return count;
}

static bool is_paced(const struct sender *sender) {
    return sender->sink.kind != SINK_JOURNAL && sender->sink.kind != SINK_ALERTMANAGER;
}

/* How many messages may go at once. */
static size_t allowance(const struct sender *sender, uint64_t now) {
    uint64_t spent = is_paced(sender) && sender->paced_until > now ? (sender->paced_until - now + PACE - 1) / PACE : 0;

    return BURST - MIN(spent, BURST);
}

void sender_send(struct sender *sender, struct outbox *outbox, const struct origin *origin, uint64_t now) {
    struct outbox_entry *chosen[MAX_MESSAGE_ITEMS];
    struct message_item items[MAX_MESSAGE_ITEMS];

    if (sender->transfer || now < sender->asked_to_wait_until)
        return;
    if (now >= sender->repeat_at) {
        sender->repeat_at = now + REPEAT_INTERVAL;
        sender->repeated_to = 0;
    }
    size_t count = choose(sender, outbox, now, chosen), allowed = allowance(sender, now);
    if (count == 0 || allowed == 0)
        return;
    /* All of them: one that stayed untried would keep the backoff from ever applying. */
    for (size_t i = 0; i < count && sender->sink.kind == SINK_EMAIL; i++)
        chosen[i]->mailed_at = now;
    if (is_paced(sender) && count <= MIN(allowed, MAX_SEPARATE_MESSAGES))
        count = 1; /* else they are a digest */
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct message_item){chosen[i]->notification, chosen[i]->resolved};
        *array_append(sender->batches, sender->batch_count) =
            (struct batch){text_copy(chosen[i]->id), chosen[i]->resolved};
    }
    struct message message = {items, count, origin->node, origin->checkpoint(origin->context), clock_wall()};
    sender->transfer = sink_send(&sender->sink, &message);
}

static void note_failure(struct sender *sender, uint64_t now) {
    struct transfer *transfer = sender->transfer;

    if (!sender->error) {
        sender->failing_since = now;
        log_line("cannot send alerts to %s: %s; they wait, and this is tried again", sender->sink.name,
                 transfer->error);
    }
    free(sender->error);
    sender->error = take_ptr(transfer->error);
    sender->failures++;
    sender->retry_at = now + backoff(++sender->failures_in_a_row, FIRST_BACKOFF, MAX_BACKOFF);
    sender->asked_to_wait_until = now + transfer->retry_after;
}

static void note_success(struct sender *sender, struct outbox *outbox, uint64_t now) {
    if (sender->error)
        log_line("alerts reach %s again", sender->sink.name);
    free(take_ptr(sender->error));
    sender->sent++;
    sender->failures_in_a_row = 0;
    sender->paced_until = MAX(sender->paced_until, now) + PACE;
    for (size_t i = 0; i < sender->batch_count; i++) {
        struct outbox_entry *entry = outbox_find(outbox, sender->batches[i].id);

        if (!entry)
            continue;
        sender->repeated_to = MAX(sender->repeated_to, entry->serial);
        if (sender_owes(sender, entry)) {
            json_set_flag(entry->told, sender->sink.name, sender->batches[i].resolved);
            outbox_mark_changed(outbox, entry);
        }
    }
}

void sender_collect(struct sender *sender, struct outbox *outbox, uint64_t now) {
    if (!sender->transfer || !sender->transfer->ended)
        return;
    if (!sender->transfer->error)
        note_success(sender, outbox, now);
    else if (!sender->transfer->cancelled)
        note_failure(sender, now);
    drop_transfer(sender);
}
