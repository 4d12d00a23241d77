#pragma once

/* Shared by the files of this directory. */

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "agentmon/agent.h"
#include "agentmon/inheritance.h"
#include "hooks.skel.h"
#include "kernel/kernel.h"

#define BPF_FS "/sys/fs/bpf"
#define PIN_ROOT BPF_FS "/agentmon"

#define MAX_PINNED_MAPS 32

struct pinned_map {
    const char *name;
    struct bpf_map *map;
    struct carry *carry; /* until the commit, if its shape has changed */
};

struct kernel {
    enum kernel_use use;
    struct hooks *hooks;
    const char *cgroup_root;
    char build[17]; /* names this code together with the very maps that it was loaded against */
    struct pinned_map pinned[MAX_PINNED_MAPS];
    size_t pinned_count;
    struct succession *successions; /* see links.c */
    size_t succession_count;
    struct standing *standings;
    struct agent_settings *settings;
};

#define MAP_FD(kernel, name) bpf_map__fd((kernel)->hooks->maps.name)

/* Maps an array of the kernel's into this process. NULL on failure. */
void *map_into_memory(const struct bpf_map *map);
void map_out_of_memory(const struct bpf_map *map, void *memory);

/* layout.c */
int layout_adopt_maps(struct kernel *kernel);
int layout_pin(int fd, const char *directory, const char *name);
int layout_pin_maps(const struct kernel *kernel);
int layout_remove_earlier(const char *links);

/* Where the programs of one build are pinned. */
char *layout_links(const char *build);

/* links.c */
void links_skip_attached(const struct kernel *kernel);
int links_attach(struct kernel *kernel, const char *cgroup_root);
int links_pin(const struct kernel *kernel, const char *directory);
int links_succeed(const struct kernel *kernel, const char *directory);
void links_release(struct kernel *kernel);

/* proof.c */
int proof_check_host(void);
int proof_run(struct kernel *kernel, const char *cgroup_root);
