#include "alert/sink.h"

#include "base/memory.h"

struct sink *sinks_list(const struct alert_settings *settings, size_t *ret_count) {
    static const enum sink_kind kinds[] = {
        [WEBHOOK_JSON] = SINK_JSON,
        [WEBHOOK_SLACK] = SINK_SLACK,
        [WEBHOOK_ALERTMANAGER] = SINK_ALERTMANAGER,
    };
    struct sink *sinks = NULL;
    size_t count = 0;

    if (settings->journal)
        *array_append(sinks, count) = (struct sink){format("journal"), SINK_JOURNAL, settings, NULL};
    if (settings->email.server)
        *array_append(sinks, count) = (struct sink){format("email"), SINK_EMAIL, settings, NULL};
    for (size_t i = 0; i < settings->webhook_count; i++) {
        const struct webhook_settings *webhook = &settings->webhooks[i];

        *array_append(sinks, count) = (struct sink){webhook_name(webhook), kinds[webhook->format], settings, webhook};
    }
    *ret_count = count;
    return sinks;
}

const char *sink_kind_name(enum sink_kind kind) {
    static const char *const names[] = {
        [SINK_JOURNAL] = "journal",           [SINK_EMAIL] = "email", [SINK_JSON] = "json", [SINK_SLACK] = "slack",
        [SINK_ALERTMANAGER] = "alertmanager",
    };

    return names[kind];
}

struct transfer *sink_send(const struct sink *sink, const struct message *message) {
    struct transfer *transfer = sink->kind == SINK_JOURNAL ? journal_transfer(message)
                                : sink->kind == SINK_EMAIL ? mail_transfer(sink->settings, message)
                                                           : webhook_transfer(sink->webhook, message);

    transfer_start(transfer);
    return transfer;
}
