#pragma once

/* One attempt at every sink, apart from the outbox: it is neither stored nor tried again. */

#include "alert/sender.h"

/* Starts zeroed. */
struct trial {
    struct trial_attempt {
        char *name;
        enum sink_kind kind;
        struct transfer *transfer;
    } * attempts;
    size_t count;
};

/* Replaces an earlier trial, which must have ended. */
void trial_start(struct trial *trial, const struct alert_settings *settings, const struct origin *origin);
bool trial_has_ended(const struct trial *trial);
void trial_release(struct trial *trial);
