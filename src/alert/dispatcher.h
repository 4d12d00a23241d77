#pragma once

/* Delivers an outbox to every sink. Only dispatcher_finish and dispatcher_release ever wait. */

#include "alert/sender.h"
#include "alert/sink_state.h"

/* Starts zeroed, but for `origin`. */
struct dispatcher {
    struct origin origin;
    struct outbox outbox;
    struct sender *senders;
    size_t sender_count;
    struct transfer **abandoned; /* to sinks that are gone */
    size_t abandoned_count;
};

/*
 * A sink is known by its name. What some sink has yet to take goes to the new ones too, so that correcting a URL loses
 * nothing. `settings` must last until the next call.
 */
void dispatcher_configure(struct dispatcher *dispatcher, const struct alert_settings *settings);

/* Takes in the transfers that have ended, and starts those that are due. Returns whether any is under way. */
bool dispatcher_run(struct dispatcher *dispatcher, uint64_t now);

/* Stops the transfers, and takes in those that succeeded. */
void dispatcher_finish(struct dispatcher *dispatcher, uint64_t now);
void dispatcher_release(struct dispatcher *dispatcher);

/* An array of `sender_count`, for the caller to free. */
struct sink_state *dispatcher_states(const struct dispatcher *dispatcher, uint64_t now);
