/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A container that is created anew has a new id, and its cgroup is named after that. No engine waits for the daemon to
 * ask, so the kernel learns for itself which id has a labelled name, from a step that the engine takes before the
 * cgroup exists. Podman passes both to conmon, and Docker writes the name into a directory that is named after the id.
 *
 * Nothing here refuses or delays. Only root is believed, outside every agent and in the daemon's PID namespace, so that
 * nobody can draw a container into an agent. If an engine changes its ways, the daemon finds the start that was missed.
 */

#include "containers.h"
#include "agentmon/agent.h"
#include "membership.h"
#include "scratch.h"
#include "task.h"

#define MAX_CONMON_ARGUMENTS 32 /* that are read; the id and the name are among the first */
#define MAX_DOCKER_SETTINGS_TAIL (1 << 20)

/* Eight bytes of a string literal, as one word. */
#define WORD(literal) (*(const __u64 *)(literal))

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_AGENTS);
    __type(key, struct container_name);
    __type(value, struct name_label);
} container_names SEC(".maps");

/* Only the newest of each name, so that this needs no more room than the names do. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 2 * MAX_AGENTS);
    __type(key, struct container_id);
    __type(value, struct id_label);
} container_ids SEC(".maps");

struct named_container {
    struct container_name name;
    struct container_id id;
};

static __always_inline bool is_root_outside(void) {
    return (__u32)bpf_get_current_uid_gid() == 0 && agent_of_task_cgroup() == BYSTANDER;
}

static __always_inline void follow_name(const struct named_container *container) {
    struct name_label *label = bpf_map_lookup_elem(&container_names, &container->name);
    const struct id_label *known = bpf_map_lookup_elem(&container_ids, &container->id);
    struct bpf_pidns_info pids;

    /* It may have been renamed. */
    if (!label || bpf_get_ns_current_pid_tgid(label->namespace_device, label->namespace_inode, &pids, sizeof(pids))) {
        bpf_map_delete_elem(&container_ids, &container->id);
        return;
    }
    struct id_label heir = {.slot = label->slot};
    if (known && known->slot == heir.slot)
        return;
    /* The earlier one may have taken another labelled name since. */
    const struct id_label *earlier = bpf_map_lookup_elem(&container_ids, &label->newest);
    if (earlier && earlier->slot == heir.slot)
        bpf_map_delete_elem(&container_ids, &label->newest);
    bpf_map_update_elem(&container_ids, &container->id, &heir, BPF_ANY);
    label->newest = container->id;
}

/* `name` is a user address. So is `id` for Podman, and for Docker it is the kernel's. */
SUBPROGRAM int container_named(enum container_kind kind, __u64 id, __u64 name, __u64 length) {
    __u32 buffer = scratch_claim(HOST_SLOT);
    struct named_container *container = scratch_as(struct named_container, buffer);

    keep_bounds(length);
    if (container && length <= MAX_CONTAINER_NAME) {
        container->name = (struct container_name){.kind = kind};
        if (kind == CONTAINER_OF_PODMAN) {
            bpf_probe_read_user(&container->id, sizeof(container->id), (const void *)id);
            bpf_probe_read_user_str(container->name.text, MAX_CONTAINER_NAME + 2, (const void *)name);
        } else {
            read_kernel(&container->id, sizeof(container->id), id);
            bpf_probe_read_user(container->name.text, length, (const void *)name);
        }
        follow_name(container);
    }
    scratch_release(buffer);
    return 0;
}

struct option_search {
    __u64 vector, value;
    char letter;
};

static long find_option(__u32 index, struct option_search *search) {
    __u64 words[2] = {0};
    char option[4] = {0};

    bpf_probe_read_user(words, sizeof(words), (const void *)(search->vector + index * sizeof(words[0])));
    bpf_probe_read_user_str(option, sizeof(option), (const void *)words[0]);
    if (option[0] == '-' && option[1] == search->letter && !option[2])
        search->value = words[1];
    return one_if(!words[1] || search->value);
}

