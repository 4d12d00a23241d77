#pragma once

/* Requests that wait for a person. None is stored: whatever ends the daemon or the gateway refuses them. */

#include "broker/request.h"

#define MAX_WAITING_REQUESTS 16 /* of one agent */

/* Takes back the alerts of those that an earlier daemon left waiting. */
void approvals_start(struct broker *broker);

void approval_begin(struct broker *broker, struct gateway_request *request);

/* Now that a person can see it, one is alerted. */
void approvals_on_held(struct broker *broker, json_object *message, int *fd);

/* Records the `event`, answers the agent and frees the request. `by` is NULL for the daemon. */
void approval_refuse(struct broker *broker, struct gateway_request *request, const char *event, const char *by,
                     const char *reason);

/* Records the person's word, and lets it through. Returns NULL, or why it was refused after all. */
const char *approval_grant(struct broker *broker, struct gateway_request *request, const char *by, const char *reason);

/* Whether it waits, and a person can see it. */
bool approval_is_shown(struct broker *broker, const struct gateway_request *request);

/* Returns a new item for a list, which is also an alert's. */
json_object *approval_item(struct broker *broker, const struct gateway_request *request);

/* All that a person is shown of one, but for its headers and body. */
json_object *approval_summary(struct broker *broker, const struct gateway_request *request);

/* NULL unless one waits under that id. */
struct gateway_request *approval_find(struct broker *broker, const char *id);

size_t approvals_count(struct broker *broker);
