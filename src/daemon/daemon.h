#pragma once

/* Builds the node and its features, runs the loop, and takes them down again. */

#include "api/requests.h"
#include "config/config.h"

struct daemon {
    const struct config_flags *flags;
    struct config *config; /* a reload replaces it */
    uint64_t reloads, refused_reloads;
    struct api parts;
};

/*
 * Runs until a signal stops it, and returns the exit code. Takes over the config, and `config_error`: why that is not
 * the one in the file, or NULL.
 */
int daemon_run(const struct config_flags *flags, struct config *config, char *config_error);
