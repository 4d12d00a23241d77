#pragma once

/*
 * The daemon's own code, store and record, on a kernel that is only shared memory. Each write to the kernel or the disk
 * is a step, and the daemon can be killed at any one.
 */

#include "bpf/core/signals.h"
#include "kernel/ring.h"
#include "node/node.h"

#define SEATS 8 /* an agent's seat is its slot, and its cgroup is /SEAT */
#define RECORD "record"

extern struct machine {
    struct {
        struct standing standings[SLOT_COUNT];
        struct agent_settings settings[HOST_SLOT + 1];
        struct history histories[SEATS];
        struct event ring[256];
        uint64_t head, tail;
        struct bookmark bookmark;
    } kernel;
    bool is_empty[SEATS], is_frozen[SEATS], is_bound[SEATS];
    bool record_fails, store_fails, rules_fail;
    unsigned steps_left; /* before the kill; 0 for none */
    bool is_spared;      /* steps do not count */
    unsigned torn_lines;
    size_t act; /* of the story; the next */
} * machine;

/* A suite's set-up and tear-down: each test has a directory to itself. */
void machine_enter(void);
void machine_leave(void);

/* Leaves an empty machine, with an empty state in the current directory. */
void machine_reset(void);

/* In a process of its own: starts a daemon, and calls `work`. Returns whether it was killed. */
bool machine_run_daemon(void (*work)(struct node *node));

/* Ends the daemon's process, as kill -9 does. */
_Noreturn void machine_kill(void);

/* A refused connect, as the hooks judge and report it. */
void machine_refuse(unsigned seat, uint8_t address, enum weight weight, bool has_room);

/* What the hooks would judge its next action by. */
enum tier machine_tier(unsigned seat);
