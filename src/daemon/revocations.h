#pragma once

/* Revoking a credential, which holds at once, and restoring it, which holds once it is recorded and stored. */

#include "daemon/requests.h"
#include "store/revocations.h"

int revocations_start(struct daemon *daemon);
void revocations_stop(struct daemon *daemon);

/* NULL if it is not revoked. */
const struct revocation *revocation_of(const struct daemon *daemon, const char *name);

/* Both need a daemon_sync. `since` is wall time. Only one that is revoked can be restored. */
void revocations_revoke(struct daemon *daemon, const char *name, const char *by, const char *reason, uint64_t since);
void revocations_restore(struct daemon *daemon, const char *name, const char *by, const char *reason);

void revocations_put_changes(struct daemon *daemon);
void revocations_mark_stored(struct daemon *daemon);

void handle_credentials(const struct request *request);
void handle_revoke(const struct request *request);
void handle_restore(const struct request *request);

/* As revocations_revoke, for one that the record already has. */
void revocations_add(struct daemon *daemon, const char *name, const char *by, const char *reason, uint64_t since);
