#include "top/view.h"

#include <sys/param.h>

#include "base/memory.h"
#include "tiers/tier.h"
#include "top/item.h"
#include "top/rows.h"

static int compare_names(json_object *a, json_object *b, const char *key) {
    return strverscmp(json_text(a, key) ? json_text(a, key) : "", json_text(b, key) ? json_text(b, key) : "");
}

static int64_t rank(json_object *agent, enum order order) {
    switch (order) {
    case ORDER_RECENT:
        return -json_number(agent, "refusedLastMinute");
    case ORDER_REFUSED:
        return -json_number(agent, "refused");
    case ORDER_TIER:
        return tier_from_name(json_text(agent, "tier"));
    default:
        return 0;
    }
}

static int compare_agents(const void *left, const void *right, void *order) {
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int64_t rank_a = rank(a, *(enum order *)order), rank_b = rank(b, *(enum order *)order);

    if (rank_a != rank_b)
        return rank_a < rank_b ? -1 : 1;
    int r = compare_names(a, b, "workspace");
    return r ? r : compare_names(a, b, "name");
}

/* Looks at every value, shown or not, and at the two texts that the screen makes from several of them. */
static bool matches(json_object *item, const char *filter) {
    if (*filter == '\0')
        return true;
    json_object_object_foreach (item, key, value) {
        bool is_text = json_object_is_type(value, json_type_string) && !text_equal(key, "time");

        if ((is_text || json_object_is_type(value, json_type_array)) &&
            strcasestr(json_object_get_string(value), filter))
            return true;
    }
    cleanup(freep) char *subject = item_subject(item);
    cleanup(freep) char *summary = json_text(item, "type") ? event_summary(item) : NULL;
    return (subject && strcasestr(subject, filter)) || (summary && strcasestr(summary, filter));
}

static void fill(struct view *view, enum pane_kind kind, json_object *items) {
    struct pane *pane = &view->panes[kind];
    scoped_json *chosen = json_object_get(pane_chosen(pane));

    json_object_put(take_value(pane->rows, must(json_object_new_array())));
    pane->total = 0;
    for_each_element (items, item) {
        if (!view->shows_allowed && feed_lane(item) == LANE_ALLOWED)
            continue;
        pane->total++;
        if (matches(item, view->filter))
            json_object_array_add(pane->rows, json_object_get(item));
    }
    if (kind == PANE_AGENTS)
        qsort_r(json_object_get_array(pane->rows)->array, pane_size(pane), sizeof(json_object *), compare_agents,
                &view->order);

    for (int i = 0; chosen && kind != PANE_FEED && i < pane_size(pane); i++)
        if (text_equal(item_identity(chosen), item_identity(json_object_array_get_idx(pane->rows, i))))
            pane->cursor = i;
    pane->cursor = MAX(0, MIN(pane->cursor, pane_size(pane) - 1));
}

void view_refresh(struct view *view, const struct model *model) {
    if (!view->is_paused) {
        json_object_put(take_value(view->events, feed_snapshot(&model->feed)));
        view->panes[PANE_FEED].cursor = 0;
    }
    fill(view, PANE_AGENTS, model->roster.items);
    fill(view, PANE_ALERTS, model->alerts);
    fill(view, PANE_FEED, view->events);
}

int pane_size(const struct pane *pane) {
    return json_count(pane->rows);
}

json_object *pane_chosen(const struct pane *pane) {
    return pane->rows ? json_object_array_get_idx(pane->rows, pane->cursor) : NULL;
}

void view_release(struct view *view) {
    for (enum pane_kind kind = 0; kind < PANE_COUNT; kind++)
        json_object_put(view->panes[kind].rows);
    json_object_put(view->events);
    json_object_put(view->request);
    json_object_put(view->detail);
    free(view->advice);
}
