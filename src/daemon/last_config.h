#pragma once

/* With no daemon, labelled units would start unconfined. So a bad config does not keep one from starting again. */

#include "daemon/daemon.h"

/*
 * For a config file that was refused: loads the last good copy of that file, or else the defaults. Fails if no daemon
 * has run on that file here, or one is running.
 */
int last_config_load(const struct config_flags *flags, struct config **ret);

/* After the start and each reload. Keeps a copy of a good config, and raises an alert for a start without one. */
void last_config_review(struct daemon *daemon);

/* The first review. From now on, the copy is also written again if it is deleted. */
void last_config_start(struct daemon *daemon);

#define EMPTY_CONFIG "the file is empty; for the defaults, write {}"

/* A power cut can leave a file empty. Returns that error if this one was not empty before, or NULL. */
char *last_config_doubt(const struct config_flags *flags, const struct config *config);
