/* What happens to a resident: its events, what no event told, and its end. */

#include <sys/param.h>

#include "base/clock.h"
#include "daemon/event_text.h"
#include "daemon/kubernetes.h"
#include "daemon/learning.h"
#include "daemon/metrics.h"
#include "daemon/notes.h"
#include "daemon/recorder.h"
#include "daemon/residents.h"
#include "host/cgroup.h"
#include "kernel/slots.h"
#include "tiers/agents.h"
#include "tiers/signals.h"

/* A hook lowers the tier a moment before it reports that. */
#define REPORT_DELAY (500 * MILLISECOND)

static void set_waiting(struct daemon *daemon, struct resident *resident, bool waiting) {
    if (resident->agent->waiting == waiting)
        return;
    agent_set_waiting(&daemon->tiers, resident->agent, waiting, clock_boot());
    /* A pod has one start and one end, unless it is killed between. */
    if (!resident_pod_uid(resident) || resident->end_reason)
        note_agent(daemon, resident, waiting ? "end" : "start", NULL, take_ptr(resident->end_reason));
}

void resident_take_blame(struct daemon *daemon, struct resident *resident, const struct event *event,
                         const char *pattern, const char *cause) {
    struct sighting sighting = {
        .at = event->time,
        .epoch = event->epoch,
        .pattern = pattern,
        .reason = cause,
        .target = event->target_id,
        .unlisted =
            event->allowed_at == TIER_NONE && !reason_is_cap(event->reason) && event->reason != REASON_REFUSED_UPSTREAM,
        .in_practice = event->tier == TIER_PRACTICE,
        .spent = event->flags & EVENT_SPENT,
        .signal = event->signal,
        .dropped_to = event->dropped_to,
    };
    tiers_observe(&daemon->tiers, resident->agent, &sighting, clock_boot());
    if (event->signal == SIGNAL_NONE)
        return;
    resident->signal_seen_at = MAX(resident->signal_seen_at, event->time);
    learning_stop(daemon, resident, "kernel", cause);
}

void resident_observe(struct daemon *daemon, const struct event *event) {
    struct resident *resident = resident_of_event(daemon, event);

    if (resident && resident->agent)
        tally_decision(metrics_of(daemon, resident->agent), event);
    if (resident && (event->flags & EVENT_RESETS))
        resident->has_cut_sockets = true;
    if (!(event->flags & EVENT_BLAMABLE) || !resident || !resident->agent || resident->is_unheeded)
        return;
    cleanup(freep) char *pattern = event_pattern(event, &resident->secret_values);
    cleanup(freep) char *cause = event->signal == SIGNAL_NONE ? NULL : event_cause(event, &resident->secret_values);
    resident_take_blame(daemon, resident, event, pattern, cause);
}

void resident_charge_lost_signal(struct daemon *daemon, struct agent *agent, uint64_t at, enum tier to) {
    struct sighting sighting = {
        .at = at,
        .epoch = agent->epoch,
        .pattern = "unrecorded signal",
        .reason = "a signal whose record was lost",
        .signal = SIGNAL_SINGLE,
        .dropped_to = to,
    };

    tiers_observe(&daemon->tiers, agent, &sighting, clock_boot());
}

static void catch_up_on_drops(struct daemon *daemon, struct resident *resident, uint64_t delay) {
    const volatile struct standing *standing = slot_standing(daemon->kernel, resident->placement.slot);
    struct agent *agent = resident->agent;
    bool is_locked = agent->locked_from != TIER_NONE;
    /* A lockdown's ceiling is no drop, and may hide one. */
    union tier_word ceiling = {is_locked || agent->unlocking ? standing->drop : standing->ceiling};
    union tier_word now = tier_in_force(ceiling.bits, standing->drop);
    uint64_t lowered_at = now.lowered_ms * MILLISECOND, signalled_at = standing->signalled_at,
             settled = clock_boot() - delay;

    recorder_scan(daemon->recorder);
    agent_expire_loan(&daemon->tiers, agent, clock_boot());
    /* No event is on its way for a ceiling that a killed daemon lowered, and the next sync would raise it again. */
    bool is_due = lowered_at <= settled || (ceiling.bits == standing->ceiling && ceiling.tier < agent->tier);
    if (now.epoch == agent->epoch && now.tier < agent_own_tier(agent) && is_due)
        resident_charge_lost_signal(daemon, agent, lowered_at, now.tier);
    /* Under a lockdown a signal leaves only its time. The lockdown, and each signal paid for, has set `lowered_at`. */
    if (is_locked && agent->locked_from > TIER_PRACTICE && agent->lowered_at && signalled_at <= settled &&
        signalled_at > MAX(resident->signal_seen_at, agent->lowered_at + MILLISECOND))
        resident_charge_lost_signal(daemon, agent, signalled_at, agent->locked_from - 1);
    /* Only now, or a signal that both the record and the ring have would cost two tiers. */
    enum tier recorded = take_value(resident->recorded_tier, TIER_NONE);
    if (is_locked && recorded < agent->locked_from) {
        agent->locked_from = recorded;
        agent->changed = true;
    }
}

static void catch_up(struct daemon *daemon, struct resident *resident, uint64_t delay) {
    const volatile struct standing *standing = slot_standing(daemon->kernel, resident->placement.slot);

    if (!resident->is_unheeded)
        catch_up_on_drops(daemon, resident, delay);
    /* The kernel keeps the count meanwhile. A note each second would crowd out those of demotions. */
    if (delay &&
        (recorder_state(daemon->recorder).error || slot_is_past_share(daemon->kernel, resident->placement.slot)))
        return;
    uint64_t told = MAX(resident->losses_noted, standing->losses_recorded), losses = standing->unrecorded - told;

    if (!losses)
        return;
    resident->losses_noted = told + losses;
    metrics_of(daemon, resident->agent)->unrecorded += losses;
    note_losses(daemon, resident, losses);
}

void resident_end(struct daemon *daemon, struct resident *resident, const char *by, const char *reason) {
    resident_release_cgroup(daemon, resident);
    catch_up(daemon, resident, 0);
    note_agent(daemon, resident, "end", by, reason);
    resident_drop_agent(daemon, resident);
    resident->last_event = recorder_state(daemon->recorder).head;
}

void resident_refresh(struct daemon *daemon, struct resident *resident) {
    if (!resident->agent)
        return;
    bool populated = cgroup_is_populated(resident->placement.cgroup);

    if (!populated && !resident->placement.labelled) {
        resident_end(daemon, resident, NULL, resident->end_reason);
        return;
    }
    if (!learning_left(daemon, resident))
        learning_stop(daemon, resident, "daemon", "its time is up");
    if (resident->placement.labelled) {
        enum tier held = slot_hold(daemon->kernel, resident->placement.slot);
        union tier_word drop = {slot_standing(daemon->kernel, resident->placement.slot)->drop};
        uint64_t id = 0;

        recorder_scan(daemon->recorder);
        cgroup_id(resident->placement.cgroup, &id);
        /* The second is a restart while no daemon ran: the kernel applied the hold. */
        if (take_value(resident->cgroup_id, id) != id ||
            (drop.epoch == resident->agent->epoch && drop.tier == held && held < agent_own_tier(resident->agent))) {
            set_waiting(daemon, resident, true);
            agent_apply_hold(&daemon->tiers, resident->agent, clock_boot());
        }
        set_waiting(daemon, resident, !populated);
        if (!populated)
            slot_restart_lifetime(daemon->kernel, resident->placement.slot);
    }
    catch_up(daemon, resident, REPORT_DELAY);
}
