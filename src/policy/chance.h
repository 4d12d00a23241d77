#pragma once

/* A copy of a written path with `*` for each part that will differ next time: a pid, or a name that mkstemp drew. */
char *pattern_past_chance(const char *written);
