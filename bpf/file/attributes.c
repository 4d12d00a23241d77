/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Judges changing a file without opening it for writing: its times, extended attributes and flags. */

#include "../core/membership.h"
#include "../core/task.h"
#include "../process/guard.h"
#include "file.h"
#include "mounts.h"

/* Set by the loader. The hook has an id map before the dentry from Linux 6.9 on, and its function always. */
const volatile bool setattr_has_id_map;

/* overlayfs repeats the call on the layer below, as whoever mounted it. */
static __always_inline int judge_attribute(__u64 dentry) {
    int slot = agent_of_task();

    /* Pipes, sockets and memfds are on file systems that nobody can mount. */
    if (slot == BYSTANDER || is_acting_as_another() || (FIELD(dentry, dentry, d_sb, s_flags) & SB_NOUSER))
        return 0;
    /* With no mount the walk ends outside the root, and that is refused. */
    return may_change(slot, dentry, mount_of_change(slot, dentry), CHANGE_IN_PLACE) ? 0 : -EACCES;
}

LSM_PROGRAM(inode_setattr, file_set_times, void *one, void *two, void *three) {
    __u64 first = as_number(one), second = as_number(two), third = as_number(three);

    /* Size, mode and owner have hooks with a path. */
    if (!(FIELD(iattr, setattr_has_id_map ? third : second, ia_valid) & (ATTR_TIMES_SET | ATTR_TOUCH)))
        return 0;
    return judge_attribute(setattr_has_id_map ? second : first);
}

LSM_PROGRAM(inode_setxattr, file_set_attribute, void *id_map, struct dentry *dentry) {
    return judge_attribute(as_number(dentry));
}

LSM_PROGRAM(inode_removexattr, file_remove_attribute, void *id_map, struct dentry *dentry) {
    return judge_attribute(as_number(dentry));
}

/* Before Linux 6.2 there are no such hooks, and an ACL is an extended attribute like any other. */
LSM_PROGRAM(inode_set_acl, file_set_acl, void *id_map, struct dentry *dentry) {
    return judge_attribute(as_number(dentry));
}

LSM_PROGRAM(inode_remove_acl, file_remove_acl, void *id_map, struct dentry *dentry) {
    return judge_attribute(as_number(dentry));
}

/* From Linux 6.17 on, file_setattr(2) changes the flags of chattr by a path. */
LSM_PROGRAM(inode_file_setattr, file_set_flags, struct dentry *dentry) {
    return judge_attribute(as_number(dentry));
}

/* A request's type and number, without its size, which differs for 32-bit callers. */
#define REQUEST(type, number) ((type) << 8 | (number))
#define BTRFS 0x94

static __always_inline bool changes_attributes(__u32 command) {
    switch (command & 0xffff) {
    case REQUEST('f', 2):   /* FS_IOC_SETFLAGS */
    case REQUEST('f', 4):   /* EXT4_IOC_SETVERSION */
    case REQUEST('f', 19):  /* FS_IOC_SET_ENCRYPTION_POLICY */
    case REQUEST('f', 133): /* FS_IOC_ENABLE_VERITY */
    case REQUEST('v', 2):   /* FS_IOC_SETVERSION */
    case REQUEST('X', 32):  /* FS_IOC_FSSETXATTR */
        return true;
    default:
        return false;
    }
}

static __always_inline enum guard guard_on_request(__u32 command) {
    switch (command & 0xffff) {
    case REQUEST('T', 0x12): /* TIOCSTI would type into the shell that started the agent */
    case REQUEST('T', 0x1c): /* TIOCLINUX can paste there */
        return command >> 16 ? GUARD_NONE : GUARD_TERMINAL_INPUT;
    case REQUEST(0x89, 1): /* FIOSETOWN and SIOCSPGRP: see guard_file_owner */
    case REQUEST(0x89, 2):
        return GUARD_SIGNAL;
    case REQUEST(BTRFS, 1): /* Snapshots and subvolumes are made and removed past the path hooks. */
    case REQUEST(BTRFS, 14):
    case REQUEST(BTRFS, 15):
    case REQUEST(BTRFS, 23):
    case REQUEST(BTRFS, 24):
    case REQUEST(BTRFS, 63):
        return GUARD_SNAPSHOT;
    default:
        return GUARD_NONE;
    }
}

static __always_inline int judge_request(struct file *file, __u32 command) {
    enum guard guard = guard_on_request(command);
    int slot = guard != GUARD_NONE || changes_attributes(command) ? agent_of_task() : BYSTANDER;

    if (slot == BYSTANDER)
        return 0;
    if (guard != GUARD_NONE)
        return guard_verdict(slot, guard, 0);
    struct location location = location_of_file((__u64)file);
    return may_change(slot, location.dentry, location.vfsmount, CHANGE_IN_PLACE) ? 0 : -EACCES;
}

LSM_PROGRAM(file_ioctl, file_request, struct file *file, unsigned command) {
    return judge_request(file, command);
}

LSM_PROGRAM(file_ioctl_compat, file_request_32, struct file *file, unsigned command) {
    return judge_request(file, command);
}
