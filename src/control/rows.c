#include "control/rows.h"

#include "base/clock.h"
#include "base/memory.h"

json_object *status_row(const char *kind, const char *name, const char *workspace, const char *workload,
                        const char *tier, const char *granted, const char *held) {
    json_object *row = must(json_object_new_object());

    json_set_text(row, "kind", kind);
    json_set_text(row, "name", name);
    json_set_text(row, "workspace", workspace);
    json_set_text(row, "workload", workload);
    json_set_text(row, "tier", tier);
    json_set_text(row, "granted", granted);
    json_set_text(row, "held", held);
    return row;
}

json_object *lockdown_row(const char *workspace, bool is_frozen, const char *by, const char *reason, const char *time) {
    json_object *row = must(json_object_new_object());

    json_set_text(row, "workspace", workspace);
    json_set_flag(row, "frozen", is_frozen);
    json_set_text(row, "by", by);
    json_set_text(row, "reason", reason);
    json_set_text(row, "time", time);
    return row;
}

json_object *credential_row(const struct listed_credential *credential) {
    bool has_expired = credential->expires && credential->expires <= clock_wall();
    json_object *row = must(json_object_new_object());
    char expires[TIME_TEXT_SIZE];

    time_format(credential->expires, expires);
    json_set_text(row, "name", credential->name);
    json_set_text(row, "state", credential->is_revoked ? "revoked" : has_expired ? "expired" : credential->state);
    json_set_text(row, "upstream", credential->upstream);
    json_object_object_add(row, "workspaces", credential->workspaces);
    json_set_text(row, "expires", credential->expires ? expires : NULL);
    json_set_text(row, "revoked", credential->revoked_at);
    json_set_text(row, "by", credential->by);
    json_set_text(row, "reason", credential->reason);
    return row;
}
