/*
 * One path for a restart, an upgrade and a reboot. The store says what should be, and the kernel is brought to that.
 * But the store may be an old copy, so an agent that the kernel confines is never given up or widened for its sake.
 */

#include <errno.h>
#include <sys/param.h>

#include "agentmon/gate.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/kubernetes.h"
#include "daemon/policy_source.h"
#include "kernel/identities.h"
#include "kernel/slots.h"
#include "store/notes.h"
#include "store/raises.h"
#include "store/witnesses.h"
#include "tiers/agents.h"

static struct policy *read_policy(struct daemon *daemon, const struct agent *agent, const struct placement *placement) {
    cleanup(policy_source_release) struct policy_source source = {0};
    struct agent_settings settings;
    struct problem problem;
    int r = policy_source_load(daemon->store, placement->policy_hash, &source, &problem);

    /* Compiling again would follow the links as they are now, and the agent may have changed some. */
    if (r >= 0 && !slot_has_policy(daemon->kernel, placement->slot, policy_tag(placement->policy_hash))) {
        r = resident_prepare_policy(daemon, placement, agent->workspace, source.policy, &settings, &problem);
        if (r >= 0)
            slot_configure(daemon->kernel, placement->slot, &settings);
    }
    /* Release 0.1.0 did not tell the kernel. */
    if (placement_pod_uid(placement))
        slot_mark_pod(daemon->kernel, placement->slot);
    if (r < 0)
        log_line("%s/%s keeps the rules that the kernel has for it, if any: line %u of its policy: %s",
                 agent->workspace, agent->name, problem.line, problem.text);
    return take_ptr(source.policy);
}

/* A killed daemon may have stored a raise and not published it, or published a drop and not stored it. */
static void reconcile(struct agent *agent, const volatile struct standing *standing, struct raise raise) {
    union tier_word ceiling = {standing->ceiling}, fallback = {standing->fallback};
    bool is_unfinished = raise.ceiling == ceiling.bits;

    /* A promotion voids every drop before it, so it is given up if the agent has signalled since. */
    if (is_unfinished && agent->epoch != ceiling.epoch && standing->signalled_at < raise.at)
        return;
    agent->unlocking = is_unfinished && agent->epoch == ceiling.epoch;
    /* After a reboot the kernel has the true end, and the store may still have one of the boot before. */
    if (agent->loan.until && fallback.epoch == agent->epoch)
        agent->loan.until = MIN(agent->loan.until, fallback.lowered_ms * MILLISECOND);
    /* A timed promotion that the store never heard of ends here. */
    if (!agent->loan.until && fallback.epoch == ceiling.epoch)
        agent->tier = tier_lower(agent->tier, fallback.tier);
    agent->epoch = ceiling.epoch;
    if (agent->unlocking)
        agent->lowered_at = clock_boot();
    else if (ceiling.tier >= agent->tier || agent->lowered_at > clock_boot())
        agent->lowered_at = ceiling.lowered_ms * MILLISECOND;
}

/* An agent on its way to being a resident. */
struct row {
    struct agent *agent; /* NULL once it is one, or has been given up */
    struct placement placement;
};

struct restoring {
    struct daemon *daemon;
    struct replay replay;
    struct row *rows;
    size_t count;
};

static void restoring_release(struct restoring *restoring) {
    for (size_t i = 0; i < restoring->count; i++)
        placement_release(&restoring->rows[i].placement);
    free(restoring->rows);
    replay_release(&restoring->replay);
}

static int add_row(void *context, struct agent *agent, struct placement *placement) {
    struct restoring *restoring = context;

    if (placement->slot >= MAX_AGENTS)
        return log_error(-EINVAL, "the stored state gives %s slot %u, which does not exist", agent->name,
                         placement->slot);
    *array_append(restoring->rows, restoring->count) =
        (struct row){agent, take_value(*placement, (struct placement){0})};
    return 0;
}

static bool is_known_to_kernel(const struct daemon *daemon, const struct placement *placement) {
    const volatile struct standing *standing = slot_standing(daemon->kernel, placement->slot);

    return standing->serial == placement->serial && (union tier_word){standing->ceiling}.epoch;
}

static int restore_resident(struct restoring *restoring, struct row *row) {
    struct daemon *daemon = restoring->daemon;
    struct agent *agent = take_ptr(row->agent);
    struct placement *placement = &row->placement;
    const volatile struct standing *standing = slot_standing(daemon->kernel, placement->slot);
    union tier_word ceiling = {standing->ceiling};
    bool kernel_knows_it = is_known_to_kernel(daemon, placement);
    struct raise raise = store_find_raise(daemon->store, placement->serial);

    recovery_lock(daemon, agent);
    if (kernel_knows_it) {
        recovery_take_identity(daemon, placement);
        reconcile(agent, standing, raise);
    } else {
        recovery_take_applied(daemon, agent, placement);
        slot_reset(daemon->kernel, placement->slot, placement->serial);
        if (placement_pod_uid(placement))
            slot_close_gate(daemon->kernel, placement->slot, GATE_NOT_YET);
        agent_reboot(&daemon->tiers, agent, clock_boot());
    }
    agent->started_at = standing->started_at;

    cleanup(policy_freep) struct policy *policy = read_policy(daemon, agent, placement);
    struct resident *resident = resident_new(daemon, agent, placement, policy);
    /* It is kept only for its name, which events that wait in the ring need. */
    if (agent->ended_at) {
        resident_drop_agent(daemon, resident);
        return 0;
    }
    const struct agent *recorded = agent_find(&restoring->replay.tiers, agent->workspace, agent->name);

    resident->recorded_tier = recorded ? recorded->tier : TIER_NONE;
    resident->was_forgotten =
        !kernel_knows_it && !agent->waiting && !replay_has_end(&restoring->replay, resident->placement.serial);
    resident->is_frozen = kernel_knows_it && raise.thaws;
    resident->raised_at = kernel_knows_it && agent->epoch != ceiling.epoch ? raise.at : 0;
    daemon->has_stored_raises |= raise.at != 0;
    /* A raise waits for its record. Any other lower ceiling is a drop, which resident_refresh takes in. */
    if (!kernel_knows_it || (ceiling.tier >= agent->tier && ceiling.epoch == agent->epoch))
        resident_publish_tier(daemon, resident);
    resident->has_cut_sockets = agent->tier < agent->granted;
    int r = resident_bind(daemon, resident);
    return r < 0 ? log_error(r, "cannot bind %s: %s", resident->placement.cgroup, strerror(-r)) : 0;
}

