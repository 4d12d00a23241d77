#pragma once

/* The texts of the policies that the record names. Each file is named by its SHA-256, which the chain vouches for. */

#include <stddef.h>

#define KEPT_POLICIES ".policies"

int kept_policy_save(int directory_fd, const char *hash, const char *text, size_t size);

/* -EBADMSG if the file does not have that hash. */
int kept_policy_load(const char *directory, const char *hash, char **ret, size_t *ret_size);
