#pragma once

/* Looks up grants in a compiled policy with the kernel's own code, so that the two cannot disagree. */

#include "../../bpf/net/names.h"
#include "policy/tree.h"

/* Sorts the entries, and returns what the match_ functions take as `ruleset`. It holds until the ruleset moves. */
__u64 matcher_prepare(struct ruleset *ruleset);

/* Where an absolute, clean path leads. */
struct cursor match_cursor(__u64 ruleset, const char *path);

/* Its grant. */
__u32 match_path(__u64 ruleset, const char *path);

/* Whether some rule covers the path. For a pattern: whether one covers the shortest path that it stands for. */
bool match_covers(__u64 ruleset, const struct path *path);
