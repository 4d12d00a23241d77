#pragma once

/* Looks up grants in a compiled policy with the kernel's own code, so that the two cannot disagree. */

#include "../../bpf/match.h"
#include "policy/compile.h"

/* Sorts the entries, and gives what the match_ functions take as `ruleset`. It holds until the ruleset moves. */
__u64 matcher_prepare(struct ruleset *ruleset);

/* The grant of an absolute, clean path. */
__u32 match_path(__u64 ruleset, const char *path);