/*
 * The user address of an option's value in the exec that is under way, or 0. Each option needs a loop of its own: the
 * verifier of 6.1 follows one turn, and removes the code that only the results of two turns together would reach.
 */
SUBPROGRAM __u64 exec_option(char letter) {
    struct option_search search = {.vector = exec_arguments(), .letter = letter};

    bpf_loop(MAX_CONMON_ARGUMENTS, find_option, &search, 0);
    return search.value;
}

/* At each start Podman runs `conmon ... -c ID ... -n NAME`, which then runs the runtime. */
LSM_PROGRAM(bprm_check_security, container_starts, struct linux_binprm *program) {
    if (!is_root_outside() || !name_is(as_number(program->file->f_path.dentry), "conmon"))
        return 0;
    __u64 id = exec_option('c'), name = exec_option('n');

    if (id && name)
        container_named(CONTAINER_OF_PODMAN, id, name, 0);
    return 0;
}

struct text_search {
    __u64 at, end;
    __u64 found;
};

static __always_inline __u64 user_word(__u64 address) {
    __u64 word = 0;

    bpf_probe_read_user(&word, sizeof(word), (const void *)address);
    return word;
}

/* No JSON string can hold these bytes, since its quotes are escaped. Only a container's name begins with a slash. */
static long find_name_key(__u32 turn, struct text_search *search) {
    __u64 at = search->end - turn;

    if (user_word(at) == WORD(",\"Name\":") && (__u16)user_word(at + 8) == ('"' | '/' << 8))
        search->found = at + 10;
    return one_if(search->found || at == search->at);
}

static long find_name_end(__u32 turn, struct text_search *search) {
    __u64 word = user_word(search->at + turn);

    if (word == WORD("\",\"Drive"))
        search->found = turn;
    return one_if((char)word == '"');
}

/*
 * Docker stores a container in ID/config.v2.json when it is created or renamed, by one write to a draft of that file.
 * The search for `,"Name":"/NAME","Driver"` goes backwards, since the environment and the labels come before it.
 */
SUBPROGRAM int container_watch_docker(__u64 dentry) {
    if (!name_begins(dentry, ".tmp-config.v2.json") || !is_root_outside() || !is_plain_write())
        return 0;
    __u64 text = call_argument(1);
    struct text_search key = {.at = text, .end = text + call_argument(2)};

    bpf_loop(MAX_DOCKER_SETTINGS_TAIL, find_name_key, &key, 0);
    struct text_search name = {.at = key.found};
    if (name.at)
        bpf_loop(MAX_CONTAINER_NAME + 1, find_name_end, &name, 0);
    if (name.found)
        container_named(CONTAINER_OF_DOCKER, POINTER(dentry, dentry, d_parent, d_name.name), name.at, name.found);
    return 0;
}

static __always_inline bool text_ends(__u64 end, const char *suffix, __u32 size) {
    __u64 word = 0, wanted = 0;

    read_kernel(&word, size, end - size);
    __builtin_memcpy(&wanted, suffix, size);
    return word == wanted;
}

/* The path ends in the id, with `.scope` after it where systemd makes the cgroup. conmon's own is named alike. */
SUBPROGRAM int container_claim_cgroup(__u64 path, __u64 length) {
    __u64 end = path + length;
    struct container_id id = {0};

    if (length <= CONTAINER_ID_BYTES)
        return BYSTANDER;
    if (text_ends(end, ".scope", 6))
        end -= 6;
    read_kernel(&id, sizeof(id), end - sizeof(id));
    struct id_label *label = bpf_map_lookup_elem(&container_ids, &id);
    if (!label || text_ends(end - sizeof(id), "conmon-", 7))
        return BYSTANDER;
    label->was_bound = 1;
    return (int)label->slot;
}
