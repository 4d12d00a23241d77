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

/* metrics.c */
/* Answers from a thread, since loading the programs keeps the loop from running. The node is not ready meanwhile. */
int metrics_start(struct daemon *daemon);

/* Moves to the loop, so that an answer shows that the loop turns. */
int metrics_ready(struct daemon *daemon);

/* reload.c */
/* Puts the config in force, and reads it again at each SIGHUP. */
int reload_start(struct daemon *daemon);
