/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges opening a file and changing a directory. Not judged: metadata (stat, readlink), and reading from a
 * descriptor that is already open. open_files.c judges writing to one.
 */

#include <linux/magic.h>

#include "../core/match.h"
#include "../core/membership.h"
#include "../core/task.h"
#include "../process/runtime.h"
#include "credentials.h"
#include "file.h"
#include "given_files.h"
#include "open_files.h"
#include "path.h"
#include "special_files.h"
#include "step_cache.h"

#define RENAME_EXCHANGES (1U << 1)
#define OTHERS_WRITE 02
#define OTHERS_EXECUTE 01

/*
 * Opening /dev/stderr opens again whatever that stream is, which gives the task nothing that it lacked. But a file that
 * the agent has put there itself is writable only as far as the rules say.
 */
SUBPROGRAM int is_own_stream(int slot, __u64 dentry, __u32 mode) {
    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        __u64 file = open_file(fd);

        if (POINTER(file, file, f_path.dentry) == dentry && (FIELD(file, file, f_mode) & mode) == mode)
            return !(mode & FMODE_WRITE) || is_pipe_or_socket(FIELD(file, file, f_inode, i_mode)) ||
                   is_terminal(file) || is_given_file(slot, dentry);
    }
    return 0;
}

static __always_inline bool is_too_large(int slot, const struct file *file) {
    const struct agent_settings *agent = settings_of(slot);

    return agent && agent->max_file_read &&
           (FIELD(file, file, f_inode, i_mode) & FILE_TYPE_MASK) == FILE_TYPE_REGULAR &&
           (__u64)FIELD(file, file, f_inode, i_size) > agent->max_file_read;
}

/* What `decide` does with an open that the rules allow, for less. */
static __always_inline bool pass_listed_file(const struct decision *decision, enum access access) {
    struct standing *standing = standing_of(decision->slot);

    return standing && decision->reason == REASON_LISTED &&
           tier_now(standing).tier >= grant_lowest_tier(decision->grant, access) && count_file_access(standing);
}

/* For an open that the rules do not allow. Only that has to ask whether this is a runtime that is still setting up. */
SUBPROGRAM int may_open_anyway(const struct decision *decision, __u32 mode) {
    enum access access = mode & FMODE_WRITE ? ACCESS_WRITE : ACCESS_READ;

    if (!decision)
        return 0;
    if (is_internal(decision) || set_up_of(bpf_get_current_task()))
        return 1;
    return decision->action != ACTION_GUARD && !(decision->grant & GRANT(access, TIER_PRACTICE)) &&
           !grant_refusing(decision->grant, access) && is_own_stream(decision->slot, decision->file.dentry, mode);
}

/* Elsewhere a secret or a decoy often has the bits of a program, as on a Windows share. */
SUBPROGRAM int is_installed_program(__u64 dentry) {
    __u64 directory = POINTER(dentry, dentry, d_parent);
    __u32 mode = FIELD(dentry, dentry, d_inode, i_mode);

    return (mode & (FILE_TYPE_MASK | OTHERS_WRITE | OTHERS_EXECUTE)) == (FILE_TYPE_REGULAR | OTHERS_EXECUTE) &&
           (name_is(directory, "bin") || name_is(directory, "sbin") || name_is(directory, "libexec"));
}

/*
 * Reading a program is not running it. And ssh opens its user's keys unasked, and notes a new host. An agent can dress
 * an access up as one of those, but gains nothing by it: the file stays shut.
 */
SUBPROGRAM int excuse_tripwire(struct decision *decision) {
    if (!decision || !(decision->grant & GRANT_TRIPWIRE))
        return 0;
    __u64 dentry = decision->file.dentry;
    bool reads = decision->action == ACTION_READ;

    if ((reads && is_installed_program(dentry)) ||
        (name_is(POINTER(task_struct, bpf_get_current_task(), mm, exe_file, f_path.dentry), "ssh") &&
         (name_is(dentry, ".ssh") ||
          (name_is(POINTER(dentry, dentry, d_parent), ".ssh") && (reads || name_begins(dentry, "known_hosts"))))))
        decision->flags |= DECISION_INCIDENTAL;
    return 0;
}

