#include "outbox/notification.h"

#include "base/clock.h"
#include "base/memory.h"

/* An agent chooses its paths, and must not make a message too large for a sink to take. */
#define MAX_TEXT_BYTES 512

static void set_inert(json_object *object, const char *key, const char *value) {
    cleanup(freep) char *head = value ? must(strndup(value, MAX_TEXT_BYTES)) : NULL;
    cleanup(freep) char *inert = head ? text_printable(head) : NULL;
    cleanup(freep) char *shown = head ? format("%s%s", inert, value[strlen(head)] ? "..." : "") : NULL;

    json_set_text(object, key, shown);
}

static json_object *encode_commands(const char *id, uint64_t opened_at) {
    json_object *commands = must(json_object_new_object());
    char since[TIME_TEXT_SIZE];

    /* The refusals that add up to a swarm or a storm come before it. */
    time_format(opened_at > 10 * MINUTE ? opened_at - 10 * MINUTE : 0, since);
    cleanup(freep) char *inspect = format("agentmon log --denied --since %.19sZ", since);
    cleanup(freep) char *acknowledge = format("agentmon ack %s", id);
    cleanup(freep) char *promote = format("agentmon promote --incident %s --reason TEXT", id);
    json_set_text(commands, "inspect", inspect);
    json_set_text(commands, "acknowledge", acknowledge);
    json_set_text(commands, "promote", promote);
    return commands;
}

static json_object *encode_answers(const char *id) {
    json_object *commands = must(json_object_new_object());
    cleanup(freep) char *inspect = format("agentmon approvals %s", id), *approve = format("agentmon approve %s", id);
    cleanup(freep) char *deny = format("%s --deny", approve);

    json_set_text(commands, "inspect", inspect);
    json_set_text(commands, "approve", approve);
    json_set_text(commands, "deny", deny);
    return commands;
}

bool notification_is_approval(json_object *notification) {
    return field_is(notification, "trigger", APPROVAL_TRIGGER);
}

json_object *notification_encode(const struct notification *notification) {
    json_object *object = must(json_object_new_object());
    json_object *agents = must(json_object_new_array()), *moves = must(json_object_new_array());

    for (size_t i = 0; i < notification->agent_count; i++) {
        const struct notified_agent *agent = &notification->agents[i];
        scoped_json *move = must(json_object_new_object());

        set_inert(move, "agent", agent->name);
        set_inert(move, "from", agent->from);
        set_inert(move, "to", agent->to);
        json_object_array_add(agents, json_object_get(json_object_object_get(move, "agent")));
        if (agent->to)
            json_object_array_add(moves, take_ptr(move));
    }
    set_inert(object, "id", notification->id);
    set_inert(object, "node", notification->node);
    set_inert(object, "workspace", notification->workspace);
    set_inert(object, "trigger", notification->trigger);
    set_inert(object, "pattern", notification->pattern);
    set_inert(object, "reason", notification->reason);
    json_set_time(object, "time", notification->opened_at);
    json_object_object_add(object, "agents", agents);
    json_object_object_add(object, "moves", moves);
    json_object_object_add(object, "commands",
                           notification_is_approval(object)
                               ? encode_answers(json_text(object, "id"))
                               : encode_commands(json_text(object, "id"), notification->opened_at));
    return object;
}

const char *message_type(const struct message *message) {
    return message->count == 0 ? "trial" : message->count == 1 ? "incident" : "digest";
}

struct message message_part(const struct message *message, size_t index) {
    struct message part = *message;

    part.items += index;
    part.count = 1;
    return part;
}
