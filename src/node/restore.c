/*
 * One path for a restart, an upgrade and a reboot. The store says what should be, and the kernel is brought to that.
 * But the store may be an old copy, so an agent that the kernel confines is never given up or widened for its sake.
 */

#include <sys/param.h>

#include "agentmon/gate.h"
#include "base/log.h"
#include "kernel/identities.h"
#include "node/binding.h"
#include "node/policy_source.h"
#include "node/private.h"
#include "node/rules.h"
#include "store/raises.h"
#include "store/witnesses.h"
#include "tiers/agents.h"

static struct policy *read_policy(struct node *node, const struct agent *agent, const struct agent_spec *spec) {
    cleanup(policy_source_release) struct policy_source source = {0};
    struct agent_settings settings;
    struct problem problem;
    int r = policy_source_load(node->store, spec->policy_hash, &source, &problem);

    /* Compiling again would follow the links as they are now, and the agent may have changed some. */
    if (r >= 0 && !slot_has_policy(node->kernel, spec->slot, policy_tag(spec->policy_hash))) {
        r = managed_prepare_policy(node, spec, agent->workspace, source.policy, &settings, &problem);
        if (r >= 0)
            slot_configure(node->kernel, spec->slot, &settings);
    }
    /* Release 0.1.0 did not tell the kernel. */
    if (agent_spec_pod_uid(spec))
        slot_mark_pod(node->kernel, spec->slot);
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

/* An agent on its way to being a managed agent. */
struct row {
    struct agent *agent; /* NULL once it is one, or has been given up */
    struct agent_spec spec;
};

struct restoring {
    struct node *node;
    struct replay replay;
    struct row *rows;
    size_t count;
};

static void restoring_release(struct restoring *restoring) {
    for (size_t i = 0; i < restoring->count; i++)
        agent_spec_release(&restoring->rows[i].spec);
    free(restoring->rows);
    replay_release(&restoring->replay);
}

static int add_row(void *context, struct agent *agent, struct agent_spec *spec) {
    struct restoring *restoring = context;

    if (spec->slot >= MAX_AGENTS)
        return log_error(-EINVAL, "the stored state gives %s slot %u, which does not exist", agent->name, spec->slot);
    *array_append(restoring->rows, restoring->count) = (struct row){agent, take_value(*spec, (struct agent_spec){0})};
    return 0;
}

static bool is_known_to_kernel(const struct node *node, const struct agent_spec *spec) {
    const volatile struct standing *standing = slot_standing(node->kernel, spec->slot);

    return standing->serial == spec->serial && (union tier_word){standing->ceiling}.epoch;
}

static int restore_agent(struct restoring *restoring, struct row *row) {
    struct node *node = restoring->node;
    struct agent *agent = take_ptr(row->agent);
    struct agent_spec *spec = &row->spec;
    const volatile struct standing *standing = slot_standing(node->kernel, spec->slot);
    union tier_word ceiling = {standing->ceiling};
    bool kernel_knows_it = is_known_to_kernel(node, spec);
    struct raise raise = store_find_raise(node->store, spec->serial);

    recovery_lock(node, agent);
    if (kernel_knows_it) {
        recovery_take_identity(node, spec);
        reconcile(agent, standing, raise);
    } else {
        recovery_take_applied(node, agent, spec);
        slot_reset(node->kernel, spec->slot, spec->serial);
        if (agent_spec_pod_uid(spec))
            slot_close_gate(node->kernel, spec->slot, GATE_NOT_YET);
        agent_reboot(&node->tiers, agent, clock_boot());
    }
    agent->started_at = standing->started_at;

    cleanup(policy_freep) struct policy *policy = read_policy(node, agent, spec);
    struct managed_agent *managed = managed_new(node, agent, spec, policy);
    /* It is kept only for its name, which events that wait in the ring need. */
    if (agent->ended_at) {
        managed_drop_agent(node, managed);
        return 0;
    }
    const struct agent *recorded = agent_find(&restoring->replay.tiers, agent->workspace, agent->name);

    managed->recorded_tier = recorded ? recorded->tier : TIER_NONE;
    managed->was_forgotten =
        !kernel_knows_it && !agent->waiting && !replay_has_end(&restoring->replay, managed->spec.serial);
    managed->is_frozen = kernel_knows_it && raise.thaws;
    managed->raised_at = kernel_knows_it && agent->epoch != ceiling.epoch ? raise.at : 0;
    node->commit.has_stored_raises |= raise.at != 0;
    /* A raise waits for its record. Any other lower ceiling is a drop, which managed_refresh takes in. */
    if (!kernel_knows_it || (ceiling.tier >= agent->tier && ceiling.epoch == agent->epoch))
        managed_publish_tier(node, managed);
    managed->has_cut_sockets = agent->tier < agent->granted;
    int r = managed_bind(node, managed);
    return r < 0 ? log_error(r, "cannot bind %s: %s", managed->spec.cgroup, strerror(-r)) : 0;
}

static struct row *row_with_serial(const struct restoring *restoring, uint64_t serial) {
    for (size_t i = 0; i < restoring->count; i++)
        if (restoring->rows[i].agent && restoring->rows[i].spec.serial == serial)
            return &restoring->rows[i];
    return NULL;
}

static bool is_same_place(const struct agent_spec *a, const struct agent_spec *b) {
    return path_within(a->cgroup, b->cgroup) || path_within(b->cgroup, a->cgroup) ||
           (a->labelled && a->source && text_equal(a->source, b->source ?: ""));
}

static void give_up(struct node *node, struct row *row) {
    *array_append(node->recovery.given_up, node->recovery.given_up_count) = row->spec.serial;
    agent_end(&node->tiers, take_ptr(row->agent), clock_boot());
}

/* A stored agent that the kernel does not have, in this one's place or with its name, was released before it came. */
static void give_up_predecessors(struct restoring *restoring, const struct row *successor) {
    for (struct row *row = restoring->rows; row < restoring->rows + restoring->count; row++)
        if (row->agent && (is_same_place(&row->spec, &successor->spec) ||
                           (text_equal(row->agent->workspace, successor->agent->workspace) &&
                            text_equal(row->agent->name, successor->agent->name))))
            give_up(restoring->node, row);
}

static int adopt_unlisted(struct restoring *restoring) {
    struct node *node = restoring->node;
    bool confining[SLOT_COUNT] = {false};
    int r = 0;

    slots_confining(node->kernel, confining);
    for (unsigned slot = 0; r >= 0 && slot < MAX_AGENTS; slot++) {
        struct row adopted = {0};

        if (!confining[slot] || node->agents[slot] ||
            row_with_serial(restoring, slot_standing(node->kernel, slot)->serial) ||
            !(adopted.agent = recovery_adopt(node, slot, &adopted.spec)))
            continue;
        give_up_predecessors(restoring, &adopted);
        r = restore_agent(restoring, &adopted);
    }
    return r;
}

/* An old store may have an agent in a slot that it has left since, or one of `run` whose end is on record. */
static void update_rows(struct restoring *restoring) {
    struct node *node = restoring->node;

    for (unsigned slot = 0; slot < MAX_AGENTS; slot++) {
        uint64_t serial = slot_standing(node->kernel, slot)->serial;
        struct row *row = serial ? row_with_serial(restoring, serial) : NULL;

        if (row)
            row->spec.slot = slot;
    }
    for (struct row *row = restoring->rows; row < restoring->rows + restoring->count; row++)
        if (!row->spec.labelled && !is_known_to_kernel(node, &row->spec) &&
            replay_has_end(&restoring->replay, row->spec.serial))
            give_up(node, row);
}

enum round {
    KNOWN_TO_KERNEL,
    WITH_SLOT_FREE,
    ALL_OTHERS,
};

static int restore_rows(struct restoring *restoring, enum round round) {
    struct node *node = restoring->node;
    int r = 0;

    for (struct row *row = restoring->rows; r >= 0 && row < restoring->rows + restoring->count; row++) {
        if (!row->agent || (round == KNOWN_TO_KERNEL && !is_known_to_kernel(node, &row->spec)) ||
            (round == WITH_SLOT_FREE && node->agents[row->spec.slot]))
            continue;
        if (round == ALL_OTHERS)
            row->spec.slot = node_free_slot(node);
        if (row->spec.slot < MAX_AGENTS)
            r = restore_agent(restoring, row);
        else
            give_up(node, row);
    }
    return r;
}

int node_restore(struct node *node) {
    cleanup(restoring_release) struct restoring restoring = {.node = node};
    bool labelled[SLOT_COUNT] = {false};

    replay_read(RECORD_DIRECTORY, store_last_entry(node->store), &restoring.replay);
    int r = store_load(node->store, &node->tiers, add_row, &restoring);
    if (r < 0)
        return r;
    recovery_take_record(node, &restoring.replay);
    update_rows(&restoring);
    r = restore_rows(&restoring, KNOWN_TO_KERNEL) ?: adopt_unlisted(&restoring) ?: restore_rows(&restoring, WITH_SLOT_FREE)
        ?: restore_rows(&restoring, ALL_OTHERS) ?: store_load_witnesses(node->store, &node->tiers, node->boot_id);
    if (r < 0)
        return r;
    for (unsigned slot = 0; slot < MAX_AGENTS; slot++) {
        const struct managed_agent *managed = node->agents[slot];

        labelled[slot] = managed && managed->agent && managed->spec.labelled;
        if (!managed)
            slot_reset(node->kernel, slot, 0);
    }
    slots_sweep_labels(node->kernel, labelled);
    node->rules.may_be_unused = true;
    return 0;
}
