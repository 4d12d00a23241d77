#include "alert/wording.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/memory.h"

/* With these, a text stays below the 40,000 characters at which Slack cuts it. */
#define MAX_NAMED_AGENTS 200
#define MAX_DIGEST_LINES 50

static json_object *element(json_object *notification, const char *key, size_t index) {
    return json_object_array_get_idx(json_object_object_get(notification, key), index);
}

/* What happened, for an incident that has no agents and holds nothing. Otherwise NULL. */
static const char *fault_without_agents(json_object *notification) {
    if (field_is(notification, "trigger", "drill"))
        return "a drill failed";
    if (field_is(notification, "trigger", "record") || field_is(notification, "trigger", "unconfined") ||
        field_is(notification, "trigger", "state"))
        return json_text(notification, "pattern");
    return field_is(notification, "trigger", "enforcement") ? "every agent is frozen" : NULL;
}

static char *outcome(json_object *notification) {
    size_t moved = json_count(json_list(notification, "moves")),
           involved = json_count(json_list(notification, "agents"));

    if (notification_is_approval(notification))
        return format("%s waits for a person", json_object_get_string(element(notification, "agents", 0)));
    if (fault_without_agents(notification))
        return text_copy(fault_without_agents(notification));
    if (moved == 0 && involved == 1)
        return format("%s kept its tier", json_object_get_string(element(notification, "agents", 0)));
    if (moved == 0)
        return format("%zu agents kept their tiers", involved);
    json_object *first = element(notification, "moves", 0);
    if (moved == 1)
        return format("%s fell to %s", json_text(first, "agent"), json_text(first, "to"));
    for (size_t i = 1; i < moved; i++)
        if (!text_equal(json_text(element(notification, "moves", i), "to"), json_text(first, "to")))
            return format("%zu agents fell", moved);
    return format("%zu agents fell to %s", moved, json_text(first, "to"));
}

char *message_headline(const struct message *message) {
    if (message->count == 0)
        return format("Trial alert from %s", message->node);
    if (message->count > 1)
        return format("%zu alerts on %s", message->count, message->node);
    json_object *notification = message->items[0].notification;
    cleanup(freep) char *what = outcome(notification);
    return format("Alert %s in %s on %s: %s (%s)", json_text(notification, "id"), json_text(notification, "workspace"),
                  json_text(notification, "node"), what, json_text(notification, "trigger"));
}

static void write_agents(FILE *out, json_object *notification) {
    size_t count = json_count(json_list(notification, "agents")), next_move = 0;

    /* The moves are in the agents' order. */
    for (size_t i = 0; i < count && i < MAX_NAMED_AGENTS; i++) {
        const char *name = json_object_get_string(element(notification, "agents", i));
        json_object *move = element(notification, "moves", next_move);

        if (move && text_equal(json_text(move, "agent"), name)) {
            fprintf(out, "  %s: from %s to %s\n", name, json_text(move, "from"), json_text(move, "to"));
            next_move++;
        } else {
            fprintf(out, "  %s: kept its tier\n", name);
        }
    }
    if (count > MAX_NAMED_AGENTS)
        fprintf(out, "  and %zu more: see agentmon alerts\n", count - MAX_NAMED_AGENTS);
}

static void write_incident(FILE *out, json_object *notification) {
    json_object *commands = json_object_object_get(notification, "commands");

    fprintf(out, "Trigger:   %s: %s\n", json_text(notification, "trigger"), json_text(notification, "pattern"));
    if (json_text(notification, "reason"))
        fprintf(out, "Reason:    %s\n", json_text(notification, "reason"));
    fprintf(out, "Time:      %s\n", json_text(notification, "time"));
    fprintf(out, "Workspace: %s\n%s", json_text(notification, "workspace"),
            fault_without_agents(notification) ? "" : "Agents:\n");
    write_agents(out, notification);
    fprintf(out, "\nOn %s:\n", json_text(notification, "node"));
    fprintf(out, "  Inspect:     %s\n", json_text(commands, "inspect"));
    fprintf(out, "  Acknowledge: %s\n", json_text(commands, "acknowledge"));
    if (!fault_without_agents(notification))
        fprintf(out, "  Promote:     %s\n", json_text(commands, "promote"));
}

static void write_approval(FILE *out, json_object *notification) {
    json_object *commands = json_object_object_get(notification, "commands");

    fprintf(out, "Request:   %s\nTime:      %s\n", json_text(notification, "pattern"), json_text(notification, "time"));
    fprintf(out, "Workspace: %s\nAgent:     %s\n", json_text(notification, "workspace"),
            json_object_get_string(element(notification, "agents", 0)));
    fprintf(out, "\nOn %s:\n  Read it: %s\n  Approve: %s\n  Deny:    %s\n", json_text(notification, "node"),
            json_text(commands, "inspect"), json_text(commands, "approve"), json_text(commands, "deny"));
}

static void write_digest(FILE *out, const struct message *message) {
    for (size_t i = 0; i < message->count && i < MAX_DIGEST_LINES; i++) {
        json_object *notification = message->items[i].notification;
        struct message part = message_part(message, i);
        cleanup(freep) char *headline = message_headline(&part);
        cleanup(freep) char *head = format("%.120s", json_text(notification, "pattern"));
        cleanup(freep) char *pattern = text_printable(head); /* the cut may have split a character */

        fprintf(out, "%s\n  %s  %s\n", headline, json_text(notification, "time"), pattern);
    }
    if (message->count > MAX_DIGEST_LINES)
        fprintf(out, "and %zu more\n", message->count - MAX_DIGEST_LINES);
    fprintf(out,
            "\nOn %s:\n  Inspect:     agentmon alerts\n  Acknowledge: agentmon ack ID\n"
            "  Promote:     agentmon promote --incident ID --reason TEXT\n",
            message->node);
}

char *message_text(const struct message *message) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    if (message->count == 0)
        fprintf(out, "Someone ran agentmon alerts --test on %s. Nothing has happened.\n", message->node);
    else if (message->count == 1 && notification_is_approval(message->items[0].notification))
        write_approval(out, message->items[0].notification);
    else if (message->count == 1)
        write_incident(out, message->items[0].notification);
    else
        write_digest(out, message);
    fprintf(out, "\nCheckpoint: line %" PRIu64 " of the record has SHA-256\n  %s\n", message->checkpoint.seq,
            message->checkpoint.hash);
    fclose(out);
    return text;
}

char *notification_agents(json_object *notification) {
    struct buffer names = {0};

    for_each_element (json_list(notification, "agents"), name)
        buffer_printf(&names, "%s%s", names.bytes ? " " : "", json_object_get_string(name));
    return names.bytes ?: text_copy("");
}
