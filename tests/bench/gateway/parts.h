#pragma once

/* The servers that the gateway's benchmark starts. Each is a child that ends with it. */

#include <stdint.h>
#include <sys/types.h>

#define AGENTS 5
#define EVENT_INTERVAL_MS 200

int listen_on_loopback(uint16_t *ret_port);

/* As fork, but the child ends with its parent. */
pid_t start_child(void);
pid_t first_child(pid_t parent);

/* Answers /stream with events for ever, and anything else with a small JSON body. */
uint16_t start_upstream(void);

/*
 * In the current directory: the daemon with AGENTS agents, and the gateway that it starts. Each agent has the routes
 * `plain` and `tls`, with a credential and the tools `tool_*`. Returns the gateway's pid.
 */
pid_t start_daemon(uint16_t plain_port, uint16_t tls_port, uint16_t ret_ports[static AGENTS]);
