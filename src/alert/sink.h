#pragma once

/* The places that the settings name, and how a message goes to each. */

#include "alert/transfer.h"
#include "outbox/notification.h"
#include "outbox/settings.h"

enum sink_kind {
    SINK_JOURNAL,
    SINK_EMAIL,
    SINK_JSON,
    SINK_SLACK,
    SINK_ALERTMANAGER
};

struct sink {
    char *name; /* the holder's to free */
    enum sink_kind kind;
    const struct alert_settings *settings;
    const struct webhook_settings *webhook;
};

/* Returns an array for the caller to free. */
struct sink *sinks_list(const struct alert_settings *settings, size_t *ret_count);
const char *sink_kind_name(enum sink_kind kind);

/* Starts a transfer, which depends on neither argument afterwards. A mail's items must share their workspace. */
struct transfer *sink_send(const struct sink *sink, const struct message *message);

/* journal.c, mail.c and webhook.c: each returns a transfer that has yet to start. */
bool journal_is_there(void);
struct transfer *journal_transfer(const struct message *message);
struct transfer *mail_transfer(const struct alert_settings *settings, const struct message *message);
struct transfer *webhook_transfer(const struct webhook_settings *webhook, const struct message *message);

/* The workspace's owners, else `to`. There may be none. */
const struct addresses *mail_recipients(const struct alert_settings *settings, const char *workspace);