/* Apart, as is the next, to keep their variables off the stack below which the path is matched. */
SUBPROGRAM __u64 stamp_of_open(__u32 slot, __u64 file) {
    return write_stamp(slot, file);
}

SUBPROGRAM int note_write_passes(__u64 file, __u64 stamp) {
    write_passes(file, stamp);
    return 0;
}

LSM_PROGRAM(file_open, file_open, struct file *file) {
    int slot = agent_of_task_cgroup();

    /* The first is overlayfs opening the real file behind one already judged; exec.c judges the second. */
    if (slot == BYSTANDER || (file->f_mode & FMODE_NOACCOUNT) || (file->f_flags & OPEN_FOR_EXEC))
        return 0;
    const struct dentry *dentry = file->f_path.dentry;
    /* With no record: one `ps` would fill the agent's share of the ring. */
    if (dentry->d_sb->s_magic == PROC_SUPER_MAGIC && is_outsiders_command_line(as_number(dentry)))
        return -EACCES;

    struct decision decision = {.slot = slot, .action = ACTION_READ};
    __u64 stamp = 0;
    if (file->f_flags & (OPEN_ACCESS_MODE | OPEN_TRUNCATE)) {
        decision.action = ACTION_WRITE;
        stamp = stamp_of_open(slot, as_number(file));
    }
    path_judge_open(&decision, dentry, file->f_path.mnt);
    bool writes = decision.action == ACTION_WRITE;
    if (may_be_special(dentry, writes))
        guard_special_file(&decision);
    if ((file->f_mode & FMODE_READ) && decision.reason == REASON_LISTED && is_too_large(decision.slot, file))
        decision.reason = REASON_FILE_TOO_LARGE;
    if (pass_listed_file(&decision, writes ? ACCESS_WRITE : ACCESS_READ)) {
        if (writes)
            note_write_passes(as_number(file), stamp);
        return 0;
    }
    if (may_open_anyway(&decision, (file->f_mode & FMODE_READ) | (writes ? FMODE_WRITE : 0)))
        return 0;
    excuse_tripwire(&decision);
    return decide(&decision) ? 0 : -EACCES;
}

/* Fills in a decision on a write that is not an open. Returns 0 if there is nothing to decide. */
static __always_inline int describe_change(struct decision *decision, enum change change) {
    path_judge(decision);
    guard_special_file(decision);
    if (is_internal(decision))
        return 0;
    if (change == CHANGE_NAME && decision->reason == REASON_LISTED &&
        ((decision->grant & GRANT_SHELTERS) || leads_to_credential(decision->file.dentry)))
        decision->reason = REASON_PROTECTED_BELOW;
    excuse_tripwire(decision);
    return 1;
}

SUBPROGRAM int may_change(int slot, __u64 dentry, __u64 vfsmount, enum change change) {
    struct decision decision = {.slot = slot, .action = ACTION_WRITE, .file = {dentry, vfsmount}};

    return !describe_change(&decision, change) || decide(&decision);
}

enum moving {
    MOVES_SOURCE = 1, /* the source is a directory */
    MOVES_TARGET = 2, /* the target is one, and they are exchanged */
};

/*
 * Judges one end of a rename. `source_pattern` is negative for the source, and for the target it is what that call
 * returned: the automaton's state there. A refusal returns a negative errno.
 */
SUBPROGRAM long judge_renamed(int slot, __u64 dentry, __u64 vfsmount, __u32 moving, long source_pattern) {
    struct decision decision = {.slot = slot, .action = ACTION_WRITE, .file = {dentry, vfsmount}};
    const struct agent_settings *agent = settings_of(slot);

    if (!agent || !describe_change(&decision, CHANGE_NAME))
        return 0;
    if (source_pattern >= 0 && decision.reason == REASON_LISTED && !grant_refusing(decision.grant, ACCESS_WRITE) &&
        (((moving & MOVES_SOURCE) && !match_move(agent->ruleset, source_pattern, decision.pattern)) ||
         ((moving & MOVES_TARGET) && !match_move(agent->ruleset, decision.pattern, source_pattern))))
        decision.reason = REASON_PROTECTED_BELOW;
    if (decide(&decision))
        return decision.pattern;
    /* With this answer, mv copies the files one by one, and each is judged. */
    return moving && decision.reason == REASON_PROTECTED_BELOW ? -EXDEV : -EACCES;
}

