#include "tiers/agents.h"

#include <utlist.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"
#include "tiers/witnesses.h"

static bool are_siblings(const struct agent *a, const struct agent *b) {
    return text_equal(a->workload, b->workload) && text_equal(a->workspace, b->workspace);
}

struct agent *agent_find(const struct tiers *tiers, const char *workspace, const char *name) {
    struct agent *agent;

    DL_FOREACH (tiers->agents, agent)
        if (text_equal(agent->name, name) && text_equal(agent->workspace, workspace))
            return agent;
    return NULL;
}

static char *free_name(const struct tiers *tiers, const char *workspace, const char *workload) {
    bool taken[MAX_AGENTS + 2] = {false};
    const struct agent *agent;
    unsigned long number = 1;

    DL_FOREACH (tiers->agents, agent) {
        const char *suffix = text_equal(agent->workspace, workspace) ? text_after(agent->name, workload) : NULL;
        char *end;

        if (suffix && *suffix == '\0')
            taken[1] = true;
        if (suffix && *suffix == '-' && (number = strtoul(suffix + 1, &end, 10)) > 1 && number <= MAX_AGENTS && !*end)
            taken[number] = true;
    }
    for (number = 1; taken[number];)
        number++;
    return number == 1 ? text_copy(workload) : format("%s-%lu", workload, number);
}

struct agent *agent_restore(struct tiers *tiers, const char *workspace, const char *workload, const char *name) {
    struct agent *agent = allocate(struct agent);

    agent->name = text_copy(name);
    agent->workspace = text_copy(workspace);
    agent->workload = text_copy(workload);
    agent->epoch = 1;
    agent->locked_from = TIER_NONE;
    agent->changed = true;
    DL_APPEND(tiers->agents, agent);
    return agent;
}

union tier_word agent_ceiling(const struct agent *agent) {
    return (union tier_word){
        .tier = agent->tier,
        .granted = agent->granted,
        .epoch = agent->epoch,
        .lowered_ms = agent->lowered_at / MILLISECOND,
    };
}

union tier_word agent_fallback(const struct agent *agent) {
    return (union tier_word){
        .tier = agent->loan.tier,
        .epoch = agent->epoch,
        .lowered_ms = agent->loan.until / MILLISECOND,
    };
}

static void set_own_tier(struct agent *agent, enum tier tier) {
    *(agent->locked_from == TIER_NONE ? &agent->tier : &agent->locked_from) = tier;
    agent->changed = true;
}

struct agent *agent_start(struct tiers *tiers, const char *workspace, const char *workload, enum tier granted,
                          uint64_t now) {
    cleanup(freep) char *name = free_name(tiers, workspace, workload);
    struct agent *agent = agent_restore(tiers, workspace, workload, name);
    const struct hold *hold = hold_find(tiers, workspace, workload);

    agent->granted = granted;
    if (hold && hold->tier < granted && now < hold->lent_until)
        agent->loan = (struct loan){hold->lent_until, hold->tier, granted};
    if (lockdown_over(tiers, workspace))
        agent->locked_from = TIER_PRACTICE;
    set_own_tier(agent, tier_lower(granted, agent_hold_tier(tiers, agent)));
    agent->lowered_at = agent->tier < granted ? now : 0;
    agent->started_at = now;
    return agent;
}

void agent_set_pod(const struct tiers *tiers, struct agent *agent, const char *uid) {
    agent->pod_uid = text_copy(uid);
    if (agent->locked_from == TIER_NONE && lockdown_of(tiers, agent)) {
        agent->locked_from = take_value(agent->tier, TIER_PRACTICE);
        agent->lowered_at = agent->tier < agent->granted ? agent->started_at : 0;
    }
}

void agent_reboot(const struct tiers *tiers, struct agent *agent, uint64_t now) {
    set_own_tier(agent, tier_lower(agent_own_tier(agent), agent_hold_tier(tiers, agent)));
    agent->lowered_at = agent->tier < agent->granted ? now : 0;
    /* The wall clock could say how much of it is left, but that clock can be set back. */
    if (agent->loan.until)
        agent->loan.until = now;
}

static void set_lower_tier(struct tiers *tiers, struct agent *agent, enum tier to, const struct cause *cause,
                           uint64_t now) {
    enum tier from = agent_own_tier(agent);

    if (to >= from)
        return;
    set_own_tier(agent, to);
    agent->loan.tier = tier_lower(agent->loan.tier, to);
    agent->lowered_at = now;
    if (cause->incident)
        incident_add_move(cause->incident, agent->name, from, to);
    tell_of_pod(tiers, agent, fell, agent, from, cause);
    tiers->observer.tier_changed(tiers->observer.context, agent, from, cause);
}

enum tier agent_hold_tier(const struct tiers *tiers, const struct agent *agent) {
    const struct hold *hold = hold_find(tiers, agent->workspace, agent->workload);

