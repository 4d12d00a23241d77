/* One path for a restart, an upgrade and a reboot: the store says what should be, and the kernel is brought to that. */

#include <errno.h>
#include <sys/param.h>

#include "agentmon/gate.h"
#include "base/clock.h"
#include "base/log.h"
#include "daemon/kubernetes.h"
#include "daemon/policy_source.h"
#include "kernel/slots.h"
#include "store/raises.h"
#include "store/witnesses.h"
#include "tiers/agents.h"

static struct policy *read_policy(struct daemon *daemon, const struct agent *agent, const struct placement *placement) {
    cleanup(policy_source_release) struct policy_source source = {0};
    struct agent_settings settings;
    struct problem problem;
    int r = policy_source_load(daemon->store, placement->policy_hash, &source, &problem);

    /* Compiling again would follow the links as they are now, and the agent may have changed some. */
    if (r >= 0 && !slot_has_policy(daemon->kernel, placement->slot, policy_tag(placement))) {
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
    agent->epoch = ceiling.epoch;
    if (agent->unlocking)
        agent->lowered_at = clock_boot();
    else if (ceiling.tier >= agent->tier || agent->lowered_at > clock_boot())
        agent->lowered_at = ceiling.lowered_ms * MILLISECOND;
}

static int restore_resident(void *context, struct agent *agent, struct placement *placement) {
    struct daemon *daemon = context;

    if (placement->slot >= MAX_AGENTS || daemon->residents[placement->slot])
        return log_error(-EINVAL, "the stored state gives %s slot %u, which is not free", agent->name, placement->slot);
    const volatile struct standing *standing = slot_standing(daemon->kernel, placement->slot);
    union tier_word ceiling = {standing->ceiling};
    bool kernel_knows_it = standing->serial == placement->serial && ceiling.epoch;
    struct raise raise = store_find_raise(daemon->store, placement->serial);

    if (kernel_knows_it) {
        reconcile(agent, standing, raise);
    } else {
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

int residents_restore(struct daemon *daemon) {
    bool bound[SLOT_COUNT] = {false}, labelled[SLOT_COUNT] = {false};
    int r = store_load(daemon->store, &daemon->tiers, restore_resident, daemon);

    if (r >= 0)
        r = store_load_witnesses(daemon->store, &daemon->tiers, daemon->boot_id);
    if (r < 0)
        return r;
    slots_bound(daemon->kernel, bound);
    for (unsigned slot = 0; slot < MAX_AGENTS; slot++) {
        const struct resident *resident = daemon->residents[slot];

        labelled[slot] = resident && resident->agent && resident->placement.labelled;
        daemon->foreign[slot] = !resident && bound[slot];
        if (daemon->foreign[slot])
            log_line("the kernel confines an agent that the stored state does not list; it stays so until its cgroup "
                     "is removed");
        else if (!resident)
            slot_reset(daemon->kernel, slot, 0);
    }
    slots_sweep_labels(daemon->kernel, labelled);
    daemon->rules_may_be_unused = true;
    return 0;
}
