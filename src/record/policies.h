#pragma once

/* The texts of the policies that the record names. Each file is named by its SHA-256, which the chain vouches for. */

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#define KEPT_POLICIES ".policies"

int kept_policy_save(int directory_fd, const char *hash, const char *text, size_t size);

/* -EBADMSG if the file does not have that hash. */
int kept_policy_load(const char *directory, const char *hash, char **ret, size_t *ret_size);

/* Notes, as the file's time, that a line names it now. */
void kept_policy_touch(int directory_fd, const char *hash);

/* Returns whether the file is to stay. */
typedef bool kept_policy_fn(void *context, const char *hash, const struct stat *status);
void kept_policies_visit(int directory_fd, kept_policy_fn *visit, void *context);
