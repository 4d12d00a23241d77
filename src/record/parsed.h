#pragma once

/* For lines that have been read back, where any field may be absent. */

#include "base/json.h"

static inline const char *text_or(json_object *line, const char *key, const char *otherwise) {
    const char *text = json_text(line, key);

    return text ? text : otherwise;
}
