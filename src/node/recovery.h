#pragma once

/* Makes up for a store that is older than the kernel's state or the record, or new. Nothing here loosens. */

#include "agentmon/identity.h"
#include "store/replay.h"
#include "store/store.h"

struct node;

/* What the store lacked. */
struct recovery {
    unsigned agents, holds, lockdowns, credentials, policies;
    bool was_missing; /* though the record tells of agents */
    /* These wait for a commit that succeeds. */
    json_object *applied; /* a policy's name, to its hash */
    uint64_t *given_up;   /* the serials of stored agents that are no more */
    size_t given_up_count;
    bool is_stored;
};

/* Takes in the holds, lockdowns, revocations and applied policies that only the record has. */
void recovery_take_record(struct node *node, const struct replay *replay);

/* Puts the agent under the lockdown that covers it, if it is not. */
void recovery_lock(const struct node *node, struct agent *agent);

/* For an agent that both know: takes the kernel's word for its cgroup, and for a policy that is newer. */
void recovery_take_identity(struct node *node, struct agent_spec *spec);

/* For an agent that the kernel has forgotten: takes the policy that was applied to it after the store's time. */
void recovery_take_applied(struct node *node, const struct agent *agent, struct agent_spec *spec);

/* Describes the agent that only the kernel knows at this slot. NULL if its cgroup cannot be found. */
struct agent *recovery_adopt(struct node *node, unsigned slot, struct agent_spec *ret);

/* Raises the alert, if anything was lacking. */
void recovery_tell(struct node *node);

/* Call it after the agents have been put, since removing one forgets every policy that no stored agent has. */
void recovery_put_changes(struct node *node);
void recovery_release(struct recovery *recovery);
