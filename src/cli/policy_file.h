#pragma once

/* For the commands that read a policy themselves, with no daemon. */

#include "policy/policy.h"

int policy_file_read(const char *file, char **ret, size_t *ret_size, struct problem *problem);
int policy_file_parse(const char *file, struct policy **ret, struct problem *problem);

/* Logs the problem as one of that file, and returns EXIT_USAGE. */
int policy_file_refuse(const char *file, const struct problem *problem);
