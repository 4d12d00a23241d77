#include "tiers/lockdowns.h"

#include <utlist.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

static struct lockdown *find_in(struct lockdown *table, const char *workspace) {
    struct lockdown *lockdown;

    HASH_FIND_STR(table, workspace, lockdown);
    return lockdown;
}

struct lockdown *lockdown_find(const struct tiers *tiers, const char *workspace) {
    return find_in(tiers->lockdowns, workspace);
}

struct lockdown *pod_lockdown_find(const struct tiers *tiers, const char *workspace) {
    return find_in(tiers->pod_lockdowns, workspace);
}

struct lockdown *lockdown_over(const struct tiers *tiers, const char *workspace) {
    return lockdown_find(tiers, workspace) ?: lockdown_find(tiers, ALL_WORKSPACES);
}

static bool covers(const struct lockdown *lockdown, const struct agent *agent) {
    return (text_equal(lockdown->workspace, ALL_WORKSPACES) || text_equal(lockdown->workspace, agent->workspace)) &&
           (!lockdown->is_for_pods || agent->pod_uid);
}

struct lockdown *lockdown_of(const struct tiers *tiers, const struct agent *agent) {
    struct lockdown *tables[] = {tiers->lockdowns, tiers->pod_lockdowns}, *found = NULL;

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (struct lockdown *lockdown = tables[i]; lockdown; lockdown = lockdown->hh.next)
            if (covers(lockdown, agent) && (!found || lockdown->frozen))
                found = lockdown;
    return found;
}

static void set_cause(struct lockdown *lockdown, const struct cause *cause) {
    text_replace(&lockdown->by, cause->by);
    text_replace(&lockdown->reason, cause->reason);
}

static struct lockdown **table_of(struct tiers *tiers, bool is_for_pods) {
    return is_for_pods ? &tiers->pod_lockdowns : &tiers->lockdowns;
}

static struct lockdown *add(struct tiers *tiers, bool is_for_pods, const char *workspace, const struct cause *cause) {
    struct lockdown **table = table_of(tiers, is_for_pods), *lockdown = find_in(*table, workspace);

    if (!lockdown) {
        lockdown = allocate(struct lockdown);
        lockdown->workspace = text_copy(workspace);
        lockdown->is_for_pods = is_for_pods;
        HASH_ADD_KEYPTR(hh, *table, lockdown->workspace, strlen(workspace), lockdown);
    }
    set_cause(lockdown, cause);
    return lockdown;
}

struct lockdown *lockdown_restore(struct tiers *tiers, const char *workspace, const struct cause *cause) {
    return add(tiers, false, workspace, cause);
}

struct lockdown *pod_lockdown_restore(struct tiers *tiers, const char *workspace, const struct cause *cause) {
    return add(tiers, true, workspace, cause);
}

void lockdown_forget(struct tiers *tiers, struct lockdown *lockdown) {
    struct lockdown **table = table_of(tiers, lockdown->is_for_pods);

    HASH_DEL(*table, lockdown);
    free(lockdown->workspace);
    free(lockdown->by);
    free(lockdown->reason);
    free(lockdown);
}

static void move_to(struct tiers *tiers, struct agent *agent, enum tier to, const struct cause *cause, uint64_t now) {
    enum tier from = take_value(agent->tier, to);

    if (from == to)
        return;
    /* It settles on the way up too: its caps have been filling at the rate of practice. */
    agent->lowered_at = now;
    tiers->observer.tier_changed(tiers->observer.context, agent, from, cause);
}

static size_t impose(struct tiers *tiers, struct lockdown *lockdown, bool freeze, const struct cause *cause,
                     uint64_t now) {
    cleanup(freep) char *reason = format(LOCKDOWN_REASON "%s", cause->reason);
    struct agent *agent;
    size_t count = 0;

    lockdown->frozen |= freeze;
    tiers->lockdowns_changed = true;
    tiers->observer.lockdown_changed(tiers->observer.context, lockdown, false);
    DL_FOREACH (tiers->agents, agent) {
        enum tier own = agent->tier;

        if (!covers(lockdown, agent))
            continue;
        if (agent->locked_from == TIER_NONE) {
            move_to(tiers, agent, TIER_PRACTICE, &(struct cause){.by = cause->by, .reason = reason}, now);
            agent->locked_from = own;
        }
        agent->frozen |= freeze && !agent->waiting;
        agent->unlocking = false;
        agent->changed = true;
        count++;
    }
    return count;
}

size_t lockdown_impose(struct tiers *tiers, const char *workspace, bool freeze, const struct cause *cause,
                       uint64_t now) {
    return impose(tiers, lockdown_restore(tiers, workspace, cause), freeze, cause, now);
}

size_t pod_lockdown_impose(struct tiers *tiers, const char *workspace, bool freeze, const struct cause *cause,
                           uint64_t now) {
    return impose(tiers, pod_lockdown_restore(tiers, workspace, cause), freeze, cause, now);
}

/* No new epoch begins, so every drop that the hooks have made stays in force. */
size_t lockdown_lift(struct tiers *tiers, struct lockdown *lockdown, const struct cause *cause, uint64_t now) {
    cleanup(freep) char *reason = format(LIFT_REASON "%s", cause->reason);
    struct agent *agent;
    size_t count = 0;

    set_cause(lockdown, cause);
    tiers->lockdowns_changed = true;
    tiers->observer.lockdown_changed(tiers->observer.context, lockdown, true);
    lockdown_forget(tiers, lockdown);
    DL_FOREACH (tiers->agents, agent) {
        const struct lockdown *other = lockdown_of(tiers, agent);

        if (agent->frozen && !(other && other->frozen)) {
            agent->frozen = false;
            agent->unlocking = agent->changed = true;
        }
        if (agent->locked_from != TIER_NONE && !other) {
            move_to(tiers, agent, take_value(agent->locked_from, TIER_NONE),
                    &(struct cause){.by = cause->by, .reason = reason}, now);
            agent->unlocking = agent->changed = true;
            count++;
        }
    }
    return count;
}
