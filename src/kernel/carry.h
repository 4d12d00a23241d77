#pragma once

/* Brings the entries of an earlier release's map into today's, which has another shape. */

#include "kernel/private.h"
#include "kernel/shape.h"

struct carry;

/* Before the programs are loaded, since some convert entries themselves. -EPROTO if there is no way to. */
int carry_open(struct hooks *hooks, enum heritage heritage, int earlier_fd, const struct shape *earlier,
               const struct shape *today, struct carry **ret);

/* Takes NULL too. */
void carry_free(struct carry *carry);

/* Brings over what is new since the last call. Both sets of programs may be writing meanwhile. */
int carry_entries(struct carry *carry, int map_fd);

/* Once the earlier cgroup programs are gone: the same, and also what is kept with sockets. */
int carry_rest(struct carry *carry, int map_fd);

/* Once today's map is pinned: empties the earlier one. */
int carry_finish(struct carry *carry, int map_fd);
