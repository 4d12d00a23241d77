#pragma once

/* A credential as the config describes it. Its value is never part of the config. */

#include <stddef.h>
#include <stdint.h>

#define MAX_CREDENTIALS 256

struct credential_settings {
    char *name, *file;
    char *upstream;    /* spelt as a route's */
    uint64_t expires;  /* wall time, or 0 */
    char **workspaces; /* NULL for all */
    size_t workspace_count;
};

struct gateway_settings {
    struct credential_settings *credentials;
    size_t credential_count;
    char *ca_file; /* or NULL */
    uint64_t approval_timeout;
};

void gateway_settings_release(struct gateway_settings *settings);

/* NULL if there is none of that name. */
const struct credential_settings *credential_named(const struct gateway_settings *settings, const char *name);

enum objection {
    OBJECTION_NONE,
    OBJECTION_UNKNOWN,
    OBJECTION_UPSTREAM,
    OBJECTION_WORKSPACE,
    OBJECTION_EXPIRED,
    OBJECTION_REVOKED,
    OBJECTION_UNREADABLE,
};

/* What the config has against sending it there, for an agent of that workspace. `credential` may be NULL. */
enum objection credential_objection(const struct credential_settings *credential, const char *upstream,
                                    const char *workspace, uint64_t now);

/* As in the record. */
const char *objection_reason(enum objection objection);

/* Follows "the credential NAME". */
const char *objection_text(enum objection objection);

/* Returns NULL and the value in the file, which the caller frees; or a static text that says what is wrong. */
const char *credential_read(const char *path, char **ret);
