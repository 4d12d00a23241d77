#pragma once

/* The daemon's part in a drill. The kernel judges a drill's agents as it does any other. */

#include "base/text.h"
#include "daemon/requests.h"
#include "drill/terms.h"

/* However its drill ends, a probe does not stay. */
#define DRILL_LIFETIME MINUTE

static inline bool placement_is_drill(const struct placement *placement) {
    return !placement->labelled && text_equal(placement->source ?: "", DRILL_SOURCE);
}

/* Makes the agent of a `start` request one of a drill, if it asks for that. False if the request has been refused. */
bool drill_adapt_start(const struct request *request, const char **workspace, struct placement *placement,
                       struct policy *policy);

/* Records a finished drill, and raises an alert if it failed. */
void handle_drill(const struct request *request);
