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

static const char *text_of(json_object *line, const char *key) {
    return json_text(line, key) ?: "";
}

static enum tier tier_of(json_object *line, const char *key) {
    enum tier tier = tier_from_name(json_text(line, key));

    return tier == TIER_NONE ? TIER_PRACTICE : tier;
}

/* It may have started before the first line that is read. */
static struct agent *agent_of(struct tiers *tiers, json_object *line, enum tier tier) {
    const char *workspace = text_of(line, "workspace"), *workload = text_of(line, "workload");
    struct agent *agent = agent_find(tiers, workspace, text_of(line, "agent"));

    if (!agent) {
        agent = agent_restore(tiers, workspace, workload, text_of(line, "agent"));
        agent->tier = agent->granted = tier;
        agent->is_drill = text_equal(workspace, DRILL_WORKSPACE);
    }
    return agent;
}

static void take_agent(struct replay *replay, json_object *line) {
    struct agent *agent = agent_of(&replay->tiers, line, tier_of(line, "tier"));

    replay->has_agents = true;
    if (field_is(line, "event", "start")) {
        agent->tier = tier_of(line, "tier");
        agent->granted = tier_of(line, "granted");
    } else if (field_is(line, "event", "end")) {
        json_set_flag(replay->ended, text_of(line, "run"), true);
        agent_end(&replay->tiers, agent, 1);
        agent_forget(&replay->tiers, agent);
    }
}

static void take_hold(struct tiers *tiers, json_object *line) {
    struct hold *hold = hold_find(tiers, text_of(line, "workspace"), text_of(line, "workload"));
    enum tier from = tier_of(line, "from"), to = tier_of(line, "to");

    if (to < from)
        hold_tighten(tiers, text_of(line, "workspace"), text_of(line, "workload"), to, from, NULL);
    else if (hold && !json_text(line, "until"))
        hold_loosen(hold, to);
}

static bool is_locked_down(struct replay *replay, json_object *line) {
    return lockdown_over(&replay->tiers, text_of(line, "workspace")) || replay->has_pod_lockdown;
}

static void take_tier(struct replay *replay, json_object *line) {
    const char *reason = text_of(line, "reason");
    enum tier from = tier_of(line, "from"), to = tier_of(line, "to");
    struct cause cause = {.until = json_text(line, "until") != NULL};

    if (!json_text(line, "agent")) {
        take_hold(&replay->tiers, line);
        return;
    }
    struct agent *agent = agent_of(&replay->tiers, line, from);

    replay->has_agents = true;
    /* A person may give a demotion the same words. */
    if (text_after(reason, LOCKDOWN_REASON) && is_locked_down(replay, line))
        return;
    if (text_equal(reason, EXPIRY_REASON))
        agent_expire_loan(&replay->tiers, agent, UINT64_MAX);
    /* None of these moves a hold. */
    if (text_after(reason, LIFT_REASON) || text_equal(reason, HOLD_REASON) || text_equal(reason, EXPIRY_REASON) ||
        field_is(line, "by", "kubernetes"))
        agent->tier = to;
    else if (to < from)
        agent_lower(&replay->tiers, agent, to, &cause, 1);
    else
        agent_promote(&replay->tiers, agent, to, &cause);
}

static void take_lockdown(struct replay *replay, json_object *line) {
    replay->has_pod_lockdown |= json_flag(line, "pods");
    if (json_flag(line, "pods"))
        return;
    struct cause cause = {.by = text_of(line, "by"), .reason = text_of(line, "reason")};
    struct lockdown *lockdown = lockdown_restore(&replay->tiers, text_of(line, "workspace"), &cause);

    lockdown->frozen |= field_is(line, "event", "freeze");
    if (!lockdown->since)
        time_parse(text_of(line, "time"), &lockdown->since);
    if (field_is(line, "event", "lift"))
        lockdown_forget(&replay->tiers, lockdown);
}

static void take_incident(struct replay *replay, json_object *line) {
    char *end;
    uint64_t id = strtoull(text_of(line, "id"), &end, 10);

    if (!*end)
        replay->tiers.last_incident_id = MAX(replay->tiers.last_incident_id, id);
}

static void keep_line(json_object *table, const char *name, json_object *line, bool is_in_force) {
    if (is_in_force)
        json_object_object_add(table, name, json_object_get(line));
    else
        json_object_object_del(table, name);
}

static void take_credential(struct replay *replay, json_object *line) {
    keep_line(replay->revoked, text_of(line, "credential"), line, field_is(line, "event", "revoke"));
}

/* The daemon's own line takes back a policy that it could not store. */
static void take_policy(struct replay *replay, json_object *line) {
    const char *name = text_of(line, "policy");
    scoped_json *latest = json_object_get(json_object_object_get(replay->applied, name));
    json_object *next = field_is(line, "by", "daemon") ? json_object_object_get(replay->replaced, name) : line;

    keep_line(replay->applied, name, next, next != NULL);
    keep_line(replay->replaced, name, latest, latest != NULL);
}

static void take_line(struct replay *replay, struct line line) {
    static const struct {
        const char *type;
        void (*take)(struct replay *replay, json_object *line);
    } types[] = {
        {"agent\"", take_agent},       {"tier\"", take_tier},     {"lockdown\"", take_lockdown},
        {"incident\"", take_incident}, {"policy\"", take_policy}, {"credential\"", take_credential},
    };
    const char *type = prefilter_after(line, "\"type\":\"");

    for (size_t i = 0; type && i < COUNT_OF(types); i++) {
        size_t length = strlen(types[i].type);

        if (length > (size_t)(line.text + line.size - type) || memcmp(type, types[i].type, length) != 0)
            continue;
        scoped_json *parsed = json_parse_object(line.text, line.size - 1);
        if (parsed)
            types[i].take(replay, parsed);
    }
}

static void read_segment(struct replay *replay, int directory_fd, uint64_t first, uint64_t after) {
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;

    for (int r = lines_open(directory_fd, first, &lines) ?: 1; r > 0 || r == -EMSGSIZE;)
        if ((r = lines_next(lines, &line)) > 0 && prefilter_seq(line) > after)
            take_line(replay, line);
}

static void ignore_change(void *context, const struct agent *agent, enum tier from, const struct cause *cause) {
    (void)context, (void)agent, (void)from, (void)cause;
}

static bool began_later(int directory_fd, uint64_t first, struct note_place place) {
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;
    uint64_t time = 0;

    if (lines_open(directory_fd, first, &lines) < 0 || lines_next(lines, &line) <= 0)
        return false;
    scoped_json *parsed = json_parse_object(line.text, line.size - 1);
    time_parse(text_of(parsed, "time"), &time);
    return time > place.time;
}

void replay_read(const char *directory, struct note_place place, struct replay *ret) {
    cleanup(closep) int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(segments_release) struct segments segments = {0};

    *ret = (struct replay){.revoked = must(json_object_new_object()),
                           .applied = must(json_object_new_object()),
                           .replaced = must(json_object_new_object()),
                           .ended = must(json_object_new_object())};
    tiers_init(&ret->tiers, (struct tiers_observer){.tier_changed = ignore_change});
    if (fd < 0 || segments_list(fd, &segments) < 0)
        return;
    uint64_t after = segments.count && segments.firsts[0] == 1 && began_later(fd, 1, place) ? 0 : place.seq;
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
