#pragma once

/* A policy and the entries that are proposed for it, kept apart until it is known which tier should have them. */

#include "base/json.h"
#include "policy/policy.h"

struct proposal {
    json_object *draft, *added;
    struct policy *original;
    struct policy *current; /* with the additions at leashed; NULL until it is asked for */
    struct problem *notes;  /* what a person should know of the additions */
    size_t note_count;
};

#define proposal_note(proposal, ...)                                                                                   \
    problem_write(array_append((proposal)->notes, (proposal)->note_count), NOWHERE, __VA_ARGS__)

int proposal_open(const char *text, size_t size, struct proposal *ret, struct problem *problem);
void proposal_release(struct proposal *proposal);

void proposal_add(struct proposal *proposal, const char *key, const char *entry);
void proposal_add_quiet(struct proposal *proposal, const char *entry);

/* Makes `current` hold all that was added. */
int proposal_update(struct proposal *proposal, struct problem *problem);

/* Raises the limits of leashed to fit its destinations and these rates a minute, and writes the whole file. */
int proposal_finish(struct proposal *proposal, uint64_t connects, uint64_t execs, char **ret, struct problem *problem);
