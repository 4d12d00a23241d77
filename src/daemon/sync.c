#include "daemon/sync.h"

#include <sys/param.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/timer.h"
#include "daemon/alerting.h"
#include "daemon/cluster.h"
#include "daemon/containers.h"
#include "daemon/credentials.h"
#include "daemon/gateway_questions.h"
#include "daemon/given_files.h"
#include "daemon/kubernetes.h"
#include "daemon/limits.h"
#include "daemon/mode_watch.h"
#include "daemon/network.h"
#include "daemon/recorder.h"
#include "daemon/residents.h"
#include "daemon/revocations.h"
#include "daemon/secret_values.h"
#include "daemon/self_check.h"
#include "daemon/shared_places.h"
#include "kernel/rules.h"
#include "kernel/slots.h"
#include "store/raises.h"
#include "store/witnesses.h"
#include "tiers/agents.h"

/* Repeats fold within this time. */
#define BATCH_DELAY (250 * MILLISECOND)
#define BATCH_BYTES (256 << 10)
#define TICK SECOND
#define RULES_GRACE SECOND
#define LONGEST_RULES_GRACE (10 * SECOND) /* or steady changes would keep every unused rule for good */

static bool only_tightens(const struct daemon *daemon, const struct resident *resident) {
    union tier_word now = slot_tier(daemon->kernel, resident->placement.slot);

    return (now.epoch == resident->agent->epoch && !resident->agent->unlocking) || !now.epoch ||
           resident->agent->tier < now.tier;
}

static bool is_done_with(const struct daemon *daemon, const struct resident *resident) {
    return !resident->agent && resident->last_event <= recorder_state(daemon->recorder).written;
}

/* Gives whether there are any. */
static bool put_raises(struct daemon *daemon) {
    bool any = false;

    if (daemon->has_stored_raises)
        store_forget_raises(daemon->store);
    for_each_resident (daemon, resident) {
        if (!resident->agent || !resident->agent->changed || only_tightens(daemon, resident))
            continue;
        uint64_t ceiling = slot_standing(daemon->kernel, resident->placement.slot)->ceiling;

        resident->raised_at = resident->raised_at ?: clock_boot();
        store_put_raise(daemon->store, resident->placement.serial,
                        (struct raise){ceiling, resident->raised_at, resident->is_frozen});
        any = true;
    }
    return any;
}

static void put_changes(struct daemon *daemon) {
    struct incident *incident;

    for_each_resident (daemon, resident)
        if (resident->agent && resident->agent->changed)
            store_put_agent(daemon->store, resident->agent, &resident->placement);
    recovery_put_changes(daemon);
    for_each_resident (daemon, resident) {
        if (is_done_with(daemon, resident))
            store_remove_agent(daemon->store, resident->placement.serial);
        else if (!resident->agent)
            store_end_agent(daemon->store, resident->placement.serial, clock_boot());
    }
    store_put_witnesses(daemon->store, &daemon->tiers, daemon->boot_id, clock_boot());
    if (daemon->tiers.lockdowns_changed)
        store_put_lockdowns(daemon->store, &daemon->tiers);
    for (struct hold *hold = daemon->tiers.holds; hold; hold = hold->hh.next)
        if (hold->changed)
            store_put_hold(daemon->store, hold);
    DL_FOREACH (daemon->tiers.incidents, incident)
        if (incident->changed)
            store_put_incident(daemon->store, incident);
    revocations_put_changes(daemon);
    cluster_put_changes(daemon);
    alerting_put_changes(daemon);
}

static void publish_holds(struct daemon *daemon, bool may_loosen) {
    for_each_resident (daemon, resident) {
        const struct agent *agent = resident->agent;

        if (agent && resident->placement.labelled) {
            enum tier tier = agent_hold_tier(&daemon->tiers, agent),
                      earlier = slot_hold(daemon->kernel, resident->placement.slot);

            slot_set_hold(daemon->kernel, resident->placement.slot, may_loosen ? tier : tier_lower(tier, earlier));
        }
    }
}

static void mark_stored(struct daemon *daemon) {
    struct incident *incident;

    for_each_resident (daemon, resident) {
        if (resident->agent && resident->agent->changed && !recorder_state(daemon->recorder).error) {
            if (!only_tightens(daemon, resident))
                recorder_sync_disk(daemon->recorder);
            if (recorder_state(daemon->recorder).error)
                continue;
            resident_publish_tier(daemon, resident);
            resident->agent->changed = false;
        } else if (is_done_with(daemon, resident)) {
            slot_reset(daemon->kernel, resident->placement.slot, 0);
            secret_values_remove(resident);
            resident_free(daemon, resident);
            daemon->rules_may_be_unused = true;
        }
    }
    witnesses_mark_stored(&daemon->tiers);
    daemon->tiers.lockdowns_changed = false;
    /* A killed daemon may have stored a lifted hold, and left it in the kernel. */
    bool holds_changed = !recorder_state(daemon->recorder).error && !take_value(daemon->has_published_holds, true);
    for (struct hold *hold = daemon->tiers.holds; hold && !recorder_state(daemon->recorder).error; hold = hold->hh.next)
        holds_changed |= take_value(hold->changed, false);
    if (holds_changed)
        publish_holds(daemon, true);
    DL_FOREACH (daemon->tiers.incidents, incident)
        incident->changed = false;
    recovery_mark_stored(&daemon->recovery);
    revocations_mark_stored(daemon);
    cluster_mark_stored(daemon);
    alerting_mark_stored(daemon);
}