    if (!hold)
        return TIER_NONE;
    bool falls_back_in_time =
        agent->loan.until && agent->loan.until <= hold->lent_until && agent->loan.tier <= hold->tier;
    return falls_back_in_time ? hold->lent_to : hold->tier;
}

void agent_apply_hold(struct tiers *tiers, struct agent *agent, uint64_t now) {
    const struct hold *hold = hold_find(tiers, agent->workspace, agent->workload);

    if (hold)
        set_lower_tier(tiers, agent, agent_hold_tier(tiers, agent),
                       &(struct cause){.by = "daemon", .reason = HOLD_REASON, .incident = hold->incident}, now);
}

void agent_set_waiting(struct tiers *tiers, struct agent *agent, bool waiting, uint64_t now) {
    agent->waiting = waiting;
    agent->changed = true;
    if (waiting) {
        agent->frozen = false;
        agent_apply_hold(tiers, agent, now);
    }
}

void agent_lower(struct tiers *tiers, struct agent *agent, enum tier to, const struct cause *cause, uint64_t now) {
    struct agent *sibling;

    set_lower_tier(tiers, agent, to, cause, now);
    tell_of_pod(tiers, agent, lowered, agent, to, cause, now);
    /* Only a person lowers without an incident. For a pod, that person places the hold in the cluster. */
    if (agent->is_drill || (agent->hold_only_agent && (cause->incident || agent->pod_uid)))
        return;
    hold_tighten(tiers, agent->workspace, agent->workload, to, agent_lasting_grant(agent), cause->incident);
    DL_FOREACH (tiers->agents, sibling)
        if (sibling->waiting && are_siblings(sibling, agent))
            agent_apply_hold(tiers, sibling, now);
}

static void forgive(struct tiers *tiers, struct agent *agent) {
    for (size_t i = 0; i < COUNT_OF(agent->fell_for); i++)
        free(take_ptr(agent->fell_for[i]));
    memset(agent->excused, 0, sizeof(agent->excused));
    agent->excused_count = 0;
    memset(agent->refused, 0, sizeof(agent->refused));
    incident_refer(&agent->incident, NULL);
    witnesses_expire(tiers, agent, UINT64_MAX);
}

/* An agent that stays below its grant keeps the hold in place, or it would rise by starting again. */
static void loosen_hold(const struct tiers *tiers, struct hold *hold, const struct agent *promoted, uint64_t until) {
    enum tier to = agent_own_tier(promoted);
    const struct agent *sibling;

    DL_FOREACH (tiers->agents, sibling) {
        enum tier tier = until ? agent_own_tier(sibling) : agent_lasting_tier(sibling);

        if (tier >= agent_lasting_grant(sibling) || !are_siblings(sibling, promoted))
            continue;
        to = tier_lower(to, tier);
        hold->granted = tier_higher(hold->granted, agent_lasting_grant(sibling));
    }
    if (until)
        hold_lend(hold, to, until);
    else
        hold_loosen(hold, to);
}

void agent_promote(struct tiers *tiers, struct agent *agent, enum tier to, const struct cause *cause) {
    enum tier from = agent_own_tier(agent), granted = agent_lasting_grant(agent);

    agent->loan = (struct loan){cause->until, agent_lasting_tier(agent), granted};
    set_own_tier(agent, to);
    agent->granted = tier_higher(granted, to);
    agent->epoch = agent->epoch % UINT16_MAX + 1;
    agent->lowered_at = 0;
    forgive(tiers, agent);
    tiers->observer.tier_changed(tiers->observer.context, agent, from, cause);

    struct hold *hold = hold_find(tiers, agent->workspace, agent->workload);
    if (hold)
        loosen_hold(tiers, hold, agent, cause->until);
}

void agent_expire_loan(struct tiers *tiers, struct agent *agent, uint64_t now) {
    if (!agent->loan.until || now < agent->loan.until)
        return;
    struct loan loan = take_value(agent->loan, (struct loan){0});

    agent->granted = loan.granted;
    agent->changed = true;
    set_lower_tier(tiers, agent, loan.tier, &(struct cause){.by = "daemon", .reason = EXPIRY_REASON}, loan.until);
}

void agent_end(struct tiers *tiers, struct agent *agent, uint64_t now) {
    DL_DELETE(tiers->agents, agent);
    DL_APPEND(tiers->ended, agent);
    agent->ended_at = now;
    agent->witnesses_changed |= agent->witnesses != NULL;
    agent->owner = NULL;
    tell_of_pod(tiers, agent, ended, agent);
    incident_refer(&agent->incident, NULL);
}

void agent_forget(struct tiers *tiers, struct agent *agent) {
    forgive(tiers, agent);
    DL_DELETE(tiers->ended, agent);
    free(agent->name);
    free(agent->workspace);
    free(agent->workload);
    free(agent->pod_uid);
    free(agent);
}