static __always_inline int judge_entry(const struct path *directory, struct dentry *entry, enum change change) {
    int slot = agent_of_task();

    if (slot == BYSTANDER)
        return 0;
    return may_change(slot, as_number(entry), POINTER(path, directory, mnt), change) ? 0 : -EACCES;
}

static __always_inline int judge_itself(const struct path *path) {
    return judge_entry(path, path->dentry, CHANGE_IN_PLACE);
}

/* Before the open, which would otherwise be refused only after it had left an empty file. */
LSM_PROGRAM(path_mknod, file_create, const struct path *directory, struct dentry *entry) {
    /* `>/dev/stderr` comes here too, before the kernel has seen that the file exists. Nothing can be made there. */
    if (FIELD(dentry, entry, d_sb, s_magic) == PROC_SUPER_MAGIC)
        return 0;
    return judge_entry(directory, entry, CHANGE_IN_PLACE);
}

LSM_PROGRAM(path_mkdir, file_mkdir, const struct path *directory, struct dentry *entry) {
    return judge_entry(directory, entry, CHANGE_IN_PLACE);
}

/* In place of a directory that shelters a protected path, a link would send that path somewhere unprotected. */
LSM_PROGRAM(path_symlink, file_symlink, const struct path *directory, struct dentry *entry) {
    return judge_entry(directory, entry, CHANGE_NAME);
}

/* A link that leads to a protected path shelters it too: without it, the next run would protect something else. */
LSM_PROGRAM(path_unlink, file_unlink, const struct path *directory, struct dentry *entry) {
    return judge_entry(directory, entry, CHANGE_NAME);
}

LSM_PROGRAM(path_rmdir, file_rmdir, const struct path *directory, struct dentry *entry) {
    return judge_entry(directory, entry, CHANGE_IN_PLACE);
}

/* The source must be writable too, or a link would bring any file under a writable root. It may be a symbolic link. */
LSM_PROGRAM(path_link, file_link, struct dentry *source, const struct path *directory, struct dentry *entry) {
    return judge_entry(directory, source, CHANGE_IN_PLACE) ?: judge_entry(directory, entry, CHANGE_NAME);
}

static __always_inline bool is_directory(__u64 dentry) {
    return (FIELD(dentry, dentry, d_inode, i_mode) & FILE_TYPE_MASK) == FILE_TYPE_DIRECTORY;
}

LSM_PROGRAM(path_rename, file_rename, const struct path *from, struct dentry *source, const struct path *to,
            struct dentry *entry, unsigned flags) {
    int slot = agent_of_task();
    const volatile struct agent_settings *agent = settings_of(slot);

    if (slot == BYSTANDER || !agent)
        return 0;
    __u64 ruleset = agent->ruleset;
    __u32 moving = (is_directory(as_number(source)) ? MOVES_SOURCE : 0) |
                   ((flags & RENAME_EXCHANGES) && is_directory(as_number(entry)) ? MOVES_TARGET : 0);
    long result = judge_renamed(slot, as_number(source), POINTER(path, from, mnt), moving, -1);

    if (result >= 0)
        result = judge_renamed(slot, as_number(entry), POINTER(path, to, mnt), moving, result);
    /* The states of two rulesets cannot be compared. */
    if (result == -EXDEV || (moving && agent->ruleset != ruleset))
        return -EXDEV;
    return result < 0 ? -EACCES : 0;
}

LSM_PROGRAM(path_truncate, file_truncate, const struct path *path) {
    int slot = agent_of_task();
    __u64 dentry = POINTER(path, path, dentry), file = CONTAINER(file, as_number(path), f_path);

    /* 6.1 also comes here for an open with O_TRUNC, which file_open has let through, and for ftruncate. */
    if (slot == BYSTANDER || is_given_file(slot, dentry))
        return 0;
    if (is_ftruncate())
        return judge_open_file(slot, file, write_stamp(slot, file), dentry, POINTER(path, path, mnt)) ? 0 : -EACCES;
    return judge_itself(path);
}

LSM_PROGRAM(path_chmod, file_chmod, const struct path *path) {
    return judge_itself(path);
}

LSM_PROGRAM(path_chown, file_chown, const struct path *path) {
    return judge_itself(path);
}
