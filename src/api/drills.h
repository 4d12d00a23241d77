#pragma once

/* The daemon's part in a drill. The kernel judges a drill's agents as it does any other. */

#include "api/requests.h"
#include "base/text.h"
#include "drill/terms.h"

/* Makes the agent of a `start` request one of a drill, if it asks for that. False if the request has been refused. */
bool drill_adapt_start(const struct request *request, const char **workspace, struct agent_spec *spec,
                       struct policy *policy);

/* Records a finished drill, and raises an alert if it failed. */
void handle_drill(const struct request *request);
