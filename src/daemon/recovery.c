#include "daemon/recovery.h"

#include <glob.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/memory.h"
#include "daemon/drills.h"
#include "daemon/kubernetes.h"
#include "daemon/policy_source.h"
#include "daemon/revocations.h"
#include "host/cgroup.h"
#include "kernel/identities.h"
#include "kernel/slots.h"
#include "record/policies.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"

#define UNKNOWN "unknown"

/* Returns whether the store has the policy's text, which it takes from the record if need be. */
static bool find_policy(struct daemon *daemon, const char *hash) {
    cleanup(freep) char *text = NULL;
    size_t size;

    if (store_has_policy(daemon->store, hash))
        return true;
    if (kept_policy_load(RECORD_DIRECTORY, hash, &text, &size) < 0)
        return false;
    store_put_policy(daemon->store, hash, text, size);
    return true;
}

static void tighten_hold(struct daemon *daemon, const char *workspace, const char *workload, enum tier tier,
                         enum tier granted) {
    const struct hold *stored = hold_find(&daemon->tiers, workspace, workload);

    if (tier >= (stored ? stored->tier : TIER_NONE))
        return;
    hold_tighten(&daemon->tiers, workspace, workload, tier, granted, NULL);
    daemon->recovery.holds++;
}

static void take_lockdown(struct daemon *daemon, const struct lockdown *recorded) {
    struct lockdown *lockdown = lockdown_find(&daemon->tiers, recorded->workspace);

    if (lockdown && lockdown->frozen >= recorded->frozen)
        return;
    lockdown = lockdown_restore(&daemon->tiers, recorded->workspace,
                                &(struct cause){.by = recorded->by, .reason = recorded->reason});
    lockdown->frozen = recorded->frozen;
    lockdown->since = recorded->since;
    daemon->tiers.lockdowns_changed = true;
    daemon->recovery.lockdowns++;
}

static void take_applied_policy(struct daemon *daemon, const char *name, const char *hash) {
    cleanup(freep) char *stored = store_applied_policy(daemon->store, name);

    if (text_equal(stored ?: "", hash))
        return;
    json_set_text(daemon->recovery.applied, name, hash);
    daemon->recovery.policies++;
}

void recovery_take_record(struct daemon *daemon, const struct replay *replay) {
    daemon->recovery.applied = must(json_object_new_object());
    daemon->recovery.was_missing = store_is_new(daemon->store) && replay->has_agents;
    daemon->tiers.last_incident_id = MAX(daemon->tiers.last_incident_id, replay->tiers.last_incident_id);
    for (const struct hold *hold = replay->tiers.holds; hold; hold = hold->hh.next)
        tighten_hold(daemon, hold->workspace, hold->workload, hold->tier, hold->granted);
    for (const struct lockdown *lockdown = replay->tiers.lockdowns; lockdown; lockdown = lockdown->hh.next)
        take_lockdown(daemon, lockdown);
    json_object_object_foreach (replay->applied, policy, applying)
        take_applied_policy(daemon, policy, json_text(applying, "policyHash") ?: "");
    json_object_object_foreach (replay->revoked, credential, revoking) {
        uint64_t since = 0;

        if (revocation_of(daemon, credential))
            continue;
        time_parse(json_text(revoking, "time") ?: "", &since);
        revocations_add(daemon, credential, json_text(revoking, "by") ?: UNKNOWN, json_text(revoking, "reason"), since);
        daemon->recovery.credentials++;
    }
}

void recovery_lock(const struct daemon *daemon, struct agent *agent) {
    const struct lockdown *lockdown = lockdown_over(&daemon->tiers, agent->workspace);

    if (!lockdown)
        return;
    agent->locked_from = agent_own_tier(agent);
    agent->tier = TIER_PRACTICE;
    agent->frozen |= lockdown->frozen && !agent->waiting && daemon->recovery.lockdowns;
}

void recovery_take_identity(struct daemon *daemon, struct placement *placement) {
    struct identity identity;

    if (!slot_identity(daemon->kernel, placement->slot, &identity))
        return;
    free(take_value(placement->cgroup, text_copy(identity.cgroup)));
    /* In the second case a daemon was killed after it had stored the policy, and before it switched the rules. */
    if (slot_has_policy(daemon->kernel, placement->slot, policy_tag(placement->policy_hash)) ||
        text_equal(identity.policy_hash, placement->policy_hash))
        return;
    bool is_in_force = slot_has_policy(daemon->kernel, placement->slot, policy_tag(identity.policy_hash));

    free(take_value(placement->policy_hash, text_copy(is_in_force ? identity.policy_hash : "")));
    find_policy(daemon, placement->policy_hash);
    daemon->recovery.agents++;
}

