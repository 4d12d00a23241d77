#pragma once

/* Random trees and edits for stage_trials.c. The same seed gives the same ones. */

#include <stdbool.h>

/* Ends the trials, unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
void give_up(const char *condition, const char *file, int line) __attribute__((noreturn));

/* Tries so many edits under the current directory, following no link. The kernel refuses some of them. */
void edit_at_random(unsigned seed, int count, bool makes_hard_links);

/* Every entry with its type, mode, owner and content, as lines. `with_links` adds which names are of one file. */
char *describe_tree(const char *root, bool with_links);
