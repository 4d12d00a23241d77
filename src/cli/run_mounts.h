#pragma once

/* The temporary directories, caches and copies that `run` gives an agent. */

#include "cli/launch.h"

/*
 * Once the child is confined, and before it goes on: it shares this process's mounts. `started` is the daemon's answer
 * to `start`. Logs why it failed.
 */
int run_mount_own_places(struct launch *launch, json_object *started);
