#include "node/commit.h"

#include <utlist.h>

#include "base/log.h"
#include "node/binding.h"
#include "node/network.h"
#include "node/private.h"
#include "node/recorder.h"
#include "node/secret_values.h"
#include "node/self_check.h"
#include "store/raises.h"
#include "store/witnesses.h"
#include "tiers/agents.h"

static bool only_tightens(const struct node *node, const struct managed_agent *managed) {
    union tier_word now = slot_tier(node->kernel, managed->spec.slot);

    return (now.epoch == managed->agent->epoch && !managed->agent->unlocking) || !now.epoch ||
           managed->agent->tier < now.tier;
}

static bool is_done_with(const struct node *node, const struct managed_agent *managed) {
    return !managed->agent && managed->last_event <= recorder_state(node->recorder).written;
}

/* Returns whether there are any. */
static bool put_raises(struct node *node) {
    bool any = false;

    if (node->commit.has_stored_raises)
        store_forget_raises(node->store);
    for_each_managed (node, managed) {
        if (!managed->agent || !managed->agent->changed || only_tightens(node, managed))
            continue;
        uint64_t ceiling = slot_standing(node->kernel, managed->spec.slot)->ceiling;

        managed->raised_at = managed->raised_at ?: clock_boot();
        store_put_raise(node->store, managed->spec.serial,
                        (struct raise){ceiling, managed->raised_at, managed->is_frozen});
        any = true;
    }
    return any;
}

static void put_changes(struct node *node) {
    struct incident *incident;

    for_each_managed (node, managed)
        if (managed->agent && managed->agent->changed)
            store_put_agent(node->store, managed->agent, &managed->spec);
    recovery_put_changes(node);
    for_each_managed (node, managed) {
        if (is_done_with(node, managed))
            store_remove_agent(node->store, managed->spec.serial);
        else if (!managed->agent)
            store_end_agent(node->store, managed->spec.serial, clock_boot());
    }
    store_put_witnesses(node->store, &node->tiers, node->boot_id, clock_boot());
    if (node->tiers.lockdowns_changed)
        store_put_lockdowns(node->store, &node->tiers);
    for (struct hold *hold = node->tiers.holds; hold; hold = hold->hh.next)
        if (hold->changed)
            store_put_hold(node->store, hold);
    DL_FOREACH (node->tiers.incidents, incident)
        if (incident->changed)
            store_put_incident(node->store, incident);
    call_features(node, put_changes);
}

static void publish_holds(struct node *node, bool may_loosen) {
    for_each_managed (node, managed) {
        const struct agent *agent = managed->agent;

        if (agent && managed->spec.labelled) {
            enum tier tier = agent_hold_tier(&node->tiers, agent),
                      earlier = slot_hold(node->kernel, managed->spec.slot);

            slot_set_hold(node->kernel, managed->spec.slot, may_loosen ? tier : tier_lower(tier, earlier));
        }
    }
}

static void mark_stored(struct node *node) {
    struct incident *incident;

    for_each_managed (node, managed) {
        if (managed->agent && managed->agent->changed && !recorder_state(node->recorder).error) {
            if (!only_tightens(node, managed))
                recorder_sync_disk(node->recorder);
            if (recorder_state(node->recorder).error)
                continue;
            managed_publish_tier(node, managed);
            managed->agent->changed = false;
        } else if (is_done_with(node, managed)) {
            slot_reset(node->kernel, managed->spec.slot, 0);
            secret_values_remove(managed);
            managed_free(node, managed);
            node->rules.may_be_unused = true;
        }
    }
    witnesses_mark_stored(&node->tiers);
    node->tiers.lockdowns_changed = false;
    /* A killed daemon may have stored a lifted hold, and left it in the kernel. */
    bool holds_changed = !recorder_state(node->recorder).error && !take_value(node->commit.has_published_holds, true);
    for (struct hold *hold = node->tiers.holds; hold && !recorder_state(node->recorder).error; hold = hold->hh.next)
        holds_changed |= take_value(hold->changed, false);
    if (holds_changed)
        publish_holds(node, true);
    DL_FOREACH (node->tiers.incidents, incident)
        incident->changed = false;
    node->recovery.is_stored = true;
    call_features(node, mark_stored);
}

static void store_changes(struct node *node) {
    bool has_raises = put_raises(node);

    put_changes(node);
    recorder_put_changes(node->recorder);
    const char *error = store_commit(node->store);

    if (error && !node->commit.store_error)
        log_line("cannot store holds and alerts: %s; they stay in force, and this is tried again", error);
    text_replace(&node->commit.store_error, error);
    recorder_write_entries(node->recorder, !error);
    if (error)
        return;
    node->commit.has_stored_raises = has_raises;
    mark_stored(node);
}

/*
 * A demotion reaches the kernel first, so that no disk delays it; a promotion only once it is recorded and stored. The
 * ring is released last, so that a kill loses nothing.
 */
const char *node_commit(struct node *node) {
    recorder_scan(node->recorder);
    for_each_managed (node, managed)
        managed_review_promotion(node, managed);
    call_features(node, change_tiers);
    for_each_managed (node, managed)
        if (managed->agent && managed->agent->changed && only_tightens(node, managed))
            managed_publish_tier(node, managed);
    if (recorder_state(node->recorder).has_entries)
        publish_holds(node, false);
    call_features(node, react);
    self_check_files(node);
    recorder_write(node->recorder);
    for_each_managed (node, managed)
        if (take_value(managed->has_cut_sockets, false))
            network_reset_cut(node, managed);
    store_changes(node);
    recorder_release(node->recorder);
    if (node->server)
        server_push(node->server);

    /* A hook wakes the daemon for an ordinary event only if the ring was empty. */
    struct recorder_state state = recorder_state(node->recorder);
    if ((state.head != state.released || state.has_unsynced) && !state.error)
        node_commit_soon(node);
    return node_commit_error(node);
}

const char *node_commit_error(const struct node *node) {
    int error = recorder_state(node->recorder).error;

    return error ? strerror(-error) : node->commit.store_error;
}

const char *node_store_error(const struct node *node) {
    return node->commit.store_error;
}