static struct row *row_with_serial(const struct restoring *restoring, uint64_t serial) {
    for (size_t i = 0; i < restoring->count; i++)
        if (restoring->rows[i].agent && restoring->rows[i].placement.serial == serial)
            return &restoring->rows[i];
    return NULL;
}

static bool is_same_place(const struct placement *a, const struct placement *b) {
    return path_within(a->cgroup, b->cgroup) || path_within(b->cgroup, a->cgroup) ||
           (a->labelled && a->source && text_equal(a->source, b->source ?: ""));
}

static void give_up(struct daemon *daemon, struct row *row) {
    *array_append(daemon->recovery.given_up, daemon->recovery.given_up_count) = row->placement.serial;
    agent_end(&daemon->tiers, take_ptr(row->agent), clock_boot());
}

/* A stored agent that the kernel does not have, in this one's place or with its name, was released before it came. */
static void give_up_predecessors(struct restoring *restoring, const struct row *successor) {
    for (struct row *row = restoring->rows; row < restoring->rows + restoring->count; row++)
        if (row->agent && (is_same_place(&row->placement, &successor->placement) ||
                           (text_equal(row->agent->workspace, successor->agent->workspace) &&
                            text_equal(row->agent->name, successor->agent->name))))
            give_up(restoring->daemon, row);
}

static int adopt_unlisted(struct restoring *restoring) {
    struct daemon *daemon = restoring->daemon;
    bool confining[SLOT_COUNT] = {false};
    int r = 0;

    slots_confining(daemon->kernel, confining);
    for (unsigned slot = 0; r >= 0 && slot < MAX_AGENTS; slot++) {
        struct row adopted = {0};

        if (!confining[slot] || daemon->residents[slot] ||
            row_with_serial(restoring, slot_standing(daemon->kernel, slot)->serial) ||
            !(adopted.agent = recovery_adopt(daemon, slot, &adopted.placement)))
            continue;
        give_up_predecessors(restoring, &adopted);
        r = restore_resident(restoring, &adopted);
    }
    return r;
}

/* An old store may have an agent in a slot that it has left since, or one of `run` whose end is on record. */
static void update_rows(struct restoring *restoring) {
    struct daemon *daemon = restoring->daemon;

    for (unsigned slot = 0; slot < MAX_AGENTS; slot++) {
        uint64_t serial = slot_standing(daemon->kernel, slot)->serial;
        struct row *row = serial ? row_with_serial(restoring, serial) : NULL;

        if (row)
            row->placement.slot = slot;
    }
    for (struct row *row = restoring->rows; row < restoring->rows + restoring->count; row++)
        if (!row->placement.labelled && !is_known_to_kernel(daemon, &row->placement) &&
            replay_has_end(&restoring->replay, row->placement.serial))
            give_up(daemon, row);
}

enum round {
    KNOWN_TO_KERNEL,
    WITH_SLOT_FREE,
    ALL_OTHERS,
};

static int restore_rows(struct restoring *restoring, enum round round) {
    struct daemon *daemon = restoring->daemon;
    int r = 0;

    for (struct row *row = restoring->rows; r >= 0 && row < restoring->rows + restoring->count; row++) {
        if (!row->agent || (round == KNOWN_TO_KERNEL && !is_known_to_kernel(daemon, &row->placement)) ||
            (round == WITH_SLOT_FREE && daemon->residents[row->placement.slot]))
            continue;
        if (round == ALL_OTHERS)
            row->placement.slot = residents_free_slot(daemon);
        if (row->placement.slot < MAX_AGENTS)
            r = restore_resident(restoring, row);
        else
            give_up(daemon, row);
    }
    return r;
}

int residents_restore(struct daemon *daemon) {
    cleanup(restoring_release) struct restoring restoring = {.daemon = daemon};
    bool labelled[SLOT_COUNT] = {false};

    replay_read(RECORD_DIRECTORY, store_last_note(daemon->store), &restoring.replay);
    int r = store_load(daemon->store, &daemon->tiers, add_row, &restoring);
    if (r < 0)
        return r;
    recovery_take_record(daemon, &restoring.replay);
    update_rows(&restoring);
    r = restore_rows(&restoring, KNOWN_TO_KERNEL) ?: adopt_unlisted(&restoring) ?: restore_rows(&restoring, WITH_SLOT_FREE)
        ?: restore_rows(&restoring, ALL_OTHERS) ?: store_load_witnesses(daemon->store, &daemon->tiers, daemon->boot_id);
    if (r < 0)
        return r;
    for (unsigned slot = 0; slot < MAX_AGENTS; slot++) {
        const struct resident *resident = daemon->residents[slot];

        labelled[slot] = resident && resident->agent && resident->placement.labelled;
        if (!resident)
            slot_reset(daemon->kernel, slot, 0);
    }
    slots_sweep_labels(daemon->kernel, labelled);
    daemon->rules_may_be_unused = true;
    return 0;
}
