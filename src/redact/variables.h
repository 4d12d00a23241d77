#pragma once

#include "redact/known.h"

/*
 * Adds what may be secret of an environment variable. Its mask is `$NAME`. What `told` holds is no secret: that is text
 * which is recorded as it is. From one thread only.
 */
void known_add_variable(struct known_values *known, const char *name, const char *value, const char *told);
