#include "node/recovery.h"

#include <glob.h>
#include <inttypes.h>
#include <sys/param.h>

#include "host/cgroup.h"
#include "kernel/identities.h"
#include "kernel/slots.h"
#include "node/policy_source.h"
#include "node/private.h"
#include "node/rules.h"
#include "record/policies.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/lockdowns.h"

#define UNKNOWN "unknown"

/* Returns whether the store has the policy's text, which it takes from the record if need be. */
static bool find_policy(struct node *node, const char *hash) {
    cleanup(freep) char *text = NULL;
    size_t size;

    if (store_has_policy(node->store, hash))
        return true;
    if (kept_policy_load(RECORD_DIRECTORY, hash, &text, &size) < 0)
        return false;
    store_put_policy(node->store, hash, text, size);
    return true;
}

static void tighten_hold(struct node *node, const char *workspace, const char *workload, enum tier tier,
                         enum tier granted) {
    const struct hold *stored = hold_find(&node->tiers, workspace, workload);

    if (tier >= (stored ? stored->tier : TIER_NONE))
        return;
    hold_tighten(&node->tiers, workspace, workload, tier, granted, NULL);
    node->recovery.holds++;
}

static void take_lockdown(struct node *node, const struct lockdown *recorded) {
    struct lockdown *lockdown = lockdown_find(&node->tiers, recorded->workspace);

    if (lockdown && lockdown->frozen >= recorded->frozen)
        return;
    lockdown = lockdown_restore(&node->tiers, recorded->workspace,
                                &(struct cause){.by = recorded->by, .reason = recorded->reason});
    lockdown->frozen = recorded->frozen;
    lockdown->since = recorded->since;
    node->tiers.lockdowns_changed = true;
    node->recovery.lockdowns++;
}

static void take_applied_policy(struct node *node, const char *name, const char *hash) {
    cleanup(freep) char *stored = store_applied_policy(node->store, name);

    if (text_equal(stored ?: "", hash))
        return;
    json_set_text(node->recovery.applied, name, hash);
    node->recovery.policies++;
}

void recovery_take_record(struct node *node, const struct replay *replay) {
    node->recovery.applied = must(json_object_new_object());
    node->recovery.was_missing = store_is_new(node->store) && replay->has_agents;
    node->tiers.last_incident_id = MAX(node->tiers.last_incident_id, replay->tiers.last_incident_id);
    for (const struct hold *hold = replay->tiers.holds; hold; hold = hold->hh.next)
        tighten_hold(node, hold->workspace, hold->workload, hold->tier, hold->granted);
    for (const struct lockdown *lockdown = replay->tiers.lockdowns; lockdown; lockdown = lockdown->hh.next)
        take_lockdown(node, lockdown);
    json_object_object_foreach (replay->applied, policy, applying)
        take_applied_policy(node, policy, entry_of(applying).policy_hash ?: "");
    for (const struct node_feature *feature = node->features; feature < node->features + node->feature_count; feature++)
        node->recovery.credentials += feature->recover ? feature->recover(feature->context, replay) : 0;
}

void recovery_lock(const struct node *node, struct agent *agent) {
    const struct lockdown *lockdown = lockdown_over(&node->tiers, agent->workspace);

    if (!lockdown)
        return;
    agent->locked_from = agent_own_tier(agent);
    agent->tier = TIER_PRACTICE;
    agent->frozen |= lockdown->frozen && !agent->waiting && node->recovery.lockdowns;
}

void recovery_take_identity(struct node *node, struct agent_spec *spec) {
    struct identity identity;

    if (!slot_identity(node->kernel, spec->slot, &identity))
        return;
    text_replace(&spec->cgroup, identity.cgroup);
    /* In the second case a daemon was killed after it had stored the policy, and before it switched the rules. */
    if (slot_has_policy(node->kernel, spec->slot, policy_tag(spec->policy_hash)) ||
        text_equal(identity.policy_hash, spec->policy_hash))
        return;
    bool is_in_force = slot_has_policy(node->kernel, spec->slot, policy_tag(identity.policy_hash));

    text_replace(&spec->policy_hash, is_in_force ? identity.policy_hash : "");
    find_policy(node, spec->policy_hash);
    node->recovery.agents++;
}

void recovery_take_applied(struct node *node, const struct agent *agent, struct agent_spec *spec) {
    cleanup(policy_source_release) struct policy_source stored = {0};
    struct problem problem;

    if (!node->recovery.policies || agent_spec_pod_uid(spec) ||
        policy_source_load(node->store, spec->policy_hash, &stored, &problem) < 0)
        return;
    cleanup(freep) char *suggested = policy_name_for(agent->workspace, agent->workload);
    const char *hash =
        json_text(node->recovery.applied, suggested) ?: json_text(node->recovery.applied, stored.policy->name);

    /* If its text is lost too, the agent has no rules, which is safer than earlier ones. */
    if (hash) {
        text_replace(&spec->policy_hash, hash);
        find_policy(node, hash);
    }
}

