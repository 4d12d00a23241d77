#pragma once

/* A request that waits for a person, as text that is safe on a terminal. `approvals` and `top` both show it so. */

#include "base/json.h"

/*
 * `summary` is the daemon's answer to `approvals` with an id, and `bytes` are the request line, headers and body. Each
 * line of those begins with a bar, so that none can pose as one of agentmon's. Nothing is left out. A byte that cannot
 * be shown becomes \xNN, and so does a backslash that would read as the start of that.
 */
void held_request_write(json_object *summary, const char *bytes, size_t size,
                        void (*put)(void *context, const char *line), void *context);

/* Whether the summary's `part` is all of it. `summary` may be NULL. */
bool held_request_is_whole(json_object *summary);
