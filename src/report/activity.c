#include "report/activity.h"

#include "base/clock.h"
#include "report/items.h"

#define FIRST_STEP (125 * MILLISECOND)
#define MAX_ACTIONS 32

static void double_step(struct activity *activity) {
    for (size_t i = 0; i < ACTIVITY_STEPS; i++) {
        struct activity_counts moved = take_value(activity->steps[i], (struct activity_counts){0});

        activity->steps[i / 2].allowed += moved.allowed;
        activity->steps[i / 2].refused += moved.refused;
        activity->steps[i / 2].signals += moved.signals;
    }
    activity->step *= 2;
}

/* What a clock that stepped back puts before the first line counts with that. */
static struct activity_counts *step_of(struct activity *activity, const struct entry *entry) {
    uint64_t time;

    if (time_parse(entry->time ?: "", &time) < 0)
        time = activity->origin;
    if (!activity->step)
        *activity = (struct activity){.origin = time, .step = FIRST_STEP};
    uint64_t offset = time > activity->origin ? time - activity->origin : 0;
    while (offset / ACTIVITY_STEPS >= activity->step)
        double_step(activity);
    return &activity->steps[offset / activity->step];
}

static json_object *counts_of_action(json_object *report, const char *action) {
    json_object *actions = list_in(report, "actions");
    cleanup(freep) char *name = text_shown(action, 40);

    for_each_element (actions, item)
        if (field_is(item, "action", name) || index_of(item) == MAX_ACTIONS)
            return item;
    json_object *item = item_add(report, "actions");
    json_set_text(item, "action", json_count(actions) > MAX_ACTIONS ? "(others)" : name);
    json_set_number(item, "allowed", 0);
    json_set_number(item, "refused", 0);
    return item;
}

void activity_add(struct activity *activity, json_object *report, const struct entry *decision) {
    json_object *totals = part_in(report, "totals");
    json_object *action = counts_of_action(report, json_text(decision->json, entry_key_name(KEY(action))) ?: "unknown");
    struct activity_counts *step = step_of(activity, decision);
    bool is_refused = decision->verdict == VERDICT_DENY, is_allowed = decision->verdict == VERDICT_ALLOW;
    int64_t count = line_count(decision);

    item_increase(totals, "decisions", count);
    if (is_refused || is_allowed) {
        item_increase(totals, is_refused ? "refused" : "allowed", count);
        item_increase(action, is_refused ? "refused" : "allowed", count);
        *(is_refused ? &step->refused : &step->allowed) += count;
    }
    if (reason_from_name(decision->reason) == REASON_LEARN)
        item_increase(totals, "learned", count);
    if (decision->signal) {
        item_increase(totals, "signals", 1);
        step->signals++;
    }
}

void activity_write(const struct activity *activity, json_object *report) {
    json_object *part = part_in(report, "activity");
    size_t used = ACTIVITY_STEPS;

    while (used > 0 && !activity->steps[used - 1].allowed && !activity->steps[used - 1].refused)
        used--;
    json_set_number(part, "stepMilliseconds", activity->step / MILLISECOND);
    list_in(part, "steps");
    for (size_t i = 0; i < used; i++) {
        json_object *step = item_add(part, "steps");
        char time[TIME_TEXT_SIZE];

        time_format(activity->origin + i * activity->step, time);
        json_set_text(step, "time", time);
        json_set_number(step, "allowed", activity->steps[i].allowed);
        json_set_number(step, "refused", activity->steps[i].refused);
        json_set_number(step, "signals", activity->steps[i].signals);
    }
}
