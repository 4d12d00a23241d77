#pragma once

/* What `policy suggest` makes of a policy's text, once an agent in the range has done one thing while it learned. */

/* A new text, or NULL if nothing can be suggested. */
char *suggested_after(const char *policy, const char *action, const char *target);
