#pragma once

/* Adds to a policy until the work that was seen passes at leashed. */

#include "policy/evidence.h"

struct suggestion {
    char *text;
    struct problem *notes; /* each rule that reaches further than what was seen, and each new `quiet` entry */
    size_t note_count;
    struct problem *omissions; /* what was seen and is still refused, and why */
    size_t omission_count;
};

/* `text` is the policy under which the work was seen. Links are read below `root_fd`, except for labelled agents. */
int policy_suggest(const char *text, size_t size, const struct evidence *evidence, int root_fd, struct suggestion *ret,
                   struct problem *problem);
void suggestion_release(struct suggestion *suggestion);
