#pragma once

/* Requests that wait for a person. None is stored: whatever ends the daemon or the gateway refuses them. */

#include "daemon/requests.h"
#include "daemon/transit.h"

#define MAX_WAITING_REQUESTS 16 /* of one agent */

/* Takes back the alerts of those that an earlier daemon left waiting. */
void approvals_start(struct daemon *daemon);

void approval_begin(struct daemon *daemon, struct transit *transit);

/* Now that a person can see it, one is alerted. */
void approvals_on_held(struct daemon *daemon, json_object *message, int *fd);

/* Records the `event`, answers the agent and frees the transit. `by` is NULL for the daemon. */
void approval_refuse(struct daemon *daemon, struct transit *transit, const char *event, const char *by,
                     const char *reason);

/* Records the person's word, and lets it through. Gives NULL, or why it was refused after all. */
const char *approval_grant(struct daemon *daemon, struct transit *transit, const char *by, const char *reason);

/* Whether it waits, and a person can see it. */
bool approval_is_shown(const struct daemon *daemon, const struct transit *transit);

/* All that a person is shown of one, but for its headers and body. */
json_object *approval_summary(const struct daemon *daemon, const struct transit *transit);

/* NULL unless one waits under that id. */
struct transit *approval_find(const struct daemon *daemon, const char *id);

size_t approvals_count(const struct daemon *daemon);

/* Adds an item for each, which is also an alert's. */
void approvals_list(const struct request *request);

void handle_approvals(const struct request *request);
void handle_approve(const struct request *request);
void handle_deny(const struct request *request);
