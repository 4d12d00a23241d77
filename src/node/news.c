#include "node/news.h"

#include <sys/param.h>

#include "host/cgroup.h"
#include "node/binding.h"
#include "node/entries.h"
#include "node/event_text.h"
#include "node/learning.h"
#include "node/private.h"
#include "node/recorder.h"
#include "tiers/agents.h"
#include "tiers/signals.h"

/* A hook lowers the tier a moment before it reports that. */
#define REPORT_DELAY (500 * MILLISECOND)

static void set_waiting(struct node *node, struct managed_agent *managed, bool waiting) {
    if (managed->agent->waiting == waiting)
        return;
    agent_set_waiting(&node->tiers, managed->agent, waiting, clock_boot());
    /* A pod has one start and one end, unless it is killed between. */
    if (!managed_pod_uid(managed) || managed->end_reason)
        queue_agent(node, managed, waiting ? "end" : "start", NULL, take_ptr(managed->end_reason));
}

void managed_take_blame(struct node *node, struct managed_agent *managed, const struct event *event,
                        const char *pattern, const char *cause) {
    struct observation observation = {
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
    tiers_observe(&node->tiers, managed->agent, &observation, clock_boot());
    if (event->signal == SIGNAL_NONE)
        return;
    managed->signal_seen_at = MAX(managed->signal_seen_at, event->time);
    learning_stop(node, managed, "kernel", cause);
}

void managed_observe(struct node *node, const struct event *event) {
    struct managed_agent *managed = managed_of_event(node, event);

    if (managed && managed->agent)
        tally_decision(node_tally_of(node, managed->agent), event);
    if (managed && (event->flags & EVENT_RESETS))
        managed->has_cut_sockets = true;
    if (!(event->flags & EVENT_BLAMABLE) || !managed || !managed->agent || managed->is_unheeded)
        return;
    cleanup(freep) char *pattern = event_pattern(event, &managed->secret_values);
    cleanup(freep) char *cause = event->signal == SIGNAL_NONE ? NULL : event_cause(event, &managed->secret_values);
    managed_take_blame(node, managed, event, pattern, cause);
}

void managed_charge_lost_signal(struct node *node, struct agent *agent, uint64_t at, enum tier to) {
    struct observation observation = {
        .at = at,
        .epoch = agent->epoch,
        .pattern = "unrecorded signal",
        .reason = "a signal whose record was lost",
        .signal = SIGNAL_SINGLE,
        .dropped_to = to,
    };

    tiers_observe(&node->tiers, agent, &observation, clock_boot());
}

static void catch_up_on_drops(struct node *node, struct managed_agent *managed, uint64_t delay) {
    const volatile struct standing *standing = slot_standing(node->kernel, managed->spec.slot);
    struct agent *agent = managed->agent;
    bool is_locked = agent->locked_from != TIER_NONE;
    /* A lockdown's ceiling is no drop, and may hide one. */
    union tier_word ceiling = {is_locked || agent->unlocking ? standing->drop : standing->ceiling};
    union tier_word now = tier_in_force(ceiling.bits, standing->drop);
    uint64_t lowered_at = now.lowered_ms * MILLISECOND, signalled_at = standing->signalled_at,
             settled = clock_boot() - delay;

    recorder_scan(node->recorder);
    agent_expire_loan(&node->tiers, agent, clock_boot());
    /* No event is on its way for a ceiling that a killed daemon lowered, and the next commit would raise it again. */
    bool is_due = lowered_at <= settled || (ceiling.bits == standing->ceiling && ceiling.tier < agent->tier);
    if (now.epoch == agent->epoch && now.tier < agent_own_tier(agent) && is_due)
        managed_charge_lost_signal(node, agent, lowered_at, now.tier);
    /* Under a lockdown a signal leaves only its time. The lockdown, and each signal paid for, has set `lowered_at`. */
    if (is_locked && agent->locked_from > TIER_PRACTICE && agent->lowered_at && signalled_at <= settled &&
        signalled_at > MAX(managed->signal_seen_at, agent->lowered_at + MILLISECOND))
        managed_charge_lost_signal(node, agent, signalled_at, agent->locked_from - 1);
    /* Only now, or a signal that both the record and the ring have would cost two tiers. */
    enum tier recorded = take_value(managed->recorded_tier, TIER_NONE);
    if (is_locked && recorded < agent->locked_from) {
        agent->locked_from = recorded;
        agent->changed = true;
    }
}

static void catch_up(struct node *node, struct managed_agent *managed, uint64_t delay) {
    const volatile struct standing *standing = slot_standing(node->kernel, managed->spec.slot);

    if (!managed->is_unheeded)
        catch_up_on_drops(node, managed, delay);
    /* The kernel keeps the count meanwhile. An entry each second would crowd out those of demotions. */
    if (delay && (recorder_state(node->recorder).error || slot_is_past_share(node->kernel, managed->spec.slot)))
        return;
    uint64_t told = MAX(managed->losses_queued, standing->losses_recorded), losses = standing->unrecorded - told;

    if (!losses)
        return;
    managed->losses_queued = told + losses;
    node_tally_of(node, managed->agent)->unrecorded += losses;
    recorder_queue_losses(node->recorder, managed, losses);
}

void managed_end(struct node *node, struct managed_agent *managed, const char *by, const char *reason) {
    managed_release_cgroup(node, managed);
    catch_up(node, managed, 0);
    queue_agent(node, managed, "end", by, reason);
    managed_drop_agent(node, managed);
    managed->last_event = recorder_state(node->recorder).head;
}

void managed_refresh(struct node *node, struct managed_agent *managed) {
    if (!managed->agent)
        return;
    bool populated = cgroup_is_populated(managed->spec.cgroup);

    if (!populated && !managed->spec.labelled) {
        managed_end(node, managed, NULL, managed->end_reason);
        return;
    }
    if (!learning_left(node, managed))
        learning_stop(node, managed, "daemon", "its time is up");
    if (managed->spec.labelled) {
        enum tier held = slot_hold(node->kernel, managed->spec.slot);
        union tier_word drop = {slot_standing(node->kernel, managed->spec.slot)->drop};
        uint64_t id = 0;

        recorder_scan(node->recorder);
        cgroup_id(managed->spec.cgroup, &id);
        /* The second is a restart while no daemon ran: the kernel applied the hold. */
        if (take_value(managed->cgroup_id, id) != id ||
            (drop.epoch == managed->agent->epoch && drop.tier == held && held < agent_own_tier(managed->agent))) {
            set_waiting(node, managed, true);
            agent_apply_hold(&node->tiers, managed->agent, clock_boot());
        }
        set_waiting(node, managed, !populated);
        if (!populated)
            slot_restart_lifetime(node->kernel, managed->spec.slot);
    }
    catch_up(node, managed, REPORT_DELAY);
}
