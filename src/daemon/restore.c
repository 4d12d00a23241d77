/* One path for a restart, an upgrade and a reboot: the store says what should be, and the kernel is brought to that. */

#include <errno.h>

#include "agentmon/gate.h"
#include "base/clock.h"
#include "base/log.h"
#include "daemon/kubernetes.h"
#include "daemon/policy_source.h"
#include "kernel/slots.h"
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
    if (r < 0)
        log_line("%s/%s keeps the rules that the kernel has for it, if any: line %u of its policy: %s",
                 agent->workspace, agent->name, problem.line, problem.text);
    return take_ptr(source.policy);
}

static int restore_resident(void *context, struct agent *agent, struct placement *placement) {
    struct daemon *daemon = context;

    if (placement->slot >= MAX_AGENTS || daemon->residents[placement->slot])
        return log_error(-EINVAL, "the stored state gives %s slot %u, which is not free", agent->name, placement->slot);
    const volatile struct standing *standing = slot_standing(daemon->kernel, placement->slot);
    union tier_word ceiling = {standing->ceiling};
    bool kernel_knows_it = standing->serial == placement->serial;

    if (kernel_knows_it) {
        agent->epoch = ceiling.epoch;
        agent->lowered_at = ceiling.lowered_ms * MILLISECOND;
    } else {
        slot_reset(daemon->kernel, placement->slot, placement->serial);
        if (placement_pod_uid(placement))
            slot_close_gate(daemon->kernel, placement->slot, GATE_NOT_YET);
        agent_reboot(&daemon->tiers, agent, clock_boot());
    }

    cleanup(policy_freep) struct policy *policy = read_policy(daemon, agent, placement);
    struct resident *resident = resident_new(daemon, agent, placement, policy);
    /* A lower ceiling in the kernel is a drop that was never stored. resident_refresh takes it in. */
    if (!kernel_knows_it || ceiling.tier >= agent->tier)
        resident_publish_tier(daemon, resident);
    resident->has_cut_sockets = agent->tier < agent->granted;
    int r = resident_bind(daemon, resident);
    return r < 0 ? log_error(r, "cannot bind %s: %s", resident->placement.cgroup, strerror(-r)) : 0;
}

int residents_restore(struct daemon *daemon) {
    bool bound[SLOT_COUNT] = {false}, labelled[SLOT_COUNT] = {false};
    int r = store_load(daemon->store, &daemon->tiers, restore_resident, daemon);

    if (r < 0)
        return r;
    slots_bound(daemon->kernel, bound);
    for (unsigned slot = 0; slot < MAX_AGENTS; slot++) {
        const struct resident *resident = daemon->residents[slot];

        labelled[slot] = resident && resident->placement.labelled;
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
