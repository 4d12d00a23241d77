#include "store/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/memory.h"
#include "control/protocol.h"
#include "record/prefilter.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/lockdowns.h"

static enum tier or_practice(enum tier tier) {
    return tier == TIER_NONE ? TIER_PRACTICE : tier;
}

/* It may have started before the first line that is read. */
static struct agent *agent_of(struct tiers *tiers, const struct entry *entry, enum tier tier) {
    const char *workspace = entry->workspace ?: "", *workload = entry->workload ?: "";
    struct agent *agent = agent_find(tiers, workspace, entry->agent ?: "");

    if (!agent) {
        agent = agent_restore(tiers, workspace, workload, entry->agent ?: "");
        agent->tier = agent->granted = tier;
        agent->is_drill = text_equal(workspace, DRILL_WORKSPACE);
    }
    return agent;
}

static void take_agent(struct replay *replay, const struct entry *entry) {
    struct agent *agent = agent_of(&replay->tiers, entry, or_practice(entry->tier));

    replay->has_agents = true;
    if (text_is(entry->event, "start")) {
        agent->tier = or_practice(entry->tier);
        agent->granted = or_practice(entry->granted);
    } else if (text_is(entry->event, "end")) {
        json_set_flag(replay->ended, entry->run ?: "", true);
        agent_end(&replay->tiers, agent, 1);
        agent_forget(&replay->tiers, agent);
    }
}

static void take_hold(struct tiers *tiers, const struct entry *entry) {
    struct hold *hold = hold_find(tiers, entry->workspace ?: "", entry->workload ?: "");
    enum tier from = or_practice(entry->from), to = or_practice(entry->to);

    if (to < from)
        hold_tighten(tiers, entry->workspace ?: "", entry->workload ?: "", to, from, NULL);
    else if (hold && !entry->until)
        hold_loosen(hold, to);
}

static bool is_locked_down(struct replay *replay, const struct entry *entry) {
    return lockdown_over(&replay->tiers, entry->workspace ?: "") || replay->has_pod_lockdown;
}

static void take_tier(struct replay *replay, const struct entry *entry) {
    const char *reason = entry->reason ?: "";
    enum tier from = or_practice(entry->from), to = or_practice(entry->to);
    struct cause cause = {.until = entry->until != NULL};

    if (!entry->agent) {
        take_hold(&replay->tiers, entry);
        return;
    }
    struct agent *agent = agent_of(&replay->tiers, entry, from);

    replay->has_agents = true;
    /* A person may give a demotion the same words. */
    if (text_after(reason, LOCKDOWN_REASON) && is_locked_down(replay, entry))
        return;
    if (text_equal(reason, EXPIRY_REASON))
        agent_expire_loan(&replay->tiers, agent, UINT64_MAX);
    /* None of these moves a hold. */
    if (text_after(reason, LIFT_REASON) || text_equal(reason, HOLD_REASON) || text_equal(reason, EXPIRY_REASON) ||
        text_is(entry->by, "kubernetes"))
        agent->tier = to;
    else if (to < from)
        agent_lower(&replay->tiers, agent, to, &cause, 1);
    else
        agent_promote(&replay->tiers, agent, to, &cause);
}

static void take_lockdown(struct replay *replay, const struct entry *entry) {
    replay->has_pod_lockdown |= entry->pods;
    if (entry->pods)
        return;
    struct cause cause = {.by = entry->by ?: "", .reason = entry->reason ?: ""};
    struct lockdown *lockdown = lockdown_restore(&replay->tiers, entry->workspace ?: "", &cause);

    lockdown->frozen |= text_is(entry->event, "freeze");
    if (!lockdown->since)
        time_parse(entry->time ?: "", &lockdown->since);
    if (text_is(entry->event, "lift"))
        lockdown_forget(&replay->tiers, lockdown);
}

static void take_incident(struct replay *replay, const struct entry *entry) {
    char *end;
    uint64_t id = strtoull(entry->id ?: "", &end, 10);

    if (!*end)
        replay->tiers.last_incident_id = MAX(replay->tiers.last_incident_id, id);
}

static void keep_line(json_object *table, const char *name, json_object *json, bool is_in_force) {
    if (is_in_force)
        json_object_object_add(table, name, json_object_get(json));
    else
        json_object_object_del(table, name);
}

static void take_credential(struct replay *replay, const struct entry *entry) {
    keep_line(replay->revoked, entry->credential ?: "", entry->json, text_is(entry->event, "revoke"));
}

/* The daemon's own line takes back a policy that it could not store. */
static void take_policy(struct replay *replay, const struct entry *entry) {
    const char *name = entry->policy ?: "";
    scoped_json *latest = json_object_get(json_object_object_get(replay->applied, name));
    json_object *next = text_is(entry->by, "daemon") ? json_object_object_get(replay->replaced, name) : entry->json;

    keep_line(replay->applied, name, next, next != NULL);
    keep_line(replay->replaced, name, latest, latest != NULL);
}

static void take_line(struct replay *replay, struct line line) {
    static void (*const takers[ENTRY_TYPE_COUNT])(struct replay * replay, const struct entry *entry) = {
        [ENTRY_AGENT] = take_agent,       [ENTRY_TIER] = take_tier,     [ENTRY_LOCKDOWN] = take_lockdown,
        [ENTRY_INCIDENT] = take_incident, [ENTRY_POLICY] = take_policy, [ENTRY_CREDENTIAL] = take_credential,
    };

    if (!takers[prefilter_type(line)])
        return;
    scoped_entry entry = entry_parse(line);
    if (takers[entry.type])
        takers[entry.type](replay, &entry);
}

static void read_segment(struct replay *replay, int directory_fd, uint64_t first, uint64_t after) {
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;

    for (int r = lines_open(directory_fd, first, &lines) ?: 1; r > 0 || r == -EMSGSIZE;)
        if ((r = lines_next(lines, &line)) > 0 && prefilter_seq(line) > after)
            take_line(replay, line);
}

static void ignore_change(void *, const struct agent *, enum tier, const struct cause *) {
}

void replay_read(const char *directory, struct entry_place place, struct replay *ret) {
    cleanup(closep) int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(segments_release) struct segments segments = {0};

    *ret = (struct replay){.revoked = must(json_object_new_object()),
                           .applied = must(json_object_new_object()),
                           .replaced = must(json_object_new_object()),
                           .ended = must(json_object_new_object())};
    tiers_init(&ret->tiers, (struct tiers_observer){.tier_changed = ignore_change});
    if (fd < 0 || segments_list(fd, &segments) < 0)
        return;
    uint64_t after = segments.count && segments.firsts[0] == 1 && entry_first_time(fd, 1) > place.time ? 0 : place.seq;
    for (size_t i = 0; i < segments.count; i++)
        if (i + 1 == segments.count || segments.firsts[i + 1] > after + 1)
            read_segment(ret, fd, segments.firsts[i], after);
}

bool replay_has_end(const struct replay *replay, uint64_t serial) {
    cleanup(freep) char *run = format("%" PRIx64, serial);

    return json_flag(replay->ended, run);
}

void replay_release(struct replay *replay) {
    json_object_put(replay->replaced);
    json_object_put(replay->ended);
    tiers_release(&replay->tiers);
    json_object_put(replay->revoked);
    json_object_put(replay->applied);
}
