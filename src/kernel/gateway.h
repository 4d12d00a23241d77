#pragma once

/* The kernel's part in the gateway. */

#include <stdint.h>

#include "agentmon/gateway.h"
#include "kernel/kernel.h"

/* From now on the agent's connections to `named_port` lead to this listener, which no other agent can reach. */
int slot_open_gateway(struct kernel *kernel, unsigned slot, uint16_t named_port, int listener, uint16_t real_port);

/* From now on they are refused, as by a port on which nothing listens. */
void slot_close_gateway(struct kernel *kernel, unsigned slot, uint16_t named_port);

/* Counts the request, takes it from the caps, and takes a tier if its refusal is a signal. */
int kernel_weigh_request(struct kernel *kernel, struct request_weighing *request);

/*
 * Until a sweep for another stamp, no agent can touch this file, nor one that takes its name, nor move a directory or a
 * link that lies on `path` or above the file.
 */
int kernel_guard_credential(struct kernel *kernel, int fd, const char *path, uint32_t stamp);
void kernel_sweep_credentials(struct kernel *kernel, uint32_t stamp);
