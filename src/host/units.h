#pragma once

/* Where systemd puts a unit, whether or not it is running. */

#include <stdbool.h>

#include "schema/problem.h"

/* Whether the text is named like a unit of a type that has a cgroup. */
bool unit_is_named(const char *text);

/* `a-b.slice` is at /a.slice/a-b.slice. */
char *unit_cgroup(const char *slice, const char *unit);

/* Asks systemctl for the unit's main name and its cgroup. On failure, `problem` says why. */
int unit_find(const char *name, char **ret_name, char **ret_cgroup, struct problem *problem);

/* Asks systemctl in which common places the unit will see the host's files. In all, if there is no answer. */
unsigned unit_shared_places(const char *name);

/* Reads the answer to that question. */
unsigned unit_parse_shared_places(const char *answer);

/* Whether systemd is shutting the machine down, or rebooting it. */
bool system_is_stopping(void);
