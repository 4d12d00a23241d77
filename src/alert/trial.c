#include "alert/trial.h"

#include "base/memory.h"

void trial_start(struct trial *trial, const struct alert_settings *settings, const struct origin *origin) {
    struct message message = {
        .node = origin->node, .checkpoint = origin->checkpoint(origin->context), .time = clock_wall()};
    size_t count;
    cleanup(freep) struct sink *sinks = sinks_list(settings, &count);

    trial_release(trial);
    for (size_t i = 0; i < count; i++) {
        /* The journal is on by default, so its absence is a fault only where alerts have no other way. */
        if (sinks[i].kind == SINK_JOURNAL && count > 1 && !journal_is_there())
            free(sinks[i].name);
        else
            *array_append(trial->attempts, trial->count) =
                (struct trial_attempt){sinks[i].name, sinks[i].kind, sink_send(&sinks[i], &message)};
    }
}

bool trial_has_ended(const struct trial *trial) {
    for (size_t i = 0; i < trial->count; i++)
        if (!trial->attempts[i].transfer->ended)
            return false;
    return true;
}

void trial_release(struct trial *trial) {
    for (size_t i = 0; i < trial->count; i++) {
        free(trial->attempts[i].name);
        transfer_free(trial->attempts[i].transfer);
    }
    free(trial->attempts);
    *trial = (struct trial){0};
}
