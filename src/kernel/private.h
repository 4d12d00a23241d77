#pragma once

/* Shared by the files of this directory. */

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "agentmon/agent.h"
#include "agentmon/given_file.h"
#include "agentmon/inheritance.h"
#include "agentmon/quick_writes.h"
#include "agentmon/survey.h"
#include "hooks.skel.h"
#include "kernel/mode.h"

#define PINNED_LINKS PIN_ROOT "/v*/links-*/*" /* of every release, as a pattern */

#define MAX_PINNED_MAPS 48

struct pinned_map {
    const char *name;
    struct bpf_map *map;
    struct map_migration *migration; /* until the commit, if its shape has changed */
};

struct kernel {
    enum kernel_use use;
    enum mode mode;
    struct hooks *hooks;
    const char *cgroup_root;
    char build[17]; /* names this code together with the very maps that it was loaded against */
    struct pinned_map pinned[MAX_PINNED_MAPS];
    size_t pinned_count;
    struct succession *successions; /* see links.c */
    size_t succession_count;
    struct held_pin *held; /* see pins.c */
    size_t held_count;
    int mended; /* what kernel_mend has found, and not yet returned */
    struct lack *lacks;
    size_t lack_count;
    struct preemption_survey preemption; /* this and the next three are mode.c's */
    struct watched_program *watched;
    size_t watched_count;
    uint64_t earlier_skips; /* of programs that this daemon has replaced */
    struct standing *standings;
    struct agent_settings *settings;
};

#define MAP_FD(kernel, name) bpf_map__fd((kernel)->hooks->maps.name)

/* Maps an array of the kernel's into this process. NULL on failure. */
void *map_into_memory(const struct bpf_map *map);
void map_out_of_memory(const struct bpf_map *map, void *memory);

/* layout.c */
int layout_mount(void);
int layout_adopt_maps(struct kernel *kernel);
int layout_pin(int fd, const char *directory, const char *name);
int layout_pin_maps(const struct kernel *kernel);
int layout_remove_earlier(const char *links);

/* Where the programs of one build are pinned. */
char *layout_links(const char *build);

/* All zero if there is no such link. */
struct bpf_link_info link_info(int fd);
struct bpf_link_info layout_link_info(const char *pin);

/* links.c */
void links_skip_attached(const struct kernel *kernel);
int links_attach(struct kernel *kernel, const char *cgroup_root);
int links_pin(const struct kernel *kernel, const char *directory);
int links_succeed(const struct kernel *kernel, const char *directory);
void links_release(struct kernel *kernel);

/* mode.c: MODE_LSM unless programs are pinned in the other. */
enum mode mode_of_pins(void);

/* Watches the programs that are pinned now, in place of those that it watched before. */
void mode_watch_pins(struct kernel *kernel);
void mode_unwatch(struct kernel *kernel);

/* pins.c */
int pins_hold(struct kernel *kernel);
void pins_release(struct kernel *kernel);

/* programs.c: the first comes before the load, the second after one that failed, the third after one that did not. */
int programs_choose(struct kernel *kernel);
int programs_check_hooks(const struct kernel *kernel);
int programs_survey(struct kernel *kernel);

/* Runs a program that is attached to nothing, and returns its result. It may change the context. */
int program_run(const struct bpf_program *program, void *context, size_t size);

/* Runs an iterator to its end. `options` may be NULL. */
int program_iterate(const struct bpf_program *program, const struct bpf_iter_attach_opts *options);

/* sweep.c */
enum slot_place {
    SLOT_IN_KEY,
    SLOT_IN_VALUE,
};

struct slot_set {
    bool has[SLOT_COUNT];
};

struct slot_set slots_other_than(unsigned slot);

/* Each entry names its slot in 32 bits, at `offset`. */
void map_sweep(const struct bpf_map *map, enum slot_place place, size_t offset, const bool kept[static SLOT_COUNT]);

/* slots.c and containers.c: each removes what it has of the slots that are not kept. */
void bindings_sweep(struct kernel *kernel, const bool kept[static SLOT_COUNT]);
void containers_sweep(struct kernel *kernel, const bool kept[static SLOT_COUNT]);

/* requirements.c */
int requirements_check(enum mode *ret_mode);
int requirements_check_mode(struct kernel *kernel);

/* Only to explain a failure, since an older kernel may have been given all that is needed. */
int requirements_check_version(void);

/* Logs how to turn the BPF LSM on. `obstacle` says why the host cannot do without. Returns -EOPNOTSUPP. */
int requirements_advise_lsm(const char *obstacle);

/* verifier.c */
void verifier_show_warnings(void);
int verifier_load(struct kernel *kernel, const char *log_file);

/* proof.c */
int proof_run(struct kernel *kernel, const char *cgroup_root);
