/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "own_directories.h"
#include "agentmon/guard.h"
#include "task.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct inode_name[OWN_DIRECTORY_COUNT]);
} own_directories SEC(".maps");

/* The daemon runs this itself: what stat gives is not what hooks see, on overlayfs and btrfs. */
SEC("syscall")
int name_own_directory(struct own_directory_request *request) {
    __u32 zero = 0;
    struct inode_name *names = bpf_map_lookup_elem(&own_directories, &zero);
    __u64 index = request->directory, inode = POINTER(file, open_file(request->fd), f_inode);

    keep_bounds(index);
    if (!names || index >= OWN_DIRECTORY_COUNT || !inode)
        return -EINVAL;
    names[index] = (struct inode_name){FIELD(inode, inode, i_sb, s_dev), FIELD(inode, inode, i_ino)};
    return 0;
}

SUBPROGRAM int has_own_inode(__u64 dentry) {
    __u32 zero = 0;
    const struct inode_name *names = bpf_map_lookup_elem(&own_directories, &zero);
    __u64 number = FIELD(dentry, dentry, d_inode, i_ino);

    ROLLED
    for (int i = 0; names && number && i < OWN_DIRECTORY_COUNT; i++)
        if (names[i].number == number && names[i].device == FIELD(dentry, dentry, d_sb, s_dev))
            return 1;
    return 0;
}

SUBPROGRAM int is_in_own_directory(__u64 dentry) {
    ROLLED
    for (int level = 0; level <= OWN_DIRECTORY_DEPTH; level++) {
        if (is_own_directory(dentry, FIELD(dentry, dentry, d_name.len)))
            return 1;
        __u64 parent = POINTER(dentry, dentry, d_parent);
        if (parent == dentry)
            break;
        dentry = parent;
    }
    return 0;
}
