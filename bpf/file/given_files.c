/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Notes the files that a process has open for writing as it enters an agent, since no rule had a say in those. Its
 * standard streams, and all that `run` passes on, stay writable for good. The others do until the agent's tier falls or
 * its policy changes, so that labelling a service does not break it.
 *
 * The note is on the file and not on the descriptor's number, so `dup2` onto a standard stream gains an agent nothing.
 * Only what an outsider does leads here. A file for which there is no room is judged by the rules.
 */

#include <linux/magic.h>

#include "../core/membership.h"
#include "../core/task.h"
#include "../process/runtime.h"
#include "agentmon/given_file.h"
#include "file.h"
#include "given_files.h"

#define FOR_GOOD (~0ULL)
#define FIRST_SHELL_DESCRIPTOR 10 /* from here on, a shell keeps the streams that it has redirected */

/*
 * To FOR_GOOD, or to the tag of the policy under which it was given. Preallocated, since a move between cgroups is seen
 * with interrupts off, when only a few dozen entries could be allocated.
 */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_GIVEN_FILES);
    __type(key, struct given_file);
    __type(value, __u64);
} given_files SEC(".maps");

/* Set by the daemon before it runs adopt_files. */
struct adoption adoption;

static __always_inline struct given_file key_of(__u32 slot, __u64 inode) {
    return (struct given_file){inode, FIELD(inode, inode, i_ino), FIELD(inode, inode, i_generation), slot};
}

/* The terminal layer points back at each file that it serves. What another driver keeps there is something else. */
SUBPROGRAM int is_terminal(__u64 file) {
    return (FIELD(file, file, f_inode, i_mode) & FILE_TYPE_MASK) == FILE_TYPE_CHARACTER &&
           POINTER(tty_file_private, POINTER(file, file, private_data), file) == file;
}

SUBPROGRAM int is_given_file(int slot, __u64 dentry) {
    struct given_file key = key_of(slot, POINTER(dentry, dentry, d_inode));
    const __u64 *term = bpf_map_lookup_elem(&given_files, &key);
    const struct agent_settings *agent = settings_of(slot);

    if (!term || !agent)
        return 0;
    union tier_word now = tier_of(slot);
    return *term == FOR_GOOD || (*term == agent->policy_tag && now.tier >= now.granted);
}

SUBPROGRAM int give_file(__u32 slot, __u64 file, __u64 term) {
    __u64 inode = POINTER(file, file, f_path.dentry, d_inode);

    if (!(FIELD(file, file, f_mode) & FMODE_WRITE) || is_pipe_or_socket(FIELD(inode, inode, i_mode)) ||
        is_internal_mount(POINTER(file, file, f_path.mnt)) || is_terminal(file))
        return 0;
    struct given_file key = key_of(slot, inode);
    const __u64 *earlier = bpf_map_lookup_elem(&given_files, &key);
    struct standing *standing = standing_of(slot);

    if (earlier && *earlier != FOR_GOOD)
        bpf_map_update_elem(&given_files, &key, &term, BPF_EXIST);
    if (!earlier && standing && standing->given_files < MAX_AGENT_GIVEN_FILES &&
        bpf_map_update_elem(&given_files, &key, &term, BPF_NOEXIST) == 0)
        __sync_fetch_and_add(&standing->given_files, 1);
    return 0;
}

struct giving {
    __u64 files, term, term_of_streams;
    __u32 slot;
    __u32 for_good_from; /* besides the standard streams */
};

static long give_descriptor(__u32 fd, struct giving *giving) {
    __u64 file = file_in_table(giving->files, fd);

    if (file)
        give_file(giving->slot, file,
                  fd >= giving->for_good_from ? FOR_GOOD
                  : fd < STANDARD_STREAMS     ? giving->term_of_streams
                                              : giving->term);
    return 0;
}