static void store_changes(struct daemon *daemon) {
    bool has_raises = put_raises(daemon);

    put_changes(daemon);
    recorder_put_changes(daemon->recorder);
    const char *error = store_commit(daemon->store);

    if (error && !daemon->store_error)
        log_line("cannot store holds and alerts: %s; they stay in force, and this is tried again", error);
    free(take_value(daemon->store_error, text_copy(error)));
    recorder_write_notes(daemon->recorder, !error);
    if (error)
        return;
    daemon->has_stored_raises = has_raises;
    mark_stored(daemon);
}

void sync_soon(struct daemon *daemon) {
    if (daemon->sync_timer && sd_event_source_get_enabled(daemon->sync_timer, NULL) == 0)
        timer_arm(daemon->sync_timer, BATCH_DELAY);
}

/*
 * A demotion reaches the kernel first, so that no disk delays it; a promotion only once it is recorded and stored. The
 * ring is released last, so that a kill loses nothing.
 */
void daemon_sync(struct daemon *daemon) {
    recorder_scan(daemon->recorder);
    for_each_resident (daemon, resident)
        resident_review_promotion(daemon, resident);
    cluster_run(daemon);
    for_each_resident (daemon, resident)
        if (resident->agent && resident->agent->changed && only_tightens(daemon, resident))
            resident_publish_tier(daemon, resident);
    if (recorder_state(daemon->recorder).has_notes)
        publish_holds(daemon, false);
    transits_review(daemon);
    doors_reconcile(daemon);
    self_check_files(daemon);
    recorder_write(daemon->recorder);
    for_each_resident (daemon, resident)
        if (take_value(resident->has_cut_sockets, false))
            network_reset_cut(daemon, resident);
    store_changes(daemon);
    recorder_release(daemon->recorder);
    if (daemon->server)
        server_push(daemon->server);

    /* A hook wakes the daemon for an ordinary event only if the ring was empty. */
    struct recorder_state state = recorder_state(daemon->recorder);
    if ((state.head != state.released || state.has_unsynced) && !state.error)
        sync_soon(daemon);
}

void daemon_refresh(struct daemon *daemon) {
    for_each_resident (daemon, resident)
        resident_refresh(daemon, resident);
    daemon_sync(daemon);
}

const char *sync_error(const struct daemon *daemon) {
    int error = recorder_state(daemon->recorder).error;

    return error ? strerror(-error) : daemon->store_error;
}

void sweep_rules_later(struct daemon *daemon) {
    uint64_t now = clock_boot();

    daemon->sweep_rules_by = daemon->sweep_rules_by ?: now + LONGEST_RULES_GRACE;
    daemon->keep_rules_until = MIN(now + RULES_GRACE, daemon->sweep_rules_by);
    daemon->rules_may_be_unused = true;
}

static int on_ring(sd_event_source *source, int fd, uint32_t events, void *context) {
    struct daemon *daemon = context;

    (void)source, (void)fd, (void)events;
    recorder_scan(daemon->recorder);
    struct recorder_state state = recorder_state(daemon->recorder);
    if (state.has_notes || (state.scanned - state.released > BATCH_BYTES && !state.error))
        daemon_sync(daemon);
    else
        sync_soon(daemon);
    return 0;
}

static int on_batch_due(sd_event_source *source, uint64_t now, void *context) {
    struct daemon *daemon = context;

    (void)source, (void)now;
    daemon_sync(daemon);
    recorder_sync_disk_if_due(daemon->recorder);
    return 0;
}

static int on_tick(sd_event_source *source, uint64_t now, void *context) {
    struct daemon *daemon = context;

    (void)now;
    recorder_beat(daemon->recorder);
    self_check_all(daemon);
    daemon_refresh(daemon);
    mode_review(daemon);
    limits_tick(daemon);
    network_tick(daemon);
    containers_tick(daemon);
    shared_places_tick(daemon);
    given_files_tick(daemon);
    kubernetes_tick(daemon);
    doors_tick(daemon);
    credentials_tick(daemon);
    recorder_sync_disk(daemon->recorder);
    tiers_expire(&daemon->tiers, clock_boot());
    if (clock_boot() > daemon->keep_rules_until && take_value(daemon->rules_may_be_unused, false)) {
        daemon->sweep_rules_by = 0;
        rules_sweep(daemon->kernel);
    }
    timer_arm_in_step(source, TICK);
    return 0;
}

int sync_start(struct daemon *daemon) {
    int r = sd_event_add_io(daemon->loop, &daemon->ring_source, recorder_state(daemon->recorder).ring_fd,
                            EPOLLIN | EPOLLET, on_ring, daemon);

    if (r < 0)
        return log_error(r, "cannot set up the event loop: %s", strerror(-r));
    daemon->sync_timer = timer_new(daemon->loop, on_batch_due, daemon);
    daemon->tick_timer = timer_new(daemon->loop, on_tick, daemon);
    timer_arm(daemon->sync_timer, 0);
    timer_arm(daemon->tick_timer, TICK);
    return 0;
}
