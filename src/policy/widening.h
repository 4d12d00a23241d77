#pragma once

/* Chooses how far a suggested rule may reach past the path that was seen. Paths are real ones. */

#include "policy/path.h"
#include "policy/policy.h"

/* Why that list may have no rule for this very path, to complete "it ..."; NULL if it may. */
const char *widening_objection(const char *path, enum rule_list list, const struct policy_place *place);

#define ONLY_IF_SEEN 0

struct widening {
    char *path;      /* the caller frees it */
    bool is_prefix;  /* the rule is for all names that begin so */
    unsigned quorum; /* how many distinct paths under it justify it, or ONLY_IF_SEEN */
};

/* Each returns false if it has no rule for that path. */
typedef bool widening_finder(const char *path, enum rule_list list, const struct policy_place *place,
                             struct widening *ret);

/* A tool's own directory, such as `~/.tool`. No file in it justifies that, but the agent may have made or listed it. */
widening_finder widen_to_tool_directory;

/* For `~/.tool.json.lock`, the prefix `~/.tool.json`, since such files come and go under new names. */
widening_finder widen_to_siblings;

/* For a program below `/tmp/go-build1234`, the prefix `/tmp/go-build`, since the number is new each time. */
widening_finder widen_past_number;

/* The widest directory that is still about one thing: a project, a package, a tool's cache. Else the path itself. */
widening_finder widen_to_root;

/* The entry with a `*` for each pid or random name in it, unless that would reach what no rule should. */
char *widen_past_chance(const char *entry, enum rule_list list, const struct policy_place *place);
