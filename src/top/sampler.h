#pragma once

/* Keeps the model current, through restarts of the daemon, without ever waiting for it. */

#include <poll.h>

#include "top/exchange.h"
#include "top/model.h"

enum channel {
    CHANNEL_STATUS,
    CHANNEL_ALERTS,
    CHANNEL_EVENTS,
    CHANNEL_ALLOWED, /* apart, so that showing them neither interrupts the refusals nor crowds them out */
    CHANNEL_ACTION,
    CHANNEL_COUNT,
};

struct sampler {
    struct source source;
    struct model *model;
    struct exchange exchanges[CHANNEL_COUNT];
    uint64_t due;     /* of the next round of questions */
    bool has_watched; /* so a feed that starts now has a gap before it */
};

/* Takes in what has come, and asks again when it is time. */
void sampler_step(struct sampler *sampler, bool wants_allowed, uint64_t now);

/* Sends a person's request. The model gets the answer. */
void sampler_send(struct sampler *sampler, json_object *request, uint64_t now);

/* Fills in what to wait on. True if there is work already, so that the caller must not wait. */
bool sampler_prepare_poll(const struct sampler *sampler, struct pollfd fds[static CHANNEL_COUNT]);

void sampler_release(struct sampler *sampler);
