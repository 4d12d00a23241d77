#include "record/action.h"

#include "base/cleanup.h"

const char *action_name(enum action action) {
    static const char *const names[] = {
        [ACTION_CONNECT] = "connect", [ACTION_EXEC] = "exec",   [ACTION_READ] = "read",
        [ACTION_WRITE] = "write",     [ACTION_GUARD] = "guard", [ACTION_RESOLVE] = "resolve",
        [ACTION_LISTEN] = "listen",   [ACTION_MAP] = "exec",    [ACTION_REQUEST] = "request",
    };

    return action < COUNT_OF(names) && names[action] ? names[action] : "unknown";
}
