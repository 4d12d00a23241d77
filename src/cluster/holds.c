/* Promotions and demotions are orders in a workload's hold, which its nodes carry out. */

#include <sys/param.h>

#include "base/memory.h"
#include "cluster/answers.h"
#include "cluster/choice.h"
#include "kube/api/fields.h"

struct change {
    const struct choice *choice;
    enum tier lowest, highest, granted; /* among the chosen agents; with none, the hold's */
    enum tier to;
    enum tier held;  /* the hold's tier afterwards */
    enum tier limit; /* to which the hold may rise */
    uint64_t duration;
};

static struct change change_of(const struct task *task, const struct choice *choice) {
    size_t count = json_object_array_length(choice->agents);
    struct change change = {.choice = choice,
                            .lowest = TIER_LIVE,
                            .highest = TIER_PRACTICE,
                            .granted = TIER_PRACTICE,
                            .to = field_tier(task->request, "to"),
                            .held = body_tier(choice->hold, "tier")};

    for (size_t i = 0; i < MAX(count, 1); i++) {
        json_object *object = count ? json_object_array_get_idx(choice->agents, i) : choice->hold;
        enum tier tier = tier_from_name(body_text(object, "tier") ?: "practice");

        change.lowest = MIN(change.lowest, tier);
        change.highest = MAX(change.highest, tier);
        change.granted = MAX(change.granted, tier_lower(body_tier(object, "granted"), TIER_LIVE));
    }
    return change;
}

static const char *chosen_name(const struct choice *choice) {
    return choice->pod ?: choice->workload;
}

static bool update_hold(struct task *task, struct change *change, edit_fn *edit) {
    cleanup(freep) char *name = kube_hold_name(change->choice->workload);

    return task_update(task, KUBE_HOLDS, change->choice->namespace, name, edit, change);
}

static json_object *add_order(struct task *task, json_object *hold, const char *key, const struct change *change) {
    json_object *order = task_order(task, body_of(hold), key);

    json_set_text(body_of(hold), "workload", change->choice->workload);
    if (!change->choice->pod || !body_text(hold, "granted"))
        json_set_text(body_of(hold), "granted", tier_name(change->granted));
    json_set_text(order, "agent", change->choice->pod);
    json_set_text(order, "to", tier_name(change->to));
    return order;
}

static void say_outcome(struct task *task, const struct change *change, bool is_promotion) {
    const struct choice *choice = change->choice;

    for_each_element (choice->agents, agent) {
        enum tier from = body_tier(agent, "tier"), to = tier_lower(change->to, body_tier(agent, "granted"));
        bool moves = is_promotion ? to > from : to < from;

        call_say(task->call, "%s/%s %s %s%s%s", choice->namespace, kube_metadata(agent, "name"),
                 moves ? "goes to" : "is already at", tier_name(moves ? to : from) ?: "-",
                 moves && change->duration ? " for " : "",
                 moves && change->duration ? json_text(task->request, "for") : "");
    }
    if (change->held != TIER_NONE)
        call_say(task->call, IS_ON_HOLD, choice->namespace, choice->workload, tier_name(change->held));
    else if (body_text(choice->hold, "tier"))
        call_say(task->call, "%s/%s is no longer on hold%s%s", choice->namespace, choice->workload,
                 change->duration ? ", for " : "", change->duration ? json_text(task->request, "for") : "");
}

/* To what the hold returns after a timed promotion. One that follows another must not make the first last. */
static enum tier fallback(json_object *hold) {
    json_object *last = json_part(body_of(hold), "promotion");

    return tier_lower(body_tier(hold, "tier"), promotion_left(hold) ? field_tier(last, "from") : TIER_NONE);
}

static bool loosen(struct task *task, json_object *hold, void *context) {
    struct change *change = context;
    json_object *spec = body_of(hold), *seen = change->choice->hold;
    enum tier held = body_tier(hold, "tier"), from = fallback(hold);

    /* The person's reason cannot cover a drop that came after they asked. */
    if (held != TIER_NONE &&
        (held < body_tier(seen, "tier") || !text_equal(json_text(spec, "since") ?: "", body_text(seen, "since") ?: "")))
        return call_fail(task->call, EXIT_NO, "%s/%s has just dropped again; see `agentmon status`, then repeat this",
                         change->choice->namespace, change->choice->workload);
    if (held == TIER_NONE && change->lowest >= change->to && !promotion_left(hold))
        return false;

    json_object *promotion = add_order(task, hold, "promotion", change);
    change->held = MAX(held, tier_lower(change->limit, change->to < change->granted ? change->to : TIER_NONE));
    json_set_text(spec, "tier", tier_name(change->held));
    if (change->duration) {
        json_set_text(promotion, "from", tier_name(from));
        field_set_time(promotion, "until", clock_wall() + change->duration);
    } else if (change->held == TIER_NONE) {
        json_object_object_del(spec, "incident");
    }
    return true;
}

