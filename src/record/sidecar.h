#pragma once

/* Small JSON files beside the segments. They are no part of the record: one that is absent or odd costs only time. */

#include "base/json.h"

/* NULL unless it can be read and its `v` is `version`. */
json_object *sidecar_read(int directory_fd, const char *name, int version);

/* Sets `v`, and replaces the file in one step. */
int sidecar_write(int directory_fd, const char *name, int version, json_object *content);