/* For pins that have no identities yet. Returns false if the slot has neither a label nor a cgroup of `run`. */
static bool make_up_identity(const struct node *node, unsigned slot, struct identity *ret) {
    uint64_t serial = slot_standing(node->kernel, slot)->serial;
    cleanup(freep) char *label = slot_labelled_path(node->kernel, slot);
    cleanup(freep) char *pattern = format("%s" RUN_CGROUP "/*.%" PRIx64, cgroup_root(), serial);
    cleanup(globfree) glob_t found = {0};

    if (!label && glob(pattern, 0, NULL, &found) != 0)
        return false;
    *ret = (struct identity){serial, label != NULL, .workspace = UNKNOWN};
    snprintf(ret->workload, sizeof(ret->workload), "%" PRIx64, serial);
    snprintf(ret->name, sizeof(ret->name), "%" PRIx64, serial);
    snprintf(ret->cgroup, sizeof(ret->cgroup), "%s", label ?: text_after(found.gl_pathv[0], cgroup_root()));
    return true;
}

struct agent *recovery_adopt(struct node *node, unsigned slot, struct agent_spec *ret) {
    const volatile struct standing *standing = slot_standing(node->kernel, slot);
    const struct agent_settings *settings = slot_settings(node->kernel, slot);
    struct identity identity;

    if (!slot_identity(node->kernel, slot, &identity) && !make_up_identity(node, slot, &identity))
        return NULL;
    bool has_policy = slot_has_policy(node->kernel, slot, policy_tag(identity.policy_hash));
    *ret = (struct agent_spec){
        .serial = identity.serial,
        .slot = slot,
        .cgroup = text_copy(identity.cgroup),
        .labelled = identity.is_labelled,
        .policy_hash = text_copy(has_policy ? identity.policy_hash : ""),
        .seed = settings->seed,
        .source = *identity.source ? text_copy(identity.source) : NULL,
        .protection = identity.is_labelled ? NULL : text_copy(""),
    };
    find_policy(node, ret->policy_hash);

    struct agent *agent = agent_restore(&node->tiers, identity.workspace, identity.workload, identity.name);
    union tier_word ceiling = {standing->ceiling};

    agent->tier = ceiling.tier;
    agent->granted = ceiling.granted;
    agent->epoch = ceiling.epoch;
    agent->waiting = ret->labelled && !cgroup_is_populated(ret->cgroup);
    agent->frozen = !agent->waiting && cgroup_is_frozen(ret->cgroup) && lockdown_over(&node->tiers, agent->workspace);
    for (; agent->excused_count < MAX_EXCUSED_TARGETS && settings->excused[agent->excused_count];
         agent->excused_count++)
        agent->excused[agent->excused_count] = settings->excused[agent->excused_count];
    if (!agent_spec_is_drill(ret) && !lockdown_over(&node->tiers, agent->workspace))
        tighten_hold(node, agent->workspace, agent->workload,
                     tier_lower(slot_hold(node->kernel, slot), agent->tier < agent->granted ? agent->tier : TIER_NONE),
                     agent->granted);
    /* A pod is bound before it is stored, and waits at its gate for that. */
    node->recovery.agents += !standing->gate_closed;
    return agent;
}

void recovery_tell(struct node *node) {
    const struct recovery *found = &node->recovery;

    if (!found->was_missing &&
        found->agents + found->holds + found->lockdowns + found->credentials + found->policies == 0)
        return;
    cleanup(freep) char *reason =
        format("the kernel and the record gave back %u agents, %u holds, %u lockdowns, %u revocations and %u applied "
               "policies. "
               "Open alerts are lost, and so are labels from before the last reboot: compare `agentmon status` with "
               "what you expect",
               found->agents, found->holds, found->lockdowns, found->credentials, found->policies);

    node_raise_alert(node, ALL_WORKSPACES, TRIGGER_STATE,
                     store_is_new(node->store) ? "the store was missing" : "the store was out of date", reason);
}

void recovery_put_changes(struct node *node) {
    const struct recovery *found = &node->recovery;

    if (found->is_stored)
        return;
    for_each_managed (node, managed) {
        if (!managed->agent || found->agents + found->policies == 0)
            continue;
        find_policy(node, managed->spec.policy_hash);
        store_put_agent(node->store, managed->agent, &managed->spec);
    }
    json_object_object_foreach (found->applied, name, hash) {
        /* Without its text the name stands for nothing, which is safer than an earlier policy. */
        find_policy(node, json_object_get_string(hash));
        store_put_applied_policy(node->store, name, json_object_get_string(hash));
    }
    for (size_t i = 0; i < found->given_up_count; i++)
        store_remove_agent(node->store, found->given_up[i]);
}

void recovery_release(struct recovery *recovery) {
    json_object_put(recovery->applied);
    free(recovery->given_up);
}
