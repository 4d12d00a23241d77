#pragma once

/* Compares and copies what files hold. */

#include "stage/beneath.h"

/* An entry, by its path beneath a directory. */
struct place {
    int root;
    const char *path;
    const struct facts *facts;
};

/* The same type, mode and owner, and the same bytes or target. What cannot be read differs. */
bool content_equal(struct place a, struct place b);

/* Whether a commit makes such a thing at all: no device, and no socket. */
bool content_is_copied(uint32_t mode);

/* The mode that a copy gets: no file is left set-user-id or set-group-id. */
uint32_t content_safe_mode(uint32_t mode);

/* Makes a copy with the same owner, time, ACLs and user attributes, in a directory that nobody else can enter. That of
 * a directory is empty. */
int content_copy(struct place original, int directory, const char *name);

bool content_has_acl(struct place place);
