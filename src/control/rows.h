#pragma once

/* The rows that a daemon and a cluster list alike. Each function returns a new object, in which NULL is JSON's null. */

#include "base/json.h"

/* `kind` is agent or hold. The caller adds the rest of an agent's row. */
json_object *status_row(const char *kind, const char *name, const char *workspace, const char *workload,
                        const char *tier, const char *granted, const char *held);

json_object *lockdown_row(const char *workspace, bool is_frozen, const char *by, const char *reason, const char *time);

struct listed_credential {
    const char *name, *upstream;
    json_object *workspaces; /* an array, which the row takes over, or NULL for all */
    uint64_t expires;        /* a wall time, or 0 */
    bool is_revoked;
    const char *revoked_at, *by, *reason;
    const char *state; /* unless it is revoked or has expired */
};
json_object *credential_row(const struct listed_credential *credential);
