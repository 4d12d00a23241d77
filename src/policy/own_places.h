#pragma once

/* The places of which `run` gives an agent its own, and what a policy says of them. Nothing here looks at a disk. */

#include "policy/path.h"
#include "policy/policy.h"

#define TEMPORARY_DIRECTORY_COUNT 3
extern const char *const temporary_directories[TEMPORARY_DIRECTORY_COUNT];

/* The host's path that a rule shares with the agent, since it spells out one below a temporary directory; or NULL. */
char *own_places_shared_by(const struct policy_rule *rule, const struct policy_place *place);

/* A package cache, or a file that mixes an agent's state with commands. */
struct own_copy {
    const char *path; /* within the home directory */
    bool is_directory;
};

/* False past the last. */
bool own_copy_at(size_t index, struct own_copy *ret);

/* False if the place has no home directory. */
bool own_copy_locate(struct own_copy copy, const struct policy_place *place, struct path *ret);

/* Whether the agent may be able to write it. Below the place's root, it also looks whether Go is in use. */
bool own_copy_is_wanted(struct own_copy copy, const struct policy *policy, const struct policy_place *place,
                        bool is_learning);