/* A sibling that stays below its grant would rise by starting again, so it keeps the hold at its tier. */
static enum tier sibling_limit(const struct snapshot *snapshot, const struct choice *choice) {
    if (!choice->pod)
        return TIER_NONE;

    json_object *chosen = json_object_array_get_idx(choice->agents, 0);
    cleanup(choice_release) struct choice workload = choice_of(snapshot, chosen, true);
    enum tier limit = TIER_NONE;
    for_each_element (workload.agents, agent)
        if (agent != chosen && body_tier(agent, "tier") < body_tier(agent, "granted"))
            limit = tier_lower(limit, body_tier(agent, "tier"));
    return limit;
}

static bool promote(struct task *task, const struct snapshot *snapshot, const struct choice *choice,
                    uint64_t duration) {
    struct change change = change_of(task, choice);
    json_object *lockdown = snapshot_lockdown(snapshot, choice->namespace);

    change.duration = duration;
    change.limit = sibling_limit(snapshot, choice);
    if (lockdown)
        return call_fail(task->call, EXIT_NO, IS_LOCKED_DOWN, choice->namespace, "be promoted",
                         lockdown == json_object_object_get(snapshot->lockdowns, "*") ? "--all" : choice->namespace);
    if (change.to == TIER_NONE)
        change.to = change.granted;
    else if (change.to < change.highest && !json_text(task->request, "incident"))
        return call_fail(task->call, EXIT_USAGE, IS_ABOVE_TIER, chosen_name(choice), tier_name(change.highest),
                         tier_name(change.to));
    if (change.to > change.granted)
        return call_fail(task->call, EXIT_NO,
                         "%s is granted only %s: raise its label " KUBE_LABEL_TIER " and the approval",
                         chosen_name(choice), tier_name(change.granted));
    if (!update_hold(task, &change, loosen))
        return false;
    say_outcome(task, &change, true);
    return true;
}

static bool belongs_to(const struct snapshot *snapshot, json_object *object, const char *id) {
    const char *own = body_text(object, "incident");

    return own && (text_equal(own, id) || text_equal(snapshot_alert_id(snapshot, own), id));
}

/* A hold of the incident takes its whole workload along. Other agents go one by one, so that their siblings stay. */
static void promote_incident(struct task *task, const char *id, uint64_t duration) {
    cleanup(snapshot_release) struct snapshot snapshot = {0};
    scoped_json *members = must(json_object_new_array());
    json_object_iter hold;

    if (!snapshot_load(task, task->kubectl->namespace, LIST_ALL, &snapshot))
        return;
    json_object_object_foreachC (snapshot.holds, hold)
        if (belongs_to(&snapshot, hold.val, id))
            json_object_array_add(members, json_object_get(hold.val));
    for_each_element (snapshot.agents, agent)
        if (belongs_to(&snapshot, agent, id) && !belongs_to(&snapshot, snapshot_hold(&snapshot, agent), id))
            json_object_array_add(members, json_object_get(agent));
    if (json_object_array_length(members) == 0)
        call_fail(task->call, EXIT_NO, NO_SUCH_INCIDENT, id);
    for (size_t i = 0; task->call->code == EXIT_DONE && i < json_object_array_length(members); i++) {
        json_object *member = json_object_array_get_idx(members, i);
        cleanup(choice_release) struct choice choice =
            choice_of(&snapshot, member, field_is(member, "kind", "AgentHold"));

        promote(task, &snapshot, &choice, duration);
    }
}

void answer_promote(struct task *task) {
    cleanup(snapshot_release) struct snapshot snapshot = {0};
    cleanup(choice_release) struct choice choice = {0};
    uint64_t duration = 0;

    if (!check_time_limit(task->call, json_text(task->request, "for"), &duration))
        return;
    if (json_text(task->request, "incident"))
        promote_incident(task, json_text(task->request, "incident"), duration);
    else if (choice_find(task, &snapshot, &choice))
        promote(task, &snapshot, &choice, duration);
}

/* Written even if the agents seem to be there already: what a node last reported may be out of date. */
static bool tighten(struct task *task, json_object *hold, void *context) {
    struct change *change = context;
    json_object *spec = body_of(hold);

    add_order(task, hold, "demotion", change);
    change->held = body_tier(hold, "tier");
    if (change->to >= change->granted || (change->held != TIER_NONE && change->held <= change->to))
        return true;
    change->held = change->to;
    task_tighten(task, spec, change->to, DEFAULT_DEMOTION_REASON);
    return true;
}

void answer_demote(struct task *task) {
    cleanup(snapshot_release) struct snapshot snapshot = {0};
    cleanup(choice_release) struct choice choice = {0};

    if (!choice_find(task, &snapshot, &choice))
        return;
    struct change change = change_of(task, &choice);
    if (change.to == TIER_NONE)
        change.to = change.highest > TIER_PRACTICE ? change.highest - 1 : TIER_PRACTICE;
    if (update_hold(task, &change, tighten))
        say_outcome(task, &change, false);
}
