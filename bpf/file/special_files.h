/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include <linux/magic.h>

#include "credentials.h"
#include "file.h"

#define CONFIGFS_MAGIC 0x62656570

/* Turns a decision to read or write into a guard's, if its file is one that no rule can open. */
int guard_special_file(struct decision *decision);

/* For a file of /proc. */
int is_outsiders_command_line(__u64 dentry);

static __always_inline bool holds_kernel_settings(__u32 magic) {
    switch (magic) {
    case CGROUP_SUPER_MAGIC:
    case CGROUP2_SUPER_MAGIC:
    case PROC_SUPER_MAGIC:
    case SYSFS_MAGIC:
    case BPF_FS_MAGIC:
    case DEBUGFS_MAGIC:
    case TRACEFS_MAGIC:
    case SECURITYFS_MAGIC:
    case SELINUX_MAGIC:
    case CONFIGFS_MAGIC:
    case EFIVARFS_MAGIC:
    case BINFMTFS_MAGIC:
        return true;
    default:
        return false;
    }
}

/* Whether guard_special_file has to look at a file that exists: one condition for each of its guards. */
static __always_inline bool may_be_special(const struct dentry *dentry, bool writes) {
    const struct inode *inode = dentry->d_inode;
    __u32 magic = dentry->d_sb->s_magic;

    return (writes && holds_kernel_settings(magic)) || (inode->i_mode & FILE_TYPE_MASK) == FILE_TYPE_BLOCK ||
           magic == MQUEUE_MAGIC || may_be_credential(inode->i_ino, dentry->d_parent->d_inode->i_ino);
}
