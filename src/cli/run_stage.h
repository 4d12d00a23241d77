#pragma once

/* What `run --stage` adds to a run. Without that option, each of these does nothing. They log why they failed. */

#include "cli/stages.h"

struct staging {
    struct stage *stage;
    bool is_in_use;
};

/* Before the fork: from here on, this process and its children see the current directory through a new stage. */
int staging_begin(const struct invocation *invocation, struct staging *staging);

/* Once `child` is confined, and before it goes on. `agent` is the daemon's answer to `start`. */
int staging_assign(struct staging *staging, json_object *agent, pid_t child);

/* Says what to do next, or removes a stage that no agent got. */
void staging_release(struct staging *staging);
