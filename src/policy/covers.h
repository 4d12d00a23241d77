#pragma once

#include "policy/path.h"

/* Whether the kernel would find that a rule with the path or pattern `rule` covers the clean, absolute `path`. */
bool path_covers(const struct path *rule, const char *path);
