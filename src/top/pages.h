#pragma once

/* What takes the place of the panes for a while. */

#include "base/json.h"
#include "top/screen.h"

/* Every field of an agent, alert or event, with nothing cut. `advice` may be NULL. */
void page_detail(struct screen *page, json_object *item, const char *advice);

void page_help(struct screen *page);

/* `held` is NULL until the daemon has answered. */
void page_held(struct screen *page, json_object *held);
