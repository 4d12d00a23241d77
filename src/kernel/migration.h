#pragma once

/* Brings the entries of an earlier release's map into today's, which has another shape. */

#include "kernel/private.h"
#include "kernel/shape.h"

struct map_migration;

/* Before the programs are loaded, since some convert entries themselves. -EPROTO if there is no way to. */
int migration_open(struct hooks *hooks, enum migrated_map migrated_map, int earlier_fd, const struct shape *earlier,
                   const struct shape *today, struct map_migration **ret);

/* Takes NULL too. */
void migration_free(struct map_migration *migration);

/* Brings over what is new since the last call. Both sets of programs may be writing meanwhile. */
int migrate_entries(struct map_migration *migration, int map_fd);

/* Once the earlier cgroup programs are gone: the same, and also what is kept with sockets. */
int migrate_rest(struct map_migration *migration, int map_fd);

/* Once today's map is pinned: empties the earlier one. */
int migration_finish(struct map_migration *migration, int map_fd);
