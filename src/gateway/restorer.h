#pragma once

/*
 * Puts an agent's secrets back into a model's reply: one JSON value, a stream of server-sent events, or an array whose
 * elements arrive one by one. Each value waits until it is whole. Nothing but placeholders is changed.
 */

#include "gateway/vault.h"

/* `held_bytes` is the agent's count, which the restorer keeps up. */
struct restorer *restorer_new(const struct vault *vault, size_t *held_bytes);

/* Takes NULL too. */
void restorer_free(struct restorer *restorer);

/* Returns NULL, or why the reply cannot be passed on. After that, nothing more comes out. */
const char *restorer_add(struct restorer *restorer, const char *bytes, size_t size);

/* Nothing more will be added. Returns the same. */
const char *restorer_end(struct restorer *restorer);

/* Returns how many bytes it has put in `out`. */
size_t restorer_read(struct restorer *restorer, char *out, size_t room);
