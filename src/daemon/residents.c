#include "daemon/residents.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "daemon/event_text.h"
#include "daemon/learning.h"
#include "daemon/metrics.h"
#include "daemon/notes.h"
#include "daemon/recorder.h"
#include "host/cgroup.h"
#include "kernel/rules.h"
#include "kernel/slots.h"
#include "tiers/agents.h"
#include "tiers/signals.h"

/* A hook lowers the tier a moment before it reports that. */
#define REPORT_DELAY (500 * MILLISECOND)

void fields_identity(struct fields *fields, const char *workspace, const char *workload, const char *agent) {
    fields_text(fields, "workspace", workspace);
    fields_text(fields, "workload", workload);
    fields_text(fields, "agent", agent);
}

uint32_t policy_tag(const struct placement *placement) {
    return strtoul(strndupa(placement->policy_hash, 8), NULL, 16) | 1;
}

int resident_prepare_policy(struct daemon *daemon, const struct placement *placement, const struct policy *policy,
                            struct agent_settings *ret, struct problem *problem) {
    bool is_container = engine_of(placement->source, NULL) != ENGINE_NONE;
    cleanup(closep) int root =
        is_container ? cgroup_open_container_root(placement->cgroup) : open("/", O_PATH | O_CLOEXEC);
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct policy_place place = {.workdir = placement->workdir, .home = placement->home, .root_fd = root};
    int r = policy_compile(policy, &place, &ruleset, problem);

    if (r < 0)
        return r;
    struct agent_settings settings = {
        .seed = placement->seed,
        .policy_tag = policy_tag(placement),
        .flags = (placement->labelled ? 0 : AGENT_LAUNCHED) | (policy->simulated ? AGENT_SIMULATED : 0) |
                 (is_container && root < 0 ? AGENT_AWAITS_ROOT : 0),
        .max_file_read = policy->resources.max_file_read,
        .storm_targets = policy->signals.storm_targets,
        .storm_within_ms = policy->signals.storm_within / MILLISECOND,
        .settle_ms = policy->signals.settle / MILLISECOND,
    };
    for (int tier = 0; tier < TIER_COUNT; tier++) {
        settings.connects_per_minute[tier] = policy->caps[tier].connects_per_minute;
        settings.execs_per_minute[tier] = policy->caps[tier].execs_per_minute;
        settings.send_per_minute[tier] = policy->caps[tier].send_per_minute;
    }
    r = rules_load(daemon->kernel, &ruleset, &settings.ruleset);
    if (r < 0) {
        *problem = (struct problem){0};
        snprintf(problem->text, sizeof(problem->text),
                 "the kernel has no room for its rules (%s); all policies in "
                 "force may have %d nodes together",
                 strerror(-r), MAX_RULE_NODES);
        daemon->rules_may_be_unused = true;
        return r;
    }
    *ret = settings;
    return 0;
}

void resident_take_policy(struct resident *resident, const struct policy *policy) {
    free(resident->policy_name);
    resident->policy_name = must(strdup(policy->name));
    resident->agent->settle = policy->signals.settle;
    resident->agent->storm_within = policy->signals.storm_within;
    resident->agent->swarm_only_alerts = policy->signals.swarm_only_alerts;
    resident->agent->hold_only_agent = policy->signals.hold_only_agent;
    resident->lifetime = policy->resources.lifetime;
    resident->limits = (struct resource_limits){
        .memory = policy->resources.memory,
        .cpu_millis = policy->resources.cpu_millis,
        .processes = policy->resources.processes,
        .max_file_write = policy->resources.max_file_write,
    };
}

struct resident *resident_new(struct daemon *daemon, struct agent *agent, struct placement *placement,
                              const struct policy *policy) {
    struct resident *resident = allocate(struct resident);

    resident->agent = agent;
    resident->placement = take_value(*placement, (struct placement){0});
    agent->owner = resident;
    if (policy)
        resident_take_policy(resident, policy);
    fields_identity(&resident->identity, agent->workspace, agent->workload, agent->name);
    fields_text(&resident->identity, "policy", resident->policy_name);
    daemon->residents[resident->placement.slot] = resident;
    return resident;
}

void resident_free(struct daemon *daemon, struct resident *resident) {
    daemon->residents[resident->placement.slot] = NULL;
    placement_release(&resident->placement);
    fields_release(&resident->identity);
    free(resident->policy_name);
    free(resident->limit_problem);
    free(resident);
}

/* It thaws only what it has frozen: a container may have been paused by its owner. */
static void set_frozen(struct resident *resident, bool frozen) {
    if (!take_value(resident->is_frozen, frozen) && !frozen)
        return;
    int r = cgroup_freeze(resident->placement.cgroup, frozen);
    if (r < 0 && r != -ENOENT)
        log_line("cannot %s %s: %s", frozen ? "freeze" : "thaw", resident->placement.cgroup, strerror(-r));
}

void resident_publish_tier(struct daemon *daemon, struct resident *resident) {
    struct agent *agent = resident->agent;

    /* Before the ceiling that it ends. It is never taken back: the next epoch voids it. */
    if (agent->loan.until)
        slot_set_fallback(daemon->kernel, resident->placement.slot, agent_fallback(agent));
    slot_set_excused(daemon->kernel, resident->placement.slot, agent->excused);
    slot_set_ceiling(daemon->kernel, resident->placement.slot, agent_ceiling(agent));
    set_frozen(resident, agent->frozen);
    agent->unlocking = false;
}

