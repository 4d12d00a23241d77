#pragma once

/* The values of the config's credentials, read from their files, and which of them may be used. */

#include "broker/broker.h"

/* Reads the config's files anew, and has the kernel keep agents from them. */
void credentials_configure(struct broker *broker);

/* Takes in the files that have changed. */
void credentials_tick(struct broker *broker);
void credentials_stop(struct broker *broker);

/* Why one that the config has cannot be read, or NULL. */
const char *credentials_file_problem(struct broker *broker, const struct credential_settings *credential);

/* Does not look at the file. */
enum objection credentials_objection(struct broker *broker, const char *name, const char *upstream,
                                     const char *workspace);

/* Returns the value as the file has it now, borrowed until the next call. That is NULL for a route that needs none. */
enum objection credentials_lend(struct broker *broker, const struct route *route, const char *workspace,
                                const char **ret);

/* A tier above practice needs every route's credential, unless `earlier`, which may be NULL, has that route too. */
int credentials_allow_tier(struct broker *broker, const struct policy *policy, const struct policy *earlier,
                           const char *workspace, enum tier tier, struct problem *problem);
