#pragma once

#include "record/entry.h"

/* Zeroed, it keeps every line. */
struct filter {
    const char *agent; /* an agent or a workload: NAME or WORKSPACE/NAME */
    bool denied;
    uint64_t since;    /* wall time */
    json_object *tags; /* as for tags_include */
};

bool filter_keeps(const struct filter *filter, const struct entry *entry);

/* Reads a duration before `now`, or a date with an optional time and zone, as in RFC 3339. No zone means local time. */
int since_parse(const char *text, uint64_t now, uint64_t *ret);
