#include "daemon/lines.h"

#include "daemon/reserve.h"

void line_add(struct daemon *daemon, struct record *record, uint64_t time, const char *type, const struct fields *line,
              struct topic topic) {
    record_add(record, time, type, line);
    reserve_charge(daemon, record, topic.serial, line->size);
    if (!daemon->server || !server_wants(daemon->server, topic))
        return;
    cleanup(fields_release) struct fields item = {0};
    char time_text[TIME_TEXT_SIZE];

    time_format(time, time_text);
    fields_text(&item, "time", time_text);
    fields_text(&item, "type", type);
    fields_append(&item, line->text, line->size);
    fields_enclose(&item);
    server_publish(daemon->server, topic, item.text, item.size);
}
