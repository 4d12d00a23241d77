/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "own_directories.h"
#include "../core/task.h"
#include "agentmon/guard.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct inode_name[OWN_DIRECTORY_COUNT]);
} own_directories SEC(".maps");

/* The daemon runs this itself: what stat returns is not what hooks see, on overlayfs and btrfs. */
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

/* Every read goes through the caller's one word, since this is the deepest frame of several programs. */
static __always_inline __u64 word_at(__u64 *word, __u64 address) {
    read_kernel(word, sizeof(*word), address);
    return *word;
}

#define WORD_OF(type, address, field) word_at(&word, (address) + bpf_core_field_offset(struct type, field))

SUBPROGRAM int has_own_inode(__u64 dentry) {
    /* Numbers repeat across the layers of an overlay and the subvolumes of btrfs. A mount's root is called `/`. */
    __u64 word, name = word_at(&word, WORD_OF(dentry, dentry, d_name.name));
    if (name != *(const __u64 *)"agentmon" && (char)name != '/')
        return 0;
    __u64 inode = WORD_OF(dentry, dentry, d_inode);
    if ((WORD_OF(inode, inode, i_mode) & FILE_TYPE_MASK) != FILE_TYPE_DIRECTORY)
        return 0;
    __u64 number = WORD_OF(inode, inode, i_ino);
    __u32 device = WORD_OF(super_block, WORD_OF(inode, inode, i_sb), s_dev), zero = 0;
    const struct inode_name *names = bpf_map_lookup_elem(&own_directories, &zero);

    ROLLED
    for (int i = 0; names && i < OWN_DIRECTORY_COUNT; i++)
        if (names[i].number == number && names[i].device == device)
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
