#pragma once

/* The lines above and below the panes. */

#include "top/screen.h"
#include "top/view.h"

/* One line on the daemon's node, or on the cluster, from the end of its `status` answer. */
char *node_summary(json_object *node);

void frame_header(struct screen *header, const struct model *model);
void frame_footer(struct screen *footer, const struct view *view, const struct model *model);
