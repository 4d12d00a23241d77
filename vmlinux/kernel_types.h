/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Only the fields that the programs read. libbpf finds their offsets in the running kernel when it loads them. */

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct super_block {
    __u32 s_dev;
    unsigned long s_magic, s_flags;
};

struct inode {
    struct super_block *i_sb;
    unsigned long i_ino;
    unsigned int i_generation;
    unsigned short i_mode;
    long long i_size;
    void *i_private;
};

struct iattr {
    unsigned int ia_valid;
};

struct list_head {
    struct list_head *next;
};

struct hlist_node {
    struct hlist_node *next;
};

struct hlist_head {
    struct hlist_node *first;
};

struct key {
    char *description;
};

struct upid {
    int nr;
};

struct pid {
    struct hlist_head tasks[1];
    unsigned int level;
    struct upid numbers[1];
};

struct pt_regs___x86 {
    unsigned long orig_ax, di, si, dx;
};

struct pt_regs___arm64 {
    __u64 regs[31];
    int syscallno;
};

struct user_namespace {
    int level;
};

typedef struct {
} kernel_cap_t;

struct cred {
    kernel_cap_t cap_effective;
    struct user_namespace *user_ns;
};

struct proc_inode {
    struct pid *pid;
    struct inode vfs_inode;
};

struct qstr {
    __u32 len;
    const unsigned char *name;
};

union shortname_store {
    unsigned char string[32];
};

struct seqcount {
    unsigned sequence;
};

struct seqcount_spinlock {
    struct seqcount seqcount;
};

struct dentry {
    struct seqcount_spinlock d_seq;
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
    unsigned char d_iname[32];
    union shortname_store d_shortname;
    struct super_block *d_sb;
};

struct vfsmount {
    struct dentry *mnt_root;
    struct super_block *mnt_sb;
    int mnt_flags;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    struct mnt_namespace *mnt_ns;
    struct list_head mnt_mounts, mnt_child;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    unsigned int f_flags;
    unsigned int f_mode;
    struct inode *f_inode;
    void *private_data;
};

struct backing_file {
    struct path user_path;
};

struct tty_file_private {
    struct file *file;
};

struct vm_area_struct {
    unsigned long vm_flags;
    struct file *vm_file;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root;
};

struct mm_struct {
    struct file *exe_file;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct new_utsname {
    char nodename[65];
};

struct uts_namespace {
    struct new_utsname name;
};

struct ns_common {
    unsigned int inum;
};

struct ipc_namespace {
    struct ns_common ns;
};

struct nsproxy {
    struct ipc_namespace *ipc_ns;
    struct uts_namespace *uts_ns;
};

struct task_struct {
    struct css_set *cgroups;
    struct nsproxy *nsproxy;
    int tgid;
    unsigned in_execve : 1;
    const struct cred *cred, *real_cred;
    struct mm_struct *mm;
    struct fs_struct *fs;
    struct files_struct *files;
    struct task_struct *group_leader, *real_parent;
    struct pid *thread_pid;
    struct hlist_node pid_links[1];
    unsigned int flags, personality;
    void *worker_private, *io_uring;
};

struct io_wq_work {};

struct io_worker {
    struct io_wq_work *cur_work;
};

struct io_kiocb {
    const struct cred *creds;
    struct io_wq_work work;
};

struct linux_binprm {
    struct file *file;
    const char *filename, *interp;
};

typedef struct {
    __s64 counter;
} atomic64_t;

struct sock_common {
    atomic64_t skc_cookie;
    unsigned short skc_family;
    __be16 skc_dport;
};

struct sock_cgroup_data {
    struct cgroup *cgroup;
};

struct sock {
    struct sock_common __sk_common;
    struct sock_cgroup_data sk_cgrp_data;
    __u8 sk_kern_sock : 1;
    __u8 sk_userlocks : 4;
    __u16 sk_type;
    __u16 sk_protocol;
};

struct socket {
    struct sock *sk;
};

struct sockaddr_un {
    unsigned short sun_family;
};

struct unix_address {
    int len;
    struct sockaddr_un name[];
};

struct unix_sock {
    struct unix_address *addr;
    struct sock *peer;
    struct path path;
};

struct sk_buff {
    unsigned int data_len;
    unsigned int end;
    unsigned char *head;
};

struct skb_shared_info {
    __u8 flags;
};

enum iter_type {
    ITER_UBUF
};

struct iov_iter {
    __u8 iter_type;
    unsigned long count;
    void *ubuf;
};

struct msghdr {
    void *msg_name;
    struct iov_iter msg_iter;
    unsigned int msg_flags;
};

struct kernfs_node {
    __u64 id;
    void *priv;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup {
    struct kernfs_node *kn;
    struct cgroup_root *root;
    int level;
    struct cgroup *ancestors[];
};

#pragma clang attribute pop

/* Macros, so absent from BTF. These have the same values in every kernel from 6.1 to 7.3. */
#define FMODE_READ 0x1
#define FMODE_WRITE 0x2
#define FMODE_NOACCOUNT (1U << 29)
#define MAY_WRITE 0x2
#define FILE_TYPE_MASK 0170000
#define FILE_TYPE_PIPE 0010000
#define FILE_TYPE_CHARACTER 0020000
#define FILE_TYPE_DIRECTORY 0040000
#define FILE_TYPE_BLOCK 0060000
#define FILE_TYPE_REGULAR 0100000
#define FILE_TYPE_SOCKET 0140000
#define OPEN_FOR_EXEC 0x20 /* in f_flags */
#define OPEN_ACCESS_MODE 03
#define OPEN_TRUNCATE 01000
#define MNT_NS_INTERNAL (-22L)
#define MNT_NOEXEC 0x04
#define MNT_READONLY 0x40
#define SB_NOUSER (1UL << 31)

#define ATTR_TIMES_SET (1U << 16)
#define ATTR_TOUCH (1U << 17)
#define F_SETOWN 8
#define F_SETOWN_EX 15
#define PROT_READ 0x1
#define PROT_WRITE 0x2
#define PROT_EXEC 0x4
#define MAP_SHARED 0x1
#define VM_WRITE 0x2
#define VM_SHARED 0x8
#define READ_IMPLIES_EXEC 0x400000
#define PF_IO_WORKER 0x10
#define CLONE_INTO_CGROUP 0x200000000ULL
#define CLONE_ARGS_CGROUP 80 /* the offset of that field in the arguments of clone3 */
#define CAP_OPT_NOAUDIT 0x2
#define PTRACE_MODE_ATTACH 0x02
#define PTRACE_MODE_NOAUDIT 0x04
#define PTRACE_MODE_REALCREDS 0x10

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16
#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define SOCK_RAW 3
#define SOCK_BINDPORT_LOCK 8
#define MSG_NOSIGNAL 0x4000
#define SKBFL_ZEROCOPY_ENABLE 0x1
#define SKBFL_SHARED_FRAG 0x2
