#pragma once

/*
 * The daemon's own loop, ring reader, tiers, store and record, on a kernel that is only memory. The caller plays the
 * hooks. The state lies under $TMPDIR, and is removed at exit.
 */

#include "agentmon/event.h"
#include "node/node.h"

#define NODE_RECORD "record"

/* Once in a process. The agents are live, each of its own workload, in slots 0 and up. */
struct node *node_start(unsigned agents);

/* As the systemd unit does, with MemoryDenyWriteExecute. Call it before the start. */
void node_deny_jit(void);

/* A TCP connect to port 443 of an address that is given by a number. */
struct event node_connect(uint32_t address, enum reason reason);

/* Puts an event of the slot's agent in the ring, and the text that follows it. From one thread only. */
void node_report(unsigned slot, struct event event, const char *text, size_t size);

/* Bytes of the ring that the daemon has not released. */
uint64_t node_backlog(void);

void node_wake(void);

/* What the hooks would judge its next action by, and the boot time at which the daemon last changed that. */
enum tier node_tier(unsigned slot);
uint64_t node_tier_set_at(unsigned slot);
