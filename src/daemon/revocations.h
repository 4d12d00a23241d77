#pragma once

/* Revoking a credential, which holds at once, and restoring it, which holds once it is recorded and stored. */

#include "daemon/requests.h"
#include "store/revocations.h"

int revocations_start(struct daemon *daemon);
void revocations_stop(struct daemon *daemon);

/* NULL if it is not revoked. */
const struct revocation *revocation_of(const struct daemon *daemon, const char *name);

void revocations_put_changes(struct daemon *daemon);
void revocations_mark_stored(struct daemon *daemon);

void handle_credentials(const struct request *request);
void handle_revoke(const struct request *request);
void handle_restore(const struct request *request);