/* An agent of `run` whose first program is still to come. */
static __always_inline bool awaits_launch(int slot) {
    const struct agent_settings *agent = settings_of(slot);
    const struct standing *standing = standing_of(slot);

    return agent && standing && (agent->flags & AGENT_LAUNCHED) && !standing->started;
}

enum arrival {
    FROM_OUTSIDE,
    BY_LAUNCH,
    BORN_INSIDE, /* its streams may be the agent's own choice; those that it inherited count through its ancestor */
};

SUBPROGRAM int give_files_of(int slot, __u64 task, enum arrival arrival) {
    const struct agent_settings *agent = settings_of(slot);

    if (!agent)
        return 0;
    __u64 table = POINTER(task_struct, task, files, fdt), count = FIELD(fdtable, table, max_fds);
    struct giving giving = {POINTER(fdtable, table, fd), agent->policy_tag,
                            arrival == BORN_INSIDE ? agent->policy_tag : FOR_GOOD, slot, MAX_GIVEN_DESCRIPTORS};

    /* A shell that enters by `echo $$ >cgroup.procs` has put its standard output aside for that moment. */
    if (FIELD(file, file_in_table(giving.files, 1), f_inode, i_sb, s_magic) == CGROUP2_SUPER_MAGIC)
        giving.for_good_from = FIRST_SHELL_DESCRIPTOR;
    /* Until its exec, the child of `run` may still have descriptors that are not to be passed on. */
    if (arrival == BY_LAUNCH)
        giving.for_good_from = 0;
    else if (awaits_launch(slot))
        count = STANDARD_STREAMS;
    bpf_loop(count < MAX_GIVEN_DESCRIPTORS ? count : MAX_GIVEN_DESCRIPTORS, give_descriptor, &giving, 0);
    return 0;
}

/* The program that `run`, a runtime or systemd starts. The descriptors that close at an exec are gone by now. */
LSM_PROGRAM(bprm_committing_creds, file_given_at_exec) {
    int slot = agent_of_task_cgroup();

    if (slot == BYSTANDER)
        return 0;
    __u64 task = bpf_get_current_task();
    const struct set_up *set_up = set_up_of(task);

    if (set_up ? !set_up->continues : awaits_launch(slot))
        give_files_of(slot, task, set_up ? FROM_OUTSIDE : BY_LAUNCH);
    return 0;
}

/* No agent can move a process. This runs under the lock of the cgroups, so the kernel never skips it. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(file_given_at_move, struct cgroup *cgroup, const char *path, struct task_struct *task) {
    int slot = cgroup->root->hierarchy_id == 0 ? agent_of_cgroup(as_number(cgroup)) : BYSTANDER;

    if (slot != BYSTANDER && !set_up_of(as_number(task)))
        give_files_of(slot, as_number(task), FROM_OUTSIDE);
    return 0;
}

/* The child of an outsider's clone3 starts in the cgroup whose descriptor the call names, and is never moved. */
SUBPROGRAM int give_files_to_clone(void) {
    __u64 fd = 0;

    bpf_probe_read_user(&fd, sizeof(fd), (const void *)(call_argument(0) + CLONE_ARGS_CGROUP));
    __u64 node = POINTER(file, open_file(fd), f_inode, i_private);
    int slot = agent_of_cgroup(POINTER(kernfs_node, node, priv));

    return slot == BYSTANDER ? 0 : give_files_of(slot, bpf_get_current_task(), FROM_OUTSIDE);
}

static __always_inline bool is_being_adopted(__u64 task) {
    return cgroup_ancestor_id(POINTER(task_struct, task, cgroups, dfl_cgrp), adoption.level) == adoption.cgroup_id;
}

SEC("iter/task")
int adopt_files(void **context) {
    __u64 task = as_number(context[1]); /* after the iterator's state */

    if (task && POINTER(task_struct, task, group_leader) == task && is_being_adopted(task))
        give_files_of((int)adoption.slot, task,
                      is_being_adopted(POINTER(task_struct, task, real_parent)) ? BORN_INSIDE : FROM_OUTSIDE);
    return 0;
}
