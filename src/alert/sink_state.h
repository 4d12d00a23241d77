#pragma once

#include <stddef.h>
#include <stdint.h>

/* How a sink is doing. The texts hold no secret, and last until the event loop's next turn. */
struct sink_state {
    const char *name;
    const char *kind;  /* journal, email, json, slack or alertmanager */
    size_t waiting;    /* notifications that it has yet to take */
    const char *error; /* of the last attempt, or NULL */
    uint64_t failing_for;
    uint64_t sent, failures; /* attempts, since the daemon started */
};
