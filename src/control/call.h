#pragma once

/* The answer to one request, as a daemon or a cluster writes it and as a client receives it. */

#include "base/buffer.h"
#include "base/json.h"
#include "control/protocol.h"

struct call {
    json_object *items;   /* an array, unless there are `lines` */
    struct buffer *lines; /* where a daemon writes each item at once, so that a long list takes little memory */
    json_object *done;
    char *error; /* set unless the call succeeded */
    enum exit_code code;
};

void call_release(struct call *call);

/* Both take over the object. `summary` may be NULL. */
void call_item(struct call *call, json_object *item);
void call_done(struct call *call, json_object *summary);

/* Adds an item that is one line for a person. */
void call_say(struct call *call, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Overrides a summary and an earlier failure. Returns false, so that a check can fail in its return statement. */
bool call_fail(struct call *call, enum exit_code code, const char *pattern, ...) __attribute__((format(printf, 3, 4)));

/* Adds the protocol's line {"KEY":JSON}. */
void protocol_add_line(struct buffer *lines, const char *key, const char *json, size_t size);
