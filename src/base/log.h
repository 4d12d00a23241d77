#pragma once

/* Messages for a person: one line each on standard error, with any control characters made inert. */

#include <stdbool.h>

/* For as long as standard error is a terminal in raw mode, where a line must end in a carriage return too. */
void log_return_carriage(bool is_needed);

void log_line(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Logs, and returns `result`, so that a function can do both in its return statement. */
#define log_error(result, ...) (log_line(__VA_ARGS__), (result))
