/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds what the rules grant on a path. */

#include <linux/magic.h>

#include "../core/match.h"
#include "../core/scratch.h"
#include "../core/task.h"
#include "../process/guard.h"
#include "file.h"
#include "own_copies.h"
#include "own_directories.h"
#include "path.h"

/*
 * Rules are matched from the root down, but the kernel's pointers lead up, and the stack cannot hold a whole path. So a
 * walk keeps only the topmost components not yet matched, and is repeated for the few rules that lie deeper.
 */
#define WINDOW 8

struct descent {
    struct cursor cursor;
    struct path_walk path_walk;
    __u64 window[WINDOW];
    __u64 mount_roots[WINDOW]; /* for each, its parent if that is the root of a mount; or 0 */
    __u64 above, mount_root;   /* the dentry matched last, and the next one's entry in mount_roots */
    __u32 depth;               /* components passed by this walk */
    __u32 unmatched;           /* how many of the last components are still to be matched */
    __u8 end;                  /* enum path_walk_step */
    bool any_root;
    bool in_own_directory;
    bool is_unsteady; /* what was matched may never have been one path */
    __u64 named;      /* the dentry whose name is being copied; 0 once that is done */
    __u32 name_length;
    char name[MAX_PATH_BYTES];
};

static long path_walk_once(__u32 turn, struct descent **state) {
    struct descent *descent = *state;
    __u64 dentry = descent->path_walk.at.dentry;

    if (dentry == descent->path_walk.mount_root ? is_in_own_directory(dentry)
                                                : is_own_directory(dentry, FIELD(dentry, dentry, d_name.len)))
        descent->in_own_directory = true;
    enum path_walk_step step = path_walk_up(&descent->path_walk, &dentry);

    descent->end = step;
    if (step == PATH_WALK_NAME) {
        if (descent->depth < descent->unmatched) {
            __u64 index = descent->depth % WINDOW;

            descent->window[index] = dentry;
            descent->mount_roots[index] =
                descent->path_walk.at.dentry == descent->path_walk.mount_root ? descent->path_walk.mount_root : 0;
        }
        descent->depth++;
    }
    return step != PATH_WALK_NAME && step != PATH_WALK_MOUNT;
}

/* Returns the depth, or -1 if the walk did not end at the root. */
SUBPROGRAM int path_walk_to_root(struct descent *descent, __u64 dentry, __u64 vfsmount) {
    if (!descent)
        return -1;
    descent->depth = 0;
    path_walk_start(&descent->path_walk, (struct location){dentry, vfsmount});
    bpf_loop(MAX_PATH_DEPTH, path_walk_once, &descent, 0);
    return descent->end == PATH_WALK_ROOT || (descent->end == PATH_WALK_TOP && descent->any_root) ? (int)descent->depth
                                                                                                  : -1;
}

SUBPROGRAM int is_own_process(__u64 dentry) {
    __u64 inode = POINTER(dentry, dentry, d_inode);

    return FIELD(dentry, dentry, d_sb, s_magic) == PROC_SUPER_MAGIC &&
           FIELD(proc_inode, CONTAINER(proc_inode, inode, vfs_inode), pid) ==
               FIELD(task_struct, bpf_get_current_task(), group_leader, thread_pid);
}

/* A rename holds a spin lock, so it soon ends. The kernel's own readers wait for it with no bound. */
#define MAX_NAME_TRIES (1 << 20)

static long try_name(__u32 turn, struct descent **state) {
    struct descent *descent = *state;
    __u64 dentry = descent->named;
    __u32 changes = FIELD(dentry, dentry, d_seq.seqcount.sequence);
    __u64 length = FIELD(dentry, dentry, d_name.len) % sizeof(descent->name);
    __u64 parent = POINTER(dentry, dentry, d_parent);

    descent->name_length = length;
    read_kernel(descent->name, length, POINTER(dentry, dentry, d_name.name));
    if (FIELD(dentry, dentry, d_seq.seqcount.sequence) != (changes & ~1U))
        return 0;
    descent->is_unsteady |= parent != descent->above && parent != descent->mount_root;
    descent->named = 0;
    return 1;
}

/*
 * An agent may rename a directory below a pattern. Read meanwhile, half of each name could make a third, such as that
 * of an exception. So could the new name below the parent that the walk saw.
 */
SUBPROGRAM int copy_name(struct descent *descent, __u64 dentry) {
    if (!descent)
        return 0;
    descent->named = dentry;
    bpf_loop(MAX_NAME_TRIES, try_name, &descent, 0);
    descent->is_unsteady |= descent->named != 0;
    return 0;
}

/* Apart, so that the verifier does not check it once for each place in the window. */
SUBPROGRAM __u64 find_name(struct descent *descent, __u64 dentry) {
    static const char self[] = "self";

    if (!descent)
        return 0;
    if ((descent->cursor.grant & GRANT_PROC_SELF) && is_own_process(dentry)) {
        descent->name_length = sizeof(self) - 1;
        return as_number(self);
    }
    if (cursor_minds_renames(&descent->cursor)) {
        copy_name(descent, dentry);
        return as_number(descent->name);
    }
    descent->name_length = FIELD(dentry, dentry, d_name.len);
    return POINTER(dentry, dentry, d_name.name);
}

