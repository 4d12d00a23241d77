#pragma once

/* The operations that are measured. Each ends the process if it fails, so a refusal cannot pass for speed. */

#include <stdbool.h>

#define PEER_NETWORK 0x0a630000U /* 10.99.0.0/16 */
#define CLOSING_PORT 80
#define SWALLOWING_PORT 81
#define BULK_BYTES 65536

struct load {
    const char *name;
    void (*once)(unsigned turn, char **arguments);
    bool in_rounds; /* for what is so cheap that anything else on the machine would show */
};

/* NULL if there is none of that name. */
const struct load *load_find(const char *name);
