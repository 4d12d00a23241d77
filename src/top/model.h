#pragma once

/* All that `top` knows. The sampler writes it and the view reads it; it does no I/O. */

#include "top/feed.h"
#include "top/roster.h"

struct model {
    struct roster roster;
    struct feed feed;
    json_object *node;   /* what the daemon last said of itself, or NULL */
    json_object *alerts; /* an array, or NULL before the first answer */
    json_object *held;   /* the waiting request that was last asked for, with the first part of it; or NULL */
    int64_t skipped;     /* events that the daemon dropped because this viewer was slow */
    char *trouble;       /* why the screen is not live, or NULL */
    char *feed_problem;  /* why events of a cluster's nodes are missing, or NULL */
    char *answer;        /* to the person's last request, or NULL */
    bool answer_is_error;
};

/* Both keep a reference. */
void model_set_alerts(struct model *model, json_object *alerts);
void model_add_event(struct model *model, json_object *event);

/* `text` is copied, and may be NULL. */
void model_set_answer(struct model *model, const char *text, bool is_error);

/* `held`, if it is the one with that id; else NULL. */
json_object *model_held(const struct model *model, const char *id);

void model_release(struct model *model);
