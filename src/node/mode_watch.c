#include "node/mode_watch.h"

#include <inttypes.h>
#include <utlist.h>

#include "base/log.h"
#include "kernel/mode.h"
#include "node/commit.h"
#include "node/private.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"

#define PATTERN "refusals can slip through"
#define REMEDY "Where the daemon runs, try `agentmon doctor`, then `agentmon lockdown --lift --all --reason TEXT`"

static bool is_all_stopped(const struct tiers *tiers) {
    const struct lockdown *lockdown = lockdown_find(tiers, ALL_WORKSPACES);
    const struct agent *agent;

    DL_FOREACH (tiers->agents, agent)
        if (!agent->waiting && !agent->frozen)
            return false;
    return lockdown && lockdown->frozen;
}

/* A skipped program allows at any tier, so the agents are frozen too. */
static void stop_agents(struct node *node, const char *cause) {
    cleanup(freep) char *reason = format("%s, and this host has no BPF LSM. " REMEDY, cause);
    /* A person's lockdown keeps their name and reason, so that nobody lifts it for this one. */
    const struct lockdown *earlier = lockdown_find(&node->tiers, ALL_WORKSPACES);
    cleanup(freep) char *by = text_copy(earlier ? earlier->by : "daemon");
    cleanup(freep) char *why = text_copy(earlier ? earlier->reason : reason);

    log_line("freezing every agent: %s", reason);
    lockdown_impose(&node->tiers, ALL_WORKSPACES, true, &(struct cause){.by = by, .reason = why}, clock_boot());
    node_raise_alert(node, ALL_WORKSPACES, TRIGGER_ENFORCEMENT, PATTERN, reason);
    node_commit(node);
}

void mode_review(struct node *node) {
    const char *fault = mode_fault(node->kernel);
    uint64_t skips = mode_count_skips(node->kernel);
    bool is_new = !take_value(node->mode_fault, fault);

    health_set(&node->health, "mode", fault);
    if (!fault && !skips)
        return;
    if (!is_all_stopped(&node->tiers) || (is_new && !incident_by_pattern(&node->tiers, ALL_WORKSPACES, PATTERN))) {
        cleanup(freep) char *skipped = format("the kernel has skipped agentmon's programs %" PRIu64 " times", skips);

        stop_agents(node, fault ?: skipped);
    }
    if (!node_commit_error(node))
        mode_forget_skips(node->kernel);
}

const char *node_mode_fault(const struct node *node) {
    return node->mode_fault;
}