/* Returns 1 if rules lie further down, and so does the path. */
SUBPROGRAM int match_window(struct descent *descent) {
    if (!descent)
        return 0;
    for (int i = 0; i < WINDOW && descent->unmatched && descent->cursor.node; i++) {
        __u64 index = --descent->unmatched % WINDOW, dentry = descent->window[index];

        descent->mount_root = descent->mount_roots[index];
        __u64 name = find_name(descent, dentry);
        descent->above = dentry;
        match_component(&descent->cursor, name, descent->name_length);
    }
    return descent->unmatched && descent->cursor.node;
}

/* The matcher passes over such a name, so an agent that made one could hide a file from a pattern. */
SUBPROGRAM int makes_volume_stamp(const struct descent *descent, __u64 dentry) {
    return descent && descent->name_length >= VOLUME_STAMP_BYTES && is_volume_stamp(descent->name) &&
           !POINTER(dentry, dentry, d_inode);
}

/* Starts at the root, and fills the window with the topmost components. Returns as path_walk_to_root does. */
static __always_inline int begin_descent(struct descent *descent, const struct decision *decision, __u64 ruleset) {
    descent->unmatched = ~0U;
    descent->is_unsteady = false;
    match_root(&descent->cursor, ruleset, RULE_ROOT_PATHS);
    int depth = path_walk_to_root(descent, decision->file.dentry, decision->file.vfsmount);
    descent->unmatched = descent->depth;
    descent->above = descent->path_walk.root.dentry;
    return depth;
}

static __always_inline void descend_path(struct decision *decision, struct descent *descent, __u64 ruleset) {
    descent->in_own_directory = false;
    descent->any_root = decision->flags & DECISION_ANY_ROOT;
    int depth = begin_descent(descent, decision, ruleset);

    for (int pass = 0; depth >= 0 && !descent->in_own_directory && pass < MAX_RULE_DEPTH / WINDOW; pass++) {
        if (!match_window(descent) && !descent->is_unsteady) {
            decision->grant = descent->cursor.grant;
            decision->pattern = descent->cursor.pattern;
            if (decision->pattern && makes_volume_stamp(descent, decision->file.dentry))
                decision->reason = REASON_PROTECTED_BELOW;
            return;
        }
        /* A depth that differs means a rename between two walks up, whose halves would not make one path. */
        if (descent->is_unsteady || path_walk_to_root(descent, decision->file.dentry, decision->file.vfsmount) != depth)
            depth = begin_descent(descent, decision, ruleset);
    }
    if (descent->in_own_directory)
        decision_guard(decision, GUARD_OWN_FILES);
    else
        decision->reason = descent->end == PATH_WALK_TOP || descent->end == PATH_WALK_OUTSIDE ? REASON_OUTSIDE_ROOT
                                                                                              : REASON_PATH_TOO_DEEP;
}

SUBPROGRAM int path_judge(struct decision *decision) {
    const struct agent_settings *agent = decision ? settings_of(decision->slot) : 0;

    if (!agent)
        return 0;
    decision->target_kind = TARGET_IS_PATH;
    /* overlayfs opens its layers on the agent's behalf, and a stage's lie in the state directory. */
    if (is_internal_mount(decision->file.vfsmount)) {
        decision->reason = REASON_OUTSIDE_ROOT;
        return 0;
    }
    __u32 buffer = scratch_claim(decision->slot);
    struct descent *descent = scratch_as(struct descent, buffer);

    if (descent) {
        descend_path(decision, descent, agent->ruleset);
    } else {
        decision->reason = REASON_PATH_TOO_DEEP;
        decision->flags |= DECISION_BLAMELESS;
    }
    scratch_release(buffer);
    if ((decision->grant & GRANT_OWN_COPY) && !spares_original(decision->file.dentry, decision->file.vfsmount))
        decision->grant |= GRANT_SEALED;
    return 0;
}

struct text_walk {
    struct cursor cursor;
    __u64 text;
    __u64 word;  /* the aligned one that has the latest byte: a call of the helper costs as much for either */
    __u32 start; /* of the component being read */
    __u32 dots;
    bool clean;
};

static long walk_text(__u32 at, struct text_walk *walk) {
    __u64 address = walk->text + at, within = address % sizeof(walk->word);

    if (at == 0 || within == 0)
        read_kernel(&walk->word, sizeof(walk->word), address - within);
    char byte = (char)(walk->word >> 8 * within);
    if (byte != '/' && byte != '\0') {
        walk->dots += byte == '.';
        return at == 0;
    }
    __u32 length = at - walk->start;
    if (length == 2 && walk->dots == 2)
        return 1;
    if (length > 1 || length > walk->dots)
        match_component(&walk->cursor, walk->text + walk->start, length);
    walk->start = at + 1;
    walk->dots = 0;
    walk->clean = byte == '\0';
    return walk->clean;
}

SUBPROGRAM __u32 path_text_grant(__u32 slot, __u64 text) {
    const struct agent_settings *agent = settings_of(slot);
    struct text_walk walk = {.text = text};

    if (!agent)
        return 0;
    match_root(&walk.cursor, agent->ruleset, RULE_ROOT_PATHS);
    bpf_loop(MAX_PATH_BYTES, walk_text, &walk, 0);
    return walk.clean ? walk.cursor.grant : 0;
}
