#include "control/call.h"

#include "base/memory.h"

void call_release(struct call *call) {
    json_object_put(call->items);
    json_object_put(call->done);
    free(call->error);
    *call = (struct call){0};
}

void protocol_add_line(struct buffer *lines, const char *key, const char *json, size_t size) {
    buffer_add_text(lines, "{\"");
    buffer_add_text(lines, key);
    buffer_add_text(lines, "\":");
    buffer_add(lines, json, size);
    buffer_add_text(lines, "}\n");
}

void call_item(struct call *call, json_object *item) {
    if (!call->lines) {
        json_object_array_add(call->items, item);
        return;
    }
    const char *json = json_line(item);
    protocol_add_line(call->lines, "item", json, strlen(json));
    json_object_put(item);
}

void call_done(struct call *call, json_object *summary) {
    json_object_put(take_value(call->done, summary ?: must(json_object_new_object())));
}

void call_say(struct call *call, const char *pattern, ...) {
    json_object *item = must(json_object_new_object());
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *message = vformat(pattern, arguments);
    va_end(arguments);
    json_set_text(item, "message", message);
    call_item(call, item);
}

bool call_fail(struct call *call, enum exit_code code, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    free(take_value(call->error, vformat(pattern, arguments)));
    va_end(arguments);
    call->code = code;
    return false;
}
