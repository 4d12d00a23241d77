#include "daemon/residents.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "daemon/containers.h"
#include "daemon/drills.h"
#include "daemon/kubernetes.h"
#include "daemon/network.h"
#include "host/cgroup.h"
#include "kernel/given_files.h"
#include "kernel/identities.h"
#include "kernel/slots.h"
#include "record/tags.h"
#include "tiers/agents.h"

void fields_identity(struct fields *fields, const char *workspace, const char *workload, const char *agent) {
    fields_text(fields, "workspace", workspace);
    fields_text(fields, "workload", workload);
    fields_text(fields, "agent", agent);
}

void fields_run(struct fields *fields, const struct placement *placement) {
    cleanup(freep) char *run = format("%" PRIx64, placement->serial);

    fields_text(fields, "run", run);
    fields_tags(fields, placement->tags);
}

void resident_name_in_record(struct resident *resident) {
    const struct agent *agent = resident->agent;

    fields_release(&resident->identity);
    resident->identity = (struct fields){0};
    fields_identity(&resident->identity, agent->workspace, agent->workload, agent->name);
    fields_text(&resident->identity, "policy", resident->policy_name);
    fields_run(&resident->identity, &resident->placement);
}

#define COPY_TEXT(to, text) snprintf(to, sizeof(to), "%s", (text) ?: "")

void resident_publish_identity(struct daemon *daemon, const struct resident *resident, const char *policy_hash) {
    const struct placement *placement = &resident->placement;
    struct identity identity = {.serial = placement->serial, .is_labelled = placement->labelled};

    COPY_TEXT(identity.workspace, resident->agent->workspace);
    COPY_TEXT(identity.workload, resident->agent->workload);
    COPY_TEXT(identity.name, resident->agent->name);
    COPY_TEXT(identity.source, placement->source);
    COPY_TEXT(identity.cgroup, placement->cgroup);
    COPY_TEXT(identity.policy_hash, policy_hash);
    slot_set_identity(daemon->kernel, placement->slot, &identity);
}

unsigned residents_free_slot(const struct daemon *daemon) {
    unsigned slot = 0;

    while (slot < MAX_AGENTS && daemon->residents[slot])
        slot++;
    return slot;
}

char *residents_make_room(struct daemon *daemon, const char *workload, struct placement *placement) {
    /* An ended sibling gives up its name, and a drop of its last moment becomes a hold. */
    for_each_resident (daemon, sibling)
        if (sibling->agent && text_equal(sibling->agent->workload, workload))
            resident_refresh(daemon, sibling);
    network_refresh(daemon);

    placement->slot = residents_free_slot(daemon);
    if (placement->slot == MAX_AGENTS)
        return format("this host already has %d agents, the most it can", MAX_AGENTS);
    slot_reset(daemon->kernel, placement->slot, placement->serial);
    return NULL;
}

void placement_draw(struct placement *placement) {
    /* Random, so that no event of a lost store's agent is ever taken for a new one's. It must fit a JSON integer. */
    arc4random_buf(&placement->serial, sizeof(uint64_t));
    placement->serial = placement->serial >> 16 | UINT64_C(1) << 48;
    arc4random_buf(&placement->seed, sizeof(uint64_t));
}

struct resident *resident_new(struct daemon *daemon, struct agent *agent, struct placement *placement,
                              const struct policy *policy) {
    struct resident *resident = allocate(struct resident);

    resident->agent = agent;
    resident->recorded_tier = TIER_NONE;
    resident->placement = take_value(*placement, (struct placement){0});
    resident->secret_values.also = &daemon->credential_values;
    agent->owner = resident;
    agent->is_drill = placement_is_drill(&resident->placement);
    if (resident_pod_uid(resident)) {
        agent_set_pod(&daemon->tiers, agent, resident_pod_uid(resident));
        HASH_ADD_KEYPTR(by_pod, daemon->residents_by_pod, agent->pod_uid, strlen(agent->pod_uid), resident);
    }
    if (policy)
        resident_take_policy(resident, policy);
    else
        resident_name_in_record(resident);
    daemon->residents[resident->placement.slot] = resident;
    daemon->slots_in_use = MAX(daemon->slots_in_use, resident->placement.slot + 1);
    return resident;
}

struct resident *resident_of_pod(const struct daemon *daemon, const char *uid) {
    struct resident *resident;

    HASH_FIND(by_pod, daemon->residents_by_pod, uid, strlen(uid), resident);
    return resident;
}

static void forget_pod(struct daemon *daemon, struct resident *resident) {
    if (resident->agent && resident->agent->pod_uid)
        HASH_DELETE(by_pod, daemon->residents_by_pod, resident);
}

void resident_drop_agent(struct daemon *daemon, struct resident *resident) {
    forget_pod(daemon, resident);
    agent_end(&daemon->tiers, take_ptr(resident->agent), clock_boot());
}

