#include "top/roster.h"

#include <uthash.h>

#include "base/memory.h"
#include "top/item.h"

struct history {
    json_object *latest;
    int64_t refusals[TREND_STEPS]; /* the newest last */
    UT_hash_handle hh;
};

/* A counter that fell belongs to a new agent under the same name. */
static int64_t growth(json_object *before, json_object *after, const char *counter) {
    int64_t old = json_number(before, counter), new = json_number(after, counter);

    return new >= old ? new - old : new;
}

/* One fixed scale, a level for each factor of four, so that rows compare and a single refusal shows beside a flood. */
static void set_trend(json_object *agent, const struct history *history, bool ascii_only) {
    static const char *const blocks[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[COUNT_OF(blocks)] = {".", "_", "-", "=", "+", "*", "%", "#", "@"};
    char trend[TREND_STEPS * sizeof("█")], *end = trend;
    int64_t total = 0;

    for (size_t i = 0; i < TREND_STEPS; i++) {
        size_t level = 0;

        for (int64_t rest = history->refusals[i]; rest > 0 && level < COUNT_OF(blocks) - 1; rest /= 4)
            level++;
        end = stpcpy(end, (ascii_only ? letters : blocks)[level]);
        total += history->refusals[i];
    }
    json_set_number(agent, "refusedLastMinute", total);
    json_set_text(agent, "trend", trend);
}

static struct history *take_history(struct roster *roster, json_object *agent, uint64_t now) {
    uint64_t steps = now / TREND_STEP - roster->sampled_at / TREND_STEP;
    struct history *history;

    HASH_FIND_STR(roster->histories, item_identity(agent), history);
    if (!history)
        return allocate(struct history);
    HASH_DEL(roster->histories, history);
    for (size_t i = 0; i < TREND_STEPS; i++)
        history->refusals[i] = i + steps < TREND_STEPS ? history->refusals[i + steps] : 0;
    return history;
}

void roster_update(struct roster *roster, json_object *items, uint64_t now) {
    struct roster next = {
        .items = json_object_get(items), .sampled_at = now, .has_baseline = true, .ascii_only = roster->ascii_only};
    double seconds = (double)(now - roster->sampled_at) / SECOND;

    for_each_element (items, item) {
        item_identify(item, (const char *const[]){"kind", "workspace", "name", NULL});
        if (!field_is(item, "kind", "agent"))
            continue;
        struct history *history = take_history(roster, item, now);
        if (roster->has_baseline && seconds > 0) {
            int64_t refused = growth(history->latest, item, "refused");

            history->refusals[TREND_STEPS - 1] += refused;
            next.refused_rate += refused / seconds;
            next.allowed_rate += growth(history->latest, item, "allowed") / seconds;
        }
        next.unrecorded += json_number(item, "unrecorded");
        history->latest = item;
        set_trend(item, history, roster->ascii_only);
        next.refused_last_minute += json_number(item, "refusedLastMinute");
        HASH_ADD_KEYPTR(hh, next.histories, item_identity(item), strlen(item_identity(item)), history);
    }
    roster_release(roster);
    *roster = next;
}

void roster_release(struct roster *roster) {
    struct history *history = roster->histories;

    HASH_CLEAR(hh, roster->histories);
    while (history)
        free(take_value(history, history->hh.next));
    json_object_put(take_ptr(roster->items));
}
