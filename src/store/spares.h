#pragma once

/*
 * SQLite deletes its write-ahead log and that log's index when it closes a database, and a full disk has no room for
 * new ones. So they outlast the close under other names. They must not simply stay: SQLite would apply the old log to
 * whatever database someone puts there meanwhile.
 */

#include <stdbool.h>

/* Before the database at `path` is closed. */
void spares_keep(const char *path);

/* Before it is first read. Returns whether there were any. */
bool spares_use(const char *path);
