/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Knows the files that hold the gateway's credentials, under any mount. A rotation puts a new file under the old name,
 * so the name is known as well: the new file is guarded from its first moment there, with or without a daemon.
 */

#include "credentials.h"
#include "../core/fingerprint.h"
#include "../core/task.h"
#include "agentmon/gateway.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_CREDENTIAL_KEYS);
    __type(key, struct credential_key);
    __type(value, __u32);
} credentials SEC(".maps");

static __always_inline void make_key(struct credential_key *key, __u64 dentry, enum credential_key_kind kind) {
    bool is_itself = kind == CREDENTIAL_FILE || kind == CREDENTIAL_APPROACH;
    __u64 inode = POINTER(dentry, is_itself ? dentry : POINTER(dentry, dentry, d_parent), d_inode);

    key->kind = kind;
    key->device = FIELD(inode, inode, i_sb, s_dev);
    key->number = FIELD(inode, inode, i_ino);
    key->generation = FIELD(inode, inode, i_generation); /* numbers are used again */
    key->detail = kind == CREDENTIAL_FILE ? inode : 0;
    if (kind == CREDENTIAL_ENTRY || kind == CREDENTIAL_APPROACH)
        key->detail = mix_text(0, POINTER(dentry, dentry, d_name.name), FIELD(dentry, dentry, d_name.len));
}

SUBPROGRAM int is_known(__u64 dentry, enum credential_key_kind kind) {
    struct credential_key key;

    make_key(&key, dentry, kind);
    return bpf_map_lookup_elem(&credentials, &key) != 0;
}

SUBPROGRAM int is_credential(__u64 dentry) {
    return is_known(dentry, CREDENTIAL_FILE) ||
           (is_known(dentry, CREDENTIAL_DIRECTORY) && is_known(dentry, CREDENTIAL_ENTRY));
}

SUBPROGRAM int leads_to_credential(__u64 dentry) {
    return is_known(dentry, CREDENTIAL_APPROACH);
}

SUBPROGRAM int make_known(__u64 dentry, enum credential_key_kind kind, __u32 stamp) {
    struct credential_key key;
    __u8 *marks = prefilter_marks();

    if (!marks)
        return -EINVAL;
    make_key(&key, dentry, kind);
    marks[key.number % PREFILTER_SIZE] = 1;
    return (int)bpf_map_update_elem(&credentials, &key, &stamp, BPF_ANY);
}

/* The daemon runs this itself: what stat returns is not what hooks see, on overlayfs and btrfs. */
SEC("syscall")
int name_credential(struct credential_request *request) {
    __u64 dentry = POINTER(file, open_file(request->fd), f_path.dentry);
    __u32 stamp = request->stamp;

    if (!dentry)
        return -EINVAL;
    if (request->is_approach)
        return make_known(dentry, CREDENTIAL_APPROACH, stamp);
    return make_known(dentry, CREDENTIAL_FILE, stamp)
               ?: make_known(dentry, CREDENTIAL_ENTRY, stamp) ?: make_known(dentry, CREDENTIAL_DIRECTORY, stamp);
}
