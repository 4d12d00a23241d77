#pragma once

/*
 * A drop waits in the kernel for the next daemon, and a reboot would lose it. So `run`, which outlives the daemon,
 * leaves its agent's tier in a file meanwhile.
 */

#include <stdbool.h>
#include <stdint.h>

#include "agentmon/agent.h"
#include "control/protocol.h"

#define DROP_NOTES STATE_DIRECTORY "/drops"
/* In place of a serial: the daemon was stopped because the machine was shutting down. */
#define SHUTDOWN_NOTE 0

int drop_note_save(uint64_t serial, union tier_word tier);

/* Returns false if there is none. */
bool drop_note_load(uint64_t serial, union tier_word *ret);
