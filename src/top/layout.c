#include "top/layout.h"

#include <sys/param.h>

#include "base/memory.h"
#include "top/frame.h"
#include "top/pages.h"
#include "top/rows.h"

#define PANE_OVERHEAD 2 /* its title and its headings */
#define LEAST_SHARED_HEIGHT (PANE_COUNT * (PANE_OVERHEAD + 1))
#define GUTTER 2

static const struct listing *const listings[PANE_COUNT] = {&agent_rows, &alert_rows, &event_rows};

static char *pane_name(const struct view *view, enum pane_kind kind) {
    static const char *const orders[ORDER_COUNT] = {
        [ORDER_WORKSPACE] = "workspace",
        [ORDER_RECENT] = "recent refusals",
        [ORDER_REFUSED] = "all refusals",
        [ORDER_TIER] = "tier",
    };

    if (kind == PANE_AGENTS)
        return format("Agents by %s", orders[view->order]);
    if (kind == PANE_ALERTS)
        return format("Open alerts");
    return format("%s of %s", view->is_paused ? "PAUSED feed" : "Feed",
                  view->shows_allowed ? "everything" : "refusals");
}

static void add_title(struct screen *screen, const struct view *view, enum pane_kind kind) {
    const struct pane *pane = &view->panes[kind];
    int size = pane_size(pane);
    cleanup(freep) char *name = pane_name(view, kind);
    cleanup(freep) char *range = size > pane->height
                                     ? format("%d-%d of %d", pane->first + 1, pane->first + pane->height, size)
                                     : format("%d", size);
    cleanup(freep) char *filter =
        *view->filter ? format("  filter \"%s\" hides %d", view->filter, pane->total - size) : NULL;

    screen_add(screen, kind == view->focus ? ROLE_FOCUS : ROLE_TITLE, "%s (%s)%s", name, range, filter ?: "");
}

static void add_rows(struct screen *screen, const struct pane *pane, const struct listing *listing, bool has_focus) {
    scoped_json *shown = must(json_object_new_array());
    int count = MIN(pane->height, pane_size(pane) - pane->first);
    int widths[MAX_COLUMNS];

    for (int i = 0; i < count; i++)
        json_object_array_add(shown, json_object_get(json_object_array_get_idx(pane->rows, pane->first + i)));
    listing_measure(listing, shown, widths);
    listing_fit(listing, screen->width - GUTTER, widths);

    cleanup(freep) char *headings = listing_row(listing, NULL, widths);
    screen_add(screen, ROLE_HEADING, "%*s%s", GUTTER, "", headings);
    for (int i = 0; i < count; i++) {
        json_object *item = json_object_array_get_idx(shown, i);
        cleanup(freep) char *row = listing_row(listing, item, widths);
        bool is_chosen = has_focus && pane->first + i == pane->cursor;

        screen_add(screen, is_chosen ? ROLE_CURSOR : row_role(item), "%-*s%s", GUTTER, is_chosen ? ">" : "", row);
    }
}

static void add_pane(struct screen *screen, int height, struct view *view, enum pane_kind kind, bool is_known) {
    cleanup(screen_release) struct screen lines = {.width = screen->width};
    struct pane *pane = &view->panes[kind];

    pane->height = MAX(1, height - PANE_OVERHEAD);
    pane->first = MAX(MIN(pane->first, pane->cursor), pane->cursor - pane->height + 1);
    pane->first = MAX(0, MIN(pane->first, pane_size(pane) - pane->height));
    add_title(&lines, view, kind);
    if (pane_size(pane) > 0)
        add_rows(&lines, pane, listings[kind], kind == view->focus);
    else if (is_known)
        screen_add(&lines, ROLE_QUIET, "%*s%s", GUTTER, "", pane->total ? "No match." : listings[kind]->when_empty);
    screen_add_part(screen, &lines, 0, height);
}

static int wanted_height(const struct pane *pane) {
    return PANE_OVERHEAD + pane_size(pane);
}

/* Alerts take up to a quarter, agents up to half of the rest, and the feed what is left. */
static void add_panes(struct screen *screen, int height, struct view *view, const struct model *model) {
    const bool is_known[PANE_COUNT] = {model->roster.items, model->alerts, model->node};
    int heights[PANE_COUNT] = {0};

    if (height < LEAST_SHARED_HEIGHT) {
        heights[view->focus] = height;
    } else {
        heights[PANE_ALERTS] = MIN(wanted_height(&view->panes[PANE_ALERTS]), MAX(PANE_OVERHEAD + 1, height / 4));
        heights[PANE_AGENTS] = MIN(wanted_height(&view->panes[PANE_AGENTS]), (height - heights[PANE_ALERTS] + 1) / 2);
        heights[PANE_FEED] = height - heights[PANE_ALERTS] - heights[PANE_AGENTS];
    }
    for (enum pane_kind kind = 0; kind < PANE_COUNT; kind++)
        add_pane(screen, heights[kind], view, kind, is_known[kind]);
}

static void add_page(struct screen *screen, int height, struct view *view, const struct model *model) {
    cleanup(screen_release) struct screen page = {.width = screen->width};

    if (view->mode == MODE_HELP)
        page_help(&page);
    else if (view->mode == MODE_HELD)
        page_held(&page, model_held(model, json_text(view->request, "id")));
    else
        page_detail(&page, view->detail, view->advice);
    view->page_height = height;
    view->page_first = MAX(0, MIN(view->page_first, (int)page.count - height));
    screen_add_part(screen, &page, view->page_first, height);
}

void layout_screen(struct screen *screen, int height, struct view *view, const struct model *model) {
    cleanup(screen_release) struct screen header = {.width = screen->width};
    cleanup(screen_release) struct screen footer = {.width = screen->width};

    frame_header(&header, model);
    frame_footer(&footer, view, model);
    int footer_height = MIN((int)footer.count, height / 2);
    int header_height = MIN((int)header.count, (height - footer_height + 2) / 3);
    int body_height = height - header_height - footer_height;

    screen_add_part(screen, &header, 0, header_height);
    if (view->mode == MODE_HELP || view->mode == MODE_DETAIL || view->mode == MODE_HELD)
        add_page(screen, body_height, view, model);
    else
        add_panes(screen, body_height, view, model);
    /* Of a footer that is too long, a prompt needs its end and an answer its beginning. */
    screen_add_part(screen, &footer, view->mode == MODE_BROWSE ? 0 : footer.count - footer_height, footer_height);
}
