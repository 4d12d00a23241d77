/* An entry for each incident. The body holds their fields, each ended by a NUL; an empty one ends an entry. */

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <inttypes.h>
#include <systemd/sd-journal.h>

#include "alert/sink.h"
#include "alert/wording.h"
#include "base/memory.h"

#define JOURNAL_SOCKET "/run/systemd/journal/socket"

/* Published, for people to select by. */
#define ALERT_MESSAGE_ID "6c1f0b7e52a94d0c9b3e8a41d7f2c596"

static void add_field(FILE *out, const char *name, const char *value) {
    fprintf(out, "%s=%s%c", name, value, '\0');
}

static void add_entry(FILE *out, const struct message *message) {
    cleanup(freep) char *headline = message_headline(message), *text = message_text(message);

    fprintf(out, "MESSAGE=%s\n%.*s%c", headline, (int)strlen(text) - 1, text, '\0');
    add_field(out, "MESSAGE_ID", ALERT_MESSAGE_ID);
    fprintf(out, "PRIORITY=%d%c", message->count ? LOG_WARNING : LOG_NOTICE, '\0');
    add_field(out, "SYSLOG_IDENTIFIER", "agentmon");
    add_field(out, "AGENTMON_TYPE", message_type(message));
    fprintf(out, "AGENTMON_CHECKPOINT_SEQ=%" PRIu64 "%c", message->checkpoint.seq, '\0');
    add_field(out, "AGENTMON_CHECKPOINT_HASH", message->checkpoint.hash);
    if (message->count) {
        json_object *notification = message->items[0].notification;
        cleanup(freep) char *agents = notification_agents(notification);

        add_field(out, "AGENTMON_INCIDENT", json_text(notification, "id"));
        add_field(out, "AGENTMON_WORKSPACE", json_text(notification, "workspace"));
        add_field(out, "AGENTMON_TRIGGER", json_text(notification, "trigger"));
        add_field(out, "AGENTMON_PATTERN", json_text(notification, "pattern"));
        add_field(out, "AGENTMON_AGENTS", agents);
        add_field(out, "AGENTMON_MOVES", json_line(json_object_object_get(notification, "moves")));
    }
    fputc('\0', out);
}

static void send_entries(struct transfer *transfer) {
    for (char *field = transfer->body; field < transfer->body + transfer->size && !transfer->error; field++) {
        cleanup(freep) struct iovec *fields = NULL;
        size_t count = 0;

        for (; *field; field += strlen(field) + 1)
            *array_append(fields, count) = (struct iovec){field, strlen(field)};
        int r = sd_journal_sendv(fields, count);
        if (r < 0)
            transfer->error = format("%s", strerrordesc_np(-r));
    }
}

bool journal_is_there(void) {
    return access(JOURNAL_SOCKET, F_OK) == 0;
}

static void fail_for_want_of_journald(struct transfer *transfer) {
    transfer->error = text_copy("journald is not running, so alerts reach nobody; add a webhook or mail to the config");
}

struct transfer *journal_transfer(const struct message *message) {
    struct transfer *transfer = allocate(struct transfer);
    FILE *out = must(open_memstream(&transfer->body, &transfer->size));

    if (message->count == 0)
        add_entry(out, message);
    for (size_t i = 0; i < message->count; i++) {
        struct message part = message_part(message, i);

        add_entry(out, &part);
    }
    fclose(out);
    /* libsystemd reports success where there is no journal. */
    transfer->perform = message->count || journal_is_there() ? send_entries : fail_for_want_of_journald;
    return transfer;
}