void recovery_take_applied(struct daemon *daemon, const struct agent *agent, struct placement *placement) {
    cleanup(policy_source_release) struct policy_source stored = {0};
    struct problem problem;

    if (!daemon->recovery.policies || placement_pod_uid(placement) ||
        policy_source_load(daemon->store, placement->policy_hash, &stored, &problem) < 0)
        return;
    cleanup(freep) char *suggested = policy_name_for(agent->workspace, agent->workload);
    const char *hash =
        json_text(daemon->recovery.applied, suggested) ?: json_text(daemon->recovery.applied, stored.policy->name);

    /* If its text is lost too, the agent has no rules, which is safer than earlier ones. */
    if (hash) {
        free(take_value(placement->policy_hash, text_copy(hash)));
        find_policy(daemon, hash);
    }
}

/* For pins that have no identities yet. Returns false if the slot has neither a label nor a cgroup of `run`. */
static bool make_up_identity(const struct daemon *daemon, unsigned slot, struct identity *ret) {
    uint64_t serial = slot_standing(daemon->kernel, slot)->serial;
    cleanup(freep) char *label = slot_labelled_path(daemon->kernel, slot);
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

struct agent *recovery_adopt(struct daemon *daemon, unsigned slot, struct placement *ret) {
    const volatile struct standing *standing = slot_standing(daemon->kernel, slot);
    const struct agent_settings *settings = slot_settings(daemon->kernel, slot);
    struct identity identity;

    if (!slot_identity(daemon->kernel, slot, &identity) && !make_up_identity(daemon, slot, &identity))
        return NULL;
    bool has_policy = slot_has_policy(daemon->kernel, slot, policy_tag(identity.policy_hash));
    *ret = (struct placement){
        .serial = identity.serial,
        .slot = slot,
        .cgroup = text_copy(identity.cgroup),
        .labelled = identity.is_labelled,
        .policy_hash = text_copy(has_policy ? identity.policy_hash : ""),
        .seed = settings->seed,
        .source = *identity.source ? text_copy(identity.source) : NULL,
        .protection = identity.is_labelled ? NULL : text_copy(""),
    };
    find_policy(daemon, ret->policy_hash);

    struct agent *agent = agent_restore(&daemon->tiers, identity.workspace, identity.workload, identity.name);
    union tier_word ceiling = {standing->ceiling};

    agent->tier = ceiling.tier;
    agent->granted = ceiling.granted;
    agent->epoch = ceiling.epoch;
    agent->waiting = ret->labelled && !cgroup_is_populated(ret->cgroup);
    agent->frozen = !agent->waiting && cgroup_is_frozen(ret->cgroup) && lockdown_over(&daemon->tiers, agent->workspace);
    for (; agent->excused_count < MAX_EXCUSED_TARGETS && settings->excused[agent->excused_count];
         agent->excused_count++)
        agent->excused[agent->excused_count] = settings->excused[agent->excused_count];
    if (!placement_is_drill(ret) && !lockdown_over(&daemon->tiers, agent->workspace))
        tighten_hold(
            daemon, agent->workspace, agent->workload,
            tier_lower(slot_hold(daemon->kernel, slot), agent->tier < agent->granted ? agent->tier : TIER_NONE),
            agent->granted);
    /* A pod is bound before it is stored, and waits at its gate for that. */
    daemon->recovery.agents += !standing->gate_closed;
    return agent;
}

void recovery_tell(struct daemon *daemon) {
    const struct recovery *found = &daemon->recovery;

    if (!found->was_missing &&
        found->agents + found->holds + found->lockdowns + found->credentials + found->policies == 0)
        return;
    cleanup(freep) char *reason =
        format("the kernel and the record gave back %u agents, %u holds, %u lockdowns, %u revocations and %u applied "
               "policies. "
               "Open alerts are lost, and so are labels from before the last reboot: compare `agentmon status` with "
               "what you expect",
               found->agents, found->holds, found->lockdowns, found->credentials, found->policies);

    incident_without_agents(&daemon->tiers, ALL_WORKSPACES, TRIGGER_STATE,
                            store_is_new(daemon->store) ? "the store was missing" : "the store was out of date",
                            reason);
}

void recovery_put_changes(struct daemon *daemon) {
    const struct recovery *found = &daemon->recovery;

    if (found->is_stored)
        return;
    for_each_resident (daemon, resident) {
        if (!resident->agent || found->agents + found->policies == 0)
            continue;
        find_policy(daemon, resident->placement.policy_hash);
        store_put_agent(daemon->store, resident->agent, &resident->placement);
    }
    json_object_object_foreach (found->applied, name, hash) {
        /* Without its text the name stands for nothing, which is safer than an earlier policy. */
        find_policy(daemon, json_object_get_string(hash));
        store_put_applied_policy(daemon->store, name, json_object_get_string(hash));
    }
    for (size_t i = 0; i < found->given_up_count; i++)
        store_remove_agent(daemon->store, found->given_up[i]);
}

void recovery_mark_stored(struct recovery *recovery) {
    recovery->is_stored = true;
}

void recovery_release(struct recovery *recovery) {
    json_object_put(recovery->applied);
    free(recovery->given_up);
}
