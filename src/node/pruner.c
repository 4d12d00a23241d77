#include "node/pruner.h"

#include <inttypes.h>
#include <utlist.h>

#include "base/log.h"
#include "base/space.h"
#include "node/commit.h"
#include "node/private.h"
#include "node/recorder.h"
#include "tiers/incidents.h"

#define RETRY_DELAY (10 * SECOND)

void pruner_init(struct pruner *pruner, struct node *node) {
    *pruner = (struct pruner){0};
    retention_init(&pruner->retention, recorder_record(node->recorder), (struct uptime){node->boot_id, clock_boot()});
}

void pruner_release(struct pruner *pruner) {
    keeping_freep(&pruner->keeping);
    retention_release(&pruner->retention);
}

static struct line_selection *select_open_incidents(const struct node *node) {
    struct line_selection *selection = selection_new(retention_kept_room(node->config->retention));
    const struct incident *incident;

    DL_FOREACH (node->tiers.incidents, incident) {
        if (incident->acknowledged)
            continue;
        selection_want_incident(selection, incident->workspace, incident->own_id, incident->opened_at);
        selection_want_incident(selection, incident->workspace, incident_id(incident), incident->opened_at);
        for (size_t i = 0; i < incident->agent_count; i++)
            selection_want_agent(selection, incident->workspace, incident->agents[i], incident->opened_at);
    }
    return selection;
}

/* Only the segments up to `through` go for now. */
static void hold_up(struct pruner *pruner, struct node *node, uint64_t through, int error) {
    retention_shorten(&pruner->retention, node->config->retention, through, &pruner->pruning);
    if (pruner->pruning.segments)
        return;
    if (!take_value(pruner->is_held_up, true))
        log_line("cannot keep the lines of open incidents: %s; pruning waits until it can, or they are acknowledged",
                 strerror(-error));
    pruner->retry_at = clock_boot() + RETRY_DELAY;
    if (pruner->keeping)
        keeping_free(take_ptr(pruner->keeping));
}

static void begin(struct pruner *pruner, struct node *node) {
    struct uptime uptime = {node->boot_id, clock_boot()};
    struct pruning *pruning = &pruner->pruning;

    if (uptime.now < pruner->retry_at ||
        retention_review(&pruner->retention, node->config->retention, uptime, pruning) <= 0)
        return;
    int r =
        keeping_start(record_directory(recorder_record(node->recorder)), pruning->after, pruning->through,
                      pruner->has_pruned ? &pruner->last_kept : NULL, select_open_incidents(node), &pruner->keeping);
    if (r < 0)
        hold_up(pruner, node, pruning->after, r);
}

static void alert_of_loss(struct node *node, uint64_t lines) {
    cleanup(freep) char *reason = format("%" PRIu64 " did not fit in the %" PRIu64 " KiB that pruning keeps for open "
                                         "incidents. Acknowledge those that are dealt with, or raise record.maxSize",
                                         lines, retention_kept_room(node->config->retention) >> 10);

    node_raise_alert(node, ALL_WORKSPACES, TRIGGER_RECORD, "lines of open incidents were pruned", reason);
}

static void alert_of_change(struct node *node) {
    node_raise_alert(node, ALL_WORKSPACES, TRIGGER_RECORD, "lines of open incidents were changed",
                     "the file in which pruning keeps them was changed, damaged or removed. What there was of "
                     "it is now " RECORD_DIRECTORY "/" CHANGED_KEPT_FILE);
}

static void queue_pruning(struct pruner *pruner, struct node *node, struct kept kept) {
    struct pruning *pruning = &pruner->pruning;

    if (kept.error)
        hold_up(pruner, node, kept.through, kept.error);
    if (!pruner->keeping)
        return;
    pruning->kept = kept.digest;
    pruning->kept_was_changed = kept.was_changed;
    log_line("pruning the record by %s, up to line %" PRIu64, pruning->reason, pruning->through);
    struct entry entry = pruning_entry(pruning);
    recorder_queue(node->recorder, 0, &entry);
    if (kept.lost)
        alert_of_loss(node, kept.lost);
    if (kept.was_changed)
        alert_of_change(node);
    pruner->is_queued = true;
    pruner->is_held_up = false;
    node_commit(node);
}

static bool is_stored(void *store, const char *hash) {
    return store_has_policy(store, hash);
}

/* The line comes first, so that a kill leaves a record that verifies. But on a full disk it needs the room. */
static void finish_once_recorded(struct pruner *pruner, struct node *node) {
    recorder_sync_disk(node->recorder);
    struct recorder_state state = recorder_state(node->recorder);
    if (((state.error || state.has_entries) && !is_out_of_space(state.error)) || keeping_commit(pruner->keeping) < 0)
        return;
    pruner->last_kept = pruner->pruning.kept;
    pruner->has_pruned = true;
    policies_prune(record_directory(recorder_record(node->recorder)), pruner->pruning.through, is_stored, node->store);
    record_prune(recorder_record(node->recorder), pruner->pruning.through);
    keeping_free(take_ptr(pruner->keeping));
    pruner->is_queued = false;
}

bool pruner_run(struct pruner *pruner, struct node *node) {
    if (!pruner->keeping)
        begin(pruner, node);
    if (!pruner->keeping)
        return false;
    const struct kept *kept = keeping_result(pruner->keeping);
    if (!kept)
        return true;
    if (!pruner->is_queued)
        queue_pruning(pruner, node, *kept);
    if (pruner->is_queued)
        finish_once_recorded(pruner, node);
    return false;
}
