/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "path.h"

/* Does what path_judge would for an open file, for less. Returns 0, and changes nothing, where it cannot. */
int path_judge_cached(struct decision *decision, const struct dentry *dentry, const struct vfsmount *mount);

/* Makes an open file the decision's, and judges its path. */
static __always_inline void path_judge_open(struct decision *decision, const struct dentry *dentry,
                                            const struct vfsmount *mount) {
    decision->file = (struct location){as_number(dentry), as_number(mount)};
    if (!path_judge_cached(decision, dentry, mount))
        path_judge(decision);
}