char *residents_obstacle(const struct daemon *daemon, const char *cgroup) {
    cleanup(freep) char *own = NULL;

    for_each_resident (daemon, resident) {
        const char *other = resident->placement.cgroup;

        if (resident->agent && (path_within(cgroup, other) || path_within(other, cgroup)))
            return format("%s %s the agent %s/%s, and agents do not nest", cgroup,
                          text_equal(cgroup, other)    ? "is already"
                          : path_within(cgroup, other) ? "lies within"
                                                       : "holds",
                          resident->agent->workspace, resident->agent->name);
    }
    if (cgroup_of_process(getpid(), &own) < 0 || path_within(own, cgroup))
        return format("%s holds the daemon itself", cgroup);
    if (!cgroup_path_is_clean(cgroup))
        return format("'%s' is not the path of a cgroup", cgroup);
    if (path_within(cgroup, RUN_CGROUP))
        return format("%s is kept for the agents of `run`", cgroup);
    if (strlen(cgroup) >= MAX_CGROUP_PATH || cgroup_level(cgroup) > MAX_CGROUP_DEPTH)
        return format("an agent's cgroup path may have %d bytes and %d levels: %s", MAX_CGROUP_PATH - 1,
                      MAX_CGROUP_DEPTH, cgroup);
    return NULL;
}

int resident_bind(struct daemon *daemon, struct resident *resident) {
    const struct placement *placement = &resident->placement;
    unsigned level = cgroup_level(placement->cgroup);
    /* The label first, so that a cgroup made between these two steps is caught by one of them. */
    int r = placement->labelled ? slot_label(daemon->kernel, placement->slot, placement->cgroup, level) : 0;

    if (r < 0 || cgroup_id(placement->cgroup, &resident->cgroup_id) < 0)
        return r;
    return slot_bind(daemon->kernel, placement->slot, resident->cgroup_id, level);
}

void resident_unbind(struct daemon *daemon, struct resident *resident) {
    const struct placement *placement = &resident->placement;

    if (placement->labelled)
        slot_unlabel(daemon->kernel, placement->cgroup);
    if (cgroup_id(placement->cgroup, &resident->cgroup_id) == 0)
        slot_unbind(daemon->kernel, resident->cgroup_id);
}

struct resident *resident_of_event(const struct daemon *daemon, const struct event *event) {
    struct resident *resident = event->slot < MAX_AGENTS ? daemon->residents[event->slot] : NULL;

    return resident && resident->placement.serial == event->serial ? resident : NULL;
}

static void set_waiting(struct daemon *daemon, struct resident *resident, bool waiting) {
    if (resident->agent->waiting == waiting)
        return;
    agent_set_waiting(&daemon->tiers, resident->agent, waiting, clock_boot());
    note_agent(daemon, resident, waiting ? "end" : "start", NULL, take_ptr(resident->end_reason));
}

void resident_observe(struct daemon *daemon, const struct event *event) {
    struct resident *resident = resident_of_event(daemon, event);

    if (resident && resident->agent)
        tally_decision(metrics_of(daemon, resident->agent), event);
    if (resident && (event->flags & EVENT_RESETS))
        resident->has_cut_sockets = true;
    if (!(event->flags & EVENT_BLAMABLE) || !resident || !resident->agent)
        return;
    cleanup(freep) char *pattern = event_pattern(event);
    cleanup(freep) char *cause = event->signal == SIGNAL_NONE ? NULL : event_cause(event);
    struct sighting sighting = {
        .at = event->time,
        .epoch = event->epoch,
        .pattern = pattern,
        .reason = cause,
        .target = event->target_id,
        .unlisted = event->allowed_at == TIER_NONE && !reason_is_cap(event->reason),
        .spent = event->flags & EVENT_SPENT,
        .signal = event->signal,
        .dropped_to = event->dropped_to,
    };
    tiers_observe(&daemon->tiers, resident->agent, &sighting, clock_boot());
    if (cause)
        learning_stop(daemon, resident, "kernel", cause);
}

static void catch_up(struct daemon *daemon, struct resident *resident, uint64_t delay) {
    struct agent *agent = resident->agent;
    /* A lockdown's ceiling is no drop, and may hide one. */
    union tier_word now = agent->locked_from != TIER_NONE || agent->unlocking
                              ? (union tier_word){slot_standing(daemon->kernel, resident->placement.slot)->drop}
                              : slot_tier(daemon->kernel, resident->placement.slot);
    uint64_t lowered_at = now.lowered_ms * MILLISECOND;

    recorder_scan(daemon->recorder);
    agent_expire_loan(&daemon->tiers, agent, clock_boot());
    if (now.epoch == agent->epoch && now.tier < agent_own_tier(agent) && lowered_at + delay <= clock_boot()) {
        struct sighting sighting = {
            .at = lowered_at,
            .epoch = now.epoch,
            .pattern = "unrecorded signal",
            .reason = "a signal whose record was lost",
            .signal = SIGNAL_SINGLE,
            .dropped_to = now.tier,
        };
        tiers_observe(&daemon->tiers, agent, &sighting, clock_boot());
    }
    uint64_t losses = slot_take_losses(daemon->kernel, resident->placement.slot);
    metrics_of(daemon, agent)->unrecorded += losses;
    if (losses)
        note_losses(daemon, resident, losses);
}

void resident_end(struct daemon *daemon, struct resident *resident, const char *by, const char *reason) {
    const struct placement *placement = &resident->placement;

    resident_unbind(daemon, resident);
    set_frozen(resident, false);
    if (!placement->labelled)
        cgroup_remove(placement->cgroup);
    catch_up(daemon, resident, 0);
    note_agent(daemon, resident, "end", by, reason);
    agent_end(&daemon->tiers, take_ptr(resident->agent), clock_boot());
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
