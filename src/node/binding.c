#include "node/binding.h"

#include "base/log.h"
#include "host/cgroup.h"
#include "kernel/containers.h"
#include "kernel/given_files.h"
#include "kernel/identities.h"
#include "node/private.h"
#include "tiers/agents.h"

#define COPY_TEXT(to, text) snprintf(to, sizeof(to), "%s", (text) ?: "")

/* `docker` may be Podman, whose cgroups give it away. */
enum container_kind container_kind_of(const struct agent_spec *spec) {
    return engine_of(spec->source, NULL) == ENGINE_PODMAN || strstr(spec->cgroup, "/libpod-") ? CONTAINER_OF_PODMAN
                                                                                              : CONTAINER_OF_DOCKER;
}

/* From now on the kernel binds the next container of its name. */
static int follow_container_name(struct node *node, const struct agent_spec *spec) {
    const char *name;

    return engine_of(spec->source, &name) < FOLLOWED_ENGINES
               ? slot_follow_container(node->kernel, spec->slot, container_kind_of(spec), name)
               : 0;
}

static void forget_container_name(struct node *node, const struct agent_spec *spec) {
    if (engine_of(spec->source, NULL) < FOLLOWED_ENGINES)
        slot_forget_containers(node->kernel, spec->slot);
}

void managed_publish_identity(struct node *node, const struct managed_agent *managed, const char *policy_hash) {
    const struct agent_spec *spec = &managed->spec;
    struct identity identity = {.serial = spec->serial, .is_labelled = spec->labelled};

    COPY_TEXT(identity.workspace, managed->agent->workspace);
    COPY_TEXT(identity.workload, managed->agent->workload);
    COPY_TEXT(identity.name, managed->agent->name);
    COPY_TEXT(identity.source, spec->source);
    COPY_TEXT(identity.cgroup, spec->cgroup);
    COPY_TEXT(identity.policy_hash, policy_hash);
    slot_set_identity(node->kernel, spec->slot, &identity);
}

/* It thaws only what it has frozen: a container may have been paused by its owner. */
static void set_frozen(struct managed_agent *managed, bool frozen) {
    if (!take_value(managed->is_frozen, frozen) && !frozen)
        return;
    int r = cgroup_freeze(managed->spec.cgroup, frozen);
    if (r < 0 && r != -ENOENT)
        log_line("cannot %s %s: %s", frozen ? "freeze" : "thaw", managed->spec.cgroup, strerror(-r));
}

void managed_publish_tier(struct node *node, struct managed_agent *managed) {
    struct agent *agent = managed->agent;

    /* Before the ceiling that it ends. It is never taken back: the next epoch voids it. */
    if (agent->loan.until)
        slot_set_fallback(node->kernel, managed->spec.slot, agent_fallback(agent));
    slot_set_excused(node->kernel, managed->spec.slot, agent->excused);
    slot_set_ceiling(node->kernel, managed->spec.slot, agent_ceiling(agent));
    set_frozen(managed, agent->frozen);
    agent->unlocking = false;
    managed->raised_at = 0;
}

void managed_review_promotion(struct node *node, struct managed_agent *managed) {
    struct agent *agent = managed->agent;

    if (!agent || !managed->raised_at)
        return;
    union tier_word now = slot_tier(node->kernel, managed->spec.slot);
    if (now.epoch == agent->epoch || slot_standing(node->kernel, managed->spec.slot)->signalled_at < managed->raised_at)
        return;
    struct cause cause = {"daemon", "it signalled before its promotion could be recorded", .incident = agent->incident};

    agent->epoch = now.epoch;
    agent->changed = true;
    agent_lower(&node->tiers, agent, now.tier, &cause, clock_boot());
}

char *node_obstacle_to_label(const struct node *node, const char *cgroup) {
    cleanup(freep) char *own = NULL;

    for_each_managed (node, managed) {
        const char *other = managed->spec.cgroup;

        if (managed->agent && (path_within(cgroup, other) || path_within(other, cgroup)))
            return format("%s %s the agent %s/%s, and agents do not nest", cgroup,
                          text_equal(cgroup, other)    ? "is already"
                          : path_within(cgroup, other) ? "lies within"
                                                       : "holds",
                          managed->agent->workspace, managed->agent->name);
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
static bool should_be_bound(const struct node *node, const struct managed_agent *managed) {
    bool is_being_labelled = node->server && !managed->was_bound;

    return managed->spec.source && !managed_pod_uid(managed) && !is_being_labelled;
}

int managed_confine(struct node *node, struct managed_agent *managed, const char *cgroup) {
    unsigned slot = managed->spec.slot, level = cgroup_level(cgroup);
    uint64_t id, id_now;
    int r = 0;

    if (cgroup_id(cgroup, &id) < 0)
        return 0;
    bool is_bound = slot_is_bound(node->kernel, slot, id);
    /* A cgroup that has just been removed is not bound either, and another may have its path already. */
    if ((!is_bound || !kernel_notes_given_files()) && cgroup_is_populated(cgroup) && cgroup_id(cgroup, &id_now) == 0 &&
        id_now == id) {
        r = slot_adopt_files(node->kernel, slot, id, level);
        if (!is_bound && should_be_bound(node, managed))
            missed_start_keep_running(managed, cgroup);
    }
    if (r < 0)
        log_line("cannot note the files that are open in %s, so the rules judge them all: %s", cgroup, strerror(-r));
    return slot_bind(node->kernel, slot, id, level);
}

int managed_bind(struct node *node, struct managed_agent *managed) {
    const struct agent_spec *spec = &managed->spec;
    int r = 0;

    if (!managed->agent)
        return 0;
    managed_publish_identity(node, managed, spec->policy_hash);
    /* The label first, so that a cgroup made between these two steps is caught by one of them. */
    if (spec->labelled)
        r = slot_label(node->kernel, spec->slot, spec->cgroup, cgroup_level(spec->cgroup))
                ?: follow_container_name(node, spec);
    if (r >= 0 && cgroup_id(spec->cgroup, &managed->cgroup_id) == 0)
        r = managed_confine(node, managed, spec->cgroup);
    managed->was_bound = true;
    return r;
}

static void managed_unbind(struct node *node, struct managed_agent *managed) {
    const struct agent_spec *spec = &managed->spec;

    if (spec->labelled)
        slot_unlabel(node->kernel, spec->cgroup);
    if (cgroup_id(spec->cgroup, &managed->cgroup_id) == 0)
        slot_unbind(node->kernel, managed->cgroup_id);
}

void managed_release_cgroup(struct node *node, struct managed_agent *managed) {
    forget_container_name(node, &managed->spec);
    managed_unbind(node, managed);
    set_frozen(managed, false);
    if (!managed->spec.labelled)
        cgroup_remove(managed->spec.cgroup);
}

void managed_move(struct node *node, struct managed_agent *managed, const char *cgroup) {
    struct agent_spec *spec = &managed->spec;
    cleanup(freep) char *obstacle = node_obstacle_to_label(node, cgroup);

    if (obstacle) {
        log_line("the label cannot follow %s: %s", spec->source, obstacle);
        return;
    }
    managed_unbind(node, managed);
    text_replace(&spec->cgroup, cgroup);
    managed->agent->changed = true;
    slot_set_awaits_root(node->kernel, spec->slot, true);

    int r = managed_bind(node, managed);
    if (r < 0)
        log_line("cannot confine %s in %s: %s", spec->source, cgroup, strerror(-r));
}
