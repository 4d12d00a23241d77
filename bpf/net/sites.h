/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * What the rules say of the site that a client asks a server for. A client names it as it was told to, while the rule
 * may have it with a search suffix, or without one. So the name is judged as its lookup was.
 */

#include "lookup.h"

struct site_work {
    __u32 slot;
    __u32 on_any_port;
    struct endpoint server;
    struct lookup lookup;
    /* From site_complete_name. */
    struct host_name full_name;
    __u32 is_one_word, is_guess;
};

/* The steps of site_grant, which is inline to save its caller a frame of the stack. */
__u32 site_grant_as_written(struct site_work *work, const struct host_name *name);
int site_complete_name(struct site_work *work, const struct host_name *name);

/* Whether it is the name that the record of a connection to the server has. */
int site_is_latest_name(struct site_work *work, const struct host_name *name);

/* The caller sets the first three fields. What may be short for an allowed name, but is not known to be, is quiet. */
static __always_inline __u32 site_grant(struct site_work *work, const struct host_name *name) {
    __u32 grant = site_grant_as_written(work, name);

    if (grant)
        return grant;
    if (site_complete_name(work, name)) {
        grant = site_grant_as_written(work, &work->full_name);
        grant = lookup_has_stem(&work->lookup, name->length) ? grant : 0;
    }
    if (grant && !work->is_guess)
        return grant;
    bool may_be_short = work->is_one_word || grant_lowest_tier(grant, ACCESS_CONNECT) != TIER_NONE;

    return may_be_short && !is_learning(work->slot) ? GRANT_QUIET : 0;
}
