#pragma once

/* Revoking a credential, which holds at once, and restoring it, which holds once it is recorded and stored. */

#include "broker/broker.h"
#include "store/replay.h"
#include "store/revocations.h"

int revocations_start(struct broker *broker);
void revocations_stop(struct broker *broker);

/* NULL if it is not revoked. */
const struct revocation *revocation_of(struct broker *broker, const char *name);

/* Returns how many there are. They stay the broker's. */
size_t revocations_list(struct broker *broker, const struct revocation **ret);

/* Both need a node_commit. `since` is wall time. Only one that is revoked can be restored. */
void revocations_revoke(struct broker *broker, const char *name, const char *by, const char *reason, uint64_t since);
void revocations_restore(struct broker *broker, const char *name, const char *by, const char *reason);

/* Hooks of the node. */
unsigned revocations_recover(void *context, const struct replay *replay);
void revocations_put_changes(void *context);
void revocations_mark_stored(void *context);