void resident_free(struct daemon *daemon, struct resident *resident) {
    forget_pod(daemon, resident);
    daemon->residents[resident->placement.slot] = NULL;
    while (daemon->slots_in_use && !daemon->residents[daemon->slots_in_use - 1])
        daemon->slots_in_use--;
    placement_release(&resident->placement);
    fields_release(&resident->identity);
    free(resident->policy_name);
    free(resident->limit_problem);
    free(resident->image);
    free(resident->missed_start.cgroup);
    door_release(&resident->door);
    known_release(&resident->secret_values);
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
    resident->raised_at = 0;
}

void resident_review_promotion(struct daemon *daemon, struct resident *resident) {
    struct agent *agent = resident->agent;

    if (!agent || !resident->raised_at)
        return;
    union tier_word now = slot_tier(daemon->kernel, resident->placement.slot);
    if (now.epoch == agent->epoch ||
        slot_standing(daemon->kernel, resident->placement.slot)->signalled_at < resident->raised_at)
        return;
    struct cause cause = {"daemon", "it signalled before its promotion could be recorded", .incident = agent->incident};

    agent->epoch = now.epoch;
    agent->changed = true;
    agent_lower(&daemon->tiers, agent, now.tier, &cause, clock_boot());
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

/* `label` adopts what runs, and so does a pod's label. Otherwise the kernel should have bound it before it started. */
static bool should_be_bound(const struct daemon *daemon, const struct resident *resident) {
    bool is_being_labelled = daemon->server && !resident->was_bound;

    return resident->placement.source && !resident_pod_uid(resident) && !is_being_labelled;
}

int resident_confine(struct daemon *daemon, struct resident *resident, const char *cgroup) {
    unsigned slot = resident->placement.slot, level = cgroup_level(cgroup);
    uint64_t id, id_now;
    int r = 0;

    if (cgroup_id(cgroup, &id) < 0)
        return 0;
    bool is_bound = slot_is_bound(daemon->kernel, slot, id);
    /* A cgroup that has just been removed is not bound either, and another may have its path already. */
    if ((!is_bound || !kernel_notes_given_files()) && cgroup_is_populated(cgroup) && cgroup_id(cgroup, &id_now) == 0 &&
        id_now == id) {
        r = slot_adopt_files(daemon->kernel, slot, id, level);
        if (!is_bound && should_be_bound(daemon, resident))
            missed_start_keep_running(resident, cgroup);
    }
    if (r < 0)
        log_line("cannot note the files that are open in %s, so the rules judge them all: %s", cgroup, strerror(-r));
    return slot_bind(daemon->kernel, slot, id, level);
}

int resident_bind(struct daemon *daemon, struct resident *resident) {
    const struct placement *placement = &resident->placement;
    int r = 0;

    if (!resident->agent)
        return 0;
    resident_publish_identity(daemon, resident, placement->policy_hash);
    /* The label first, so that a cgroup made between these two steps is caught by one of them. */
    if (placement->labelled)
        r = slot_label(daemon->kernel, placement->slot, placement->cgroup, cgroup_level(placement->cgroup))
                ?: containers_follow_name(daemon, placement);
    if (r >= 0 && cgroup_id(placement->cgroup, &resident->cgroup_id) == 0)
        r = resident_confine(daemon, resident, placement->cgroup);
    resident->was_bound = true;
    return r;
}

static void resident_unbind(struct daemon *daemon, struct resident *resident) {
    const struct placement *placement = &resident->placement;

    if (placement->labelled)
        slot_unlabel(daemon->kernel, placement->cgroup);
    if (cgroup_id(placement->cgroup, &resident->cgroup_id) == 0)
        slot_unbind(daemon->kernel, resident->cgroup_id);
}

void resident_release_cgroup(struct daemon *daemon, struct resident *resident) {
    containers_forget_name(daemon, &resident->placement);
    resident_unbind(daemon, resident);
    set_frozen(resident, false);
    if (!resident->placement.labelled)
        cgroup_remove(resident->placement.cgroup);
}

void resident_move(struct daemon *daemon, struct resident *resident, const char *cgroup) {
    struct placement *placement = &resident->placement;
    cleanup(freep) char *obstacle = residents_obstacle(daemon, cgroup);

    if (obstacle) {
        log_line("the label cannot follow %s: %s", placement->source, obstacle);
        return;
    }
    resident_unbind(daemon, resident);
    free(placement->cgroup);
    placement->cgroup = must(strdup(cgroup));
    resident->agent->changed = true;
    slot_set_awaits_root(daemon->kernel, placement->slot, true);

    int r = resident_bind(daemon, resident);
    if (r < 0)
        log_line("cannot confine %s in %s: %s", placement->source, cgroup, strerror(-r));
}

struct resident *resident_of_serial(const struct daemon *daemon, uint64_t serial) {
    for_each_resident (daemon, resident)
        if (resident->placement.serial == serial)
            return resident;
    return NULL;
}

struct resident *resident_of_event(const struct daemon *daemon, const struct event *event) {
    struct resident *resident = event->slot < MAX_AGENTS ? daemon->residents[event->slot] : NULL;

    return resident && resident->placement.serial == event->serial ? resident : NULL;
}
