#pragma once

#include "top/view.h"

/* A key is a byte of typed text, or one of these. */
enum {
    PRESS_UP = 256,
    PRESS_DOWN,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_ENTER,
    PRESS_ESCAPE,
    PRESS_ERASE,
};

/* Acts on the rows as they were last shown. Returns a request for the daemon if one is to go now, else NULL. */
json_object *keys_press(struct view *view, struct model *model, int key);
