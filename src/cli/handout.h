#pragma once

/*
 * The two files that `run` gives an agent: its instructions, and a pipe for its notes. Neither has a name in any
 * directory, so no rule is needed to open them and none can expose them. The agent's first process holds them, and
 * its other processes find them under /proc, even if they were started with their descriptors closed.
 */

#include <sys/types.h>

#include "base/json.h"
#include "record/claim.h"

#define PROMPT_VARIABLE "AGENTMON_PROMPT"
#define NOTES_VARIABLE "AGENTMON_NOTES"

struct handout {
    int prompt, notes, notes_entrance;
    json_object *subject; /* the agent, as a `note` request names it */
    char line[MAX_CLAIM_BYTES + sizeof("unreal: ")];
    size_t line_size;
    char **waiting;
    size_t waiting_count, taken, dropped;
    uint64_t rests_until;
};

#define HANDOUT_EMPTY ((struct handout){.prompt = -1, .notes = -1, .notes_entrance = -1})

/* In this order. Each logs why it failed. Only the second is for the child. */
int handout_open(struct handout *handout, uid_t user);
int handout_receive(const struct handout *handout);
int handout_seal(struct handout *handout, json_object *started);

/* Passes notes on to the daemon. Returns the milliseconds until the next call, or 0 to wait for `notes`. */
int handout_tend(struct handout *handout);

/* Passes on all that are left, and tells of any that are lost. */
void handout_finish(struct handout *handout);

void handout_release(struct handout *handout);
