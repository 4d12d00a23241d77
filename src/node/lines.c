#include "node/lines.h"

#include <errno.h>
#include <sys/param.h>

#include "base/log.h"
#include "kernel/slots.h"
#include "node/agents.h"
#include "node/private.h"

#define CERTAIN_SHARE (MAX_RESERVE_BYTES / MAX_AGENTS)
#define LINE_START_BYTES 160 /* what the writer puts before a line's fields */

/* The first agent gets a third of the reserve, the next a third of the rest, and so on. */
void reserve_charge(struct node *node, const struct record *record, uint64_t serial, size_t field_bytes) {
    struct record_room room = record_room(record);
    struct managed_agent *managed = room.is_on_reserve ? managed_of_serial(node, serial) : NULL;

    if (!managed || !managed->agent || slot_is_past_share(node->kernel, managed->spec.slot))
        return;
    managed->reserve_used += LINE_START_BYTES + field_bytes;
    if (managed->reserve_used <= MAX(room.left / 2, CERTAIN_SHARE))
        return;
    slot_set_past_share(node->kernel, managed->spec.slot, true);
    log_line("%s/%s has used its share of the record's reserve; its connections and programs are refused until the "
             "disk has room",
             managed->agent->workspace, managed->agent->name);
}

void line_add(struct node *node, struct record *record, uint64_t time, const char *type, const struct fields *line,
              struct topic topic) {
    record_add(record, time, type, line);
    reserve_charge(node, record, topic.serial, line->size);
    if (!node->server || !server_wants(node->server, topic))
        return;
    cleanup(fields_release) struct fields item = {0};
    char time_text[TIME_TEXT_SIZE];

    time_format(time, time_text);
    fields_text(&item, "time", time_text);
    fields_text(&item, "type", type);
    fields_append(&item, line->text, line->size);
    fields_enclose(&item);
    server_publish(node->server, topic, item.text, item.size);
}
