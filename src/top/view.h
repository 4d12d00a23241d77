#pragma once

/* What the person has chosen to look at, and the rows that this picks from the model. */

#include "top/model.h"

#define MAX_INPUT_BYTES 500
#define INPUT_SIZE (MAX_INPUT_BYTES + 4) /* with the rest of a last character, and a NUL */

enum pane_kind {
    PANE_AGENTS,
    PANE_ALERTS,
    PANE_FEED,
    PANE_COUNT,
};

enum order {
    ORDER_WORKSPACE,
    ORDER_RECENT,
    ORDER_REFUSED,
    ORDER_TIER,
    ORDER_COUNT,
};

enum mode {
    MODE_BROWSE,
    MODE_FILTER,
    MODE_REASON,  /* typing the reason for `request` */
    MODE_CONFIRM, /* yes or no to `request` */
    MODE_DETAIL,
    MODE_HELP,
    MODE_HELD, /* reading the waiting request that `request` would approve */
};

struct pane {
    json_object *rows; /* an array */
    int total;         /* before the filter */
    int cursor, first; /* the chosen row and the top one */
    int height;        /* rows shown when last laid out */
};

struct view {
    struct pane panes[PANE_COUNT];
    enum pane_kind focus;
    enum order order;
    enum mode mode;
    bool shows_allowed, is_paused, wants_quit;
    char filter[INPUT_SIZE], reason[INPUT_SIZE];
    json_object *events;  /* the feed as last seen, which a pause keeps */
    json_object *request; /* being prepared; it names its subject, so that moving rows cannot redirect it */
    json_object *detail;
    char *advice;                /* the rule that would allow the refusal in `detail`, or NULL */
    int page_first, page_height; /* of what is shown in the panes' place */
};

/* Picks and sorts the rows anew. The cursors stay on their agent and alert. */
void view_refresh(struct view *view, const struct model *model);

int pane_size(const struct pane *pane);

/* The row under the cursor, or NULL. */
json_object *pane_chosen(const struct pane *pane);

void view_release(struct view *view);
