#pragma once

/* The values of the config's credentials, read from their files, and which of them may be used. */

#include "daemon/daemon.h"
#include "policy/policy.h"

/* Reads the config's files anew, and has the kernel keep agents from them. */
void credentials_configure(struct daemon *daemon);

/* Takes in the files that have changed. */
void credentials_tick(struct daemon *daemon);
void credentials_stop(struct daemon *daemon);

/* Why one that the config has cannot be read, or NULL. */
const char *credentials_file_problem(struct daemon *daemon, const struct credential_settings *credential);

/* Does not look at the file. */
enum objection credentials_objection(const struct daemon *daemon, const char *name, const char *upstream,
                                     const char *workspace);

/* Gives the value as the file has it now, borrowed until the next call. That is NULL for a route that needs none. */
enum objection credentials_lend(struct daemon *daemon, const struct route *route, const char *workspace,
                                const char **ret);

/* A tier above practice needs every route's credential, unless `earlier`, which may be NULL, has that route too. */
int credentials_allow_tier(struct daemon *daemon, const struct policy *policy, const struct policy *earlier,
                           const char *workspace, enum tier tier, struct problem *problem);
