#include "tiers/lockdowns.h"

#include <utlist.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

struct lockdown *lockdown_find(const struct tiers *tiers, const char *workspace) {
    struct lockdown *lockdown;

    HASH_FIND_STR(tiers->lockdowns, workspace, lockdown);
    return lockdown;
}

struct lockdown *lockdown_over(const struct tiers *tiers, const char *workspace) {
    return lockdown_find(tiers, workspace) ?: lockdown_find(tiers, ALL_WORKSPACES);
}

static void set_cause(struct lockdown *lockdown, const struct cause *cause) {
    free(take_value(lockdown->by, must(strdup(cause->by))));
    free(take_value(lockdown->reason, must(strdup(cause->reason))));
}

struct lockdown *lockdown_restore(struct tiers *tiers, const char *workspace, const struct cause *cause) {
    struct lockdown *lockdown = lockdown_find(tiers, workspace);

    if (!lockdown) {
        lockdown = allocate(struct lockdown);
        lockdown->workspace = must(strdup(workspace));
        HASH_ADD_KEYPTR(hh, tiers->lockdowns, lockdown->workspace, strlen(workspace), lockdown);
    }
    set_cause(lockdown, cause);
    return lockdown;
}

void lockdown_forget(struct tiers *tiers, struct lockdown *lockdown) {
    HASH_DEL(tiers->lockdowns, lockdown);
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

size_t lockdown_impose(struct tiers *tiers, const char *workspace, bool freeze, const struct cause *cause,
                       uint64_t now) {
    struct lockdown *lockdown = lockdown_restore(tiers, workspace, cause);
    cleanup(freep) char *reason = format("lockdown: %s", cause->reason);
    struct agent *agent;
    size_t count = 0;

    lockdown->frozen |= freeze;
    tiers->lockdowns_changed = true;
    tiers->observer.lockdown_changed(tiers->observer.context, lockdown, false);
    DL_FOREACH (tiers->agents, agent) {
        enum tier own = agent->tier;

        if (!text_equal(workspace, ALL_WORKSPACES) && !text_equal(workspace, agent->workspace))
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

static bool stays_frozen(const struct tiers *tiers, const char *workspace) {
    const struct lockdown *own = lockdown_find(tiers, workspace), *all = lockdown_find(tiers, ALL_WORKSPACES);

    return (own && own->frozen) || (all && all->frozen);
}

/* No new epoch begins, so every drop that the hooks have made stays in force. */
size_t lockdown_lift(struct tiers *tiers, struct lockdown *lockdown, const struct cause *cause, uint64_t now) {
    cleanup(freep) char *reason = format("lockdown lifted: %s", cause->reason);
    struct agent *agent;
    size_t count = 0;

    set_cause(lockdown, cause);
    tiers->lockdowns_changed = true;
    tiers->observer.lockdown_changed(tiers->observer.context, lockdown, true);
    lockdown_forget(tiers, lockdown);
    DL_FOREACH (tiers->agents, agent) {
        if (agent->frozen && !stays_frozen(tiers, agent->workspace)) {
            agent->frozen = false;
            agent->unlocking = agent->changed = true;
        }
        if (agent->locked_from != TIER_NONE && !lockdown_over(tiers, agent->workspace)) {
            move_to(tiers, agent, take_value(agent->locked_from, TIER_NONE),
                    &(struct cause){.by = cause->by, .reason = reason}, now);
            agent->unlocking = agent->changed = true;
            count++;
        }
    }
    return count;
}
