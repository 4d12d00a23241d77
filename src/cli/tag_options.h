#pragma once

#include "base/json.h"
#include "cli/command.h"

#define TAG_OPTION                                                                                                     \
    { .name = "tag", .value = "KEY=VALUE", .help = "For the record: the model, task or framing", .repeats = true }
#define TAG_FILTER_OPTION                                                                                              \
    { .name = "tag", .value = "KEY[=VALUE]", .help = "Only agents with this tag", .repeats = true }

/* Puts the tags of a new agent into the request. `traceparent` may be NULL. Logs what is wrong. */
int request_set_tags(json_object *request, const struct invocation *invocation, const char *traceparent);

/* The tags to search for; `*ret` is NULL if none was given. Logs what is wrong. */
int tags_wanted(const struct invocation *invocation, json_object **ret);
