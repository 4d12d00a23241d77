#pragma once

/*
 * Reads the ring in place. libbpf's reader frees each event as it hands it over, so a kill before the write would lose
 * it; here events stay in the ring until ring_release. Positions count bytes, and only grow.
 */

#include <stdint.h>

#include "agentmon/event.h"
#include "kernel/kernel.h"

struct ring;

/* Set before a batch is written, so that a daemon that was killed meanwhile can tell how far it got. */
struct bookmark {
    uint64_t batch_start, batch_end;
    uint64_t first_seq;
    uint64_t alive_at; /* the boot time of a daemon's latest sign of life, or 0 */
    uint64_t ring_id;  /* random; 0 until a daemon has drawn it */
};

int ring_open(struct kernel *kernel, struct ring **ret);
void ring_close(struct ring *ring);

/* Signals each wake-up by a hook. Poll it edge-triggered: it stays readable until everything is released. */
int ring_fd(const struct ring *ring);

uint64_t ring_size(const struct ring *ring);
uint64_t ring_head(const struct ring *ring);
uint64_t ring_tail(const struct ring *ring);

/* The event at `*position`, which moves past it. NULL at `end`, or at an event that a hook is still writing. */
const struct event *ring_next(const struct ring *ring, uint64_t *position, uint64_t end, size_t *ret_size);
void ring_release(struct ring *ring, uint64_t position);

volatile struct bookmark *ring_bookmark(struct ring *ring);
