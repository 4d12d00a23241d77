#pragma once

/* Each agent has a slot in the kernel's maps, and the cgroups bound to that slot are the agent. */

#include <stdint.h>

#include "agentmon/agent.h"
#include "kernel/kernel.h"

/* Live: the hooks change it while it is read. */
const volatile struct standing *slot_standing(const struct kernel *kernel, unsigned slot);

/* The tier in force, as long as no timed promotion has run out. */
union tier_word slot_tier(const struct kernel *kernel, unsigned slot);

/* Gives the slot to a new agent, in practice. Serial 0 frees it. */
void slot_reset(struct kernel *kernel, unsigned slot, uint64_t serial);
void slot_configure(struct kernel *kernel, unsigned slot, const struct agent_settings *settings);
bool slot_has_policy(const struct kernel *kernel, unsigned slot, uint32_t policy_tag);
bool slot_awaits_root(const struct kernel *kernel, unsigned slot);
void slot_set_awaits_root(struct kernel *kernel, unsigned slot, bool awaits);

/* Its flags of AGENT_SHARES_ALL. */
uint32_t slot_shared_places(const struct kernel *kernel, unsigned slot);

void slot_mark_pod(struct kernel *kernel, unsigned slot);
void slot_restart_lifetime(struct kernel *kernel, unsigned slot);

/* `answer` is the gate_answer that says why, or 0 to open it. */
void slot_close_gate(struct kernel *kernel, unsigned slot, int answer);

/* `until` is a boot time, or 0 to end it. */
void slot_set_learning(struct kernel *kernel, unsigned slot, uint64_t until);
void slot_set_ceiling(struct kernel *kernel, unsigned slot, union tier_word ceiling);
void slot_set_fallback(struct kernel *kernel, unsigned slot, union tier_word fallback);
void slot_set_excused(struct kernel *kernel, unsigned slot, const uint32_t targets[static MAX_EXCUSED_TARGETS]);

/* The tier to which a labelled agent falls when its cgroup is made again; TIER_NONE for no hold. */
enum tier slot_hold(const struct kernel *kernel, unsigned slot);
void slot_set_hold(struct kernel *kernel, unsigned slot, enum tier tier);

/* Gives the agent back its share of the ring, up to an event's `ring_written`. Safe to repeat. */
void slot_credit(struct kernel *kernel, unsigned slot, uint64_t serial, uint64_t ring_written);

/* While it does, every agent is refused what would be allowed and recorded. Refusals still go into the ring. */
void slots_set_record_fails(struct kernel *kernel, bool fails);

/* While it is past its share of the record's reserve, an agent is treated as if it had used up its budget. */
void slot_set_past_share(struct kernel *kernel, unsigned slot, bool is_past);
bool slot_is_past_share(const struct kernel *kernel, unsigned slot);

/* The first `total` of the actions that went unrecorded have been told of. Safe to repeat. */
void slot_credit_losses(struct kernel *kernel, unsigned slot, uint64_t total);

/* A binding ends by itself when its cgroup is removed. `level` counts from the root, which is 0. */
int slot_bind(struct kernel *kernel, unsigned slot, uint64_t cgroup_id, unsigned level);
void slot_unbind(struct kernel *kernel, uint64_t cgroup_id);
bool slot_is_bound(const struct kernel *kernel, unsigned slot, uint64_t cgroup_id);

/* From now on the kernel binds the cgroup at `path` whenever it is made. */
int slot_label(struct kernel *kernel, unsigned slot, const char *path, unsigned level);
void slot_unlabel(struct kernel *kernel, const char *path);
void slots_sweep_labels(struct kernel *kernel, const bool labelled[static SLOT_COUNT]);
