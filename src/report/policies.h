#pragma once

/* The policies that the report's runs were under, and the drills that tried them. */

#include "record/entry.h"

#define MAX_SHOWN_POLICIES 20
#define MAX_TRACKED 10000 /* policies, and pairs of a policy and a tier that were drilled; the oldest go first */

struct policies {
    json_object *names;  /* by hash, the latest last */
    json_object *drills; /* by hash and tier, the latest last */
};

void policies_release(struct policies *policies);

/* Either may be NULL. */
void policies_add(struct policies *policies, const char *hash, const char *name);
void policies_add_drill(struct policies *policies, const struct entry *entry);

/* Whether the line is about one of a drill's own agents. */
bool is_about_probe(const struct entry *entry);

/* Sets `policies`, the latest first, and `lastDrill`. The texts come from the record's directory. */
void policies_write(const struct policies *policies, const char *directory, json_object *report);
