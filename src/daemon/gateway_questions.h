#pragma once

/* Answers the gateway's questions about requests, and ends those that have lost what allowed them. */

#include "daemon/transit.h"

void transits_on_request(struct daemon *daemon, json_object *message);
void transits_on_answer(struct daemon *daemon, json_object *message);
void transits_on_result(struct daemon *daemon, json_object *message);

/* Lets through one that a person has approved, if all else still allows it. Gives NULL, or why it was refused. */
const char *transit_release(struct daemon *daemon, struct transit *transit);

/* Refuses one that has waited, without blame, and frees it. */
void transit_refuse(struct daemon *daemon, struct transit *transit, const char *reason, const char *message);

/* Part of every daemon_sync. */
void transits_review(struct daemon *daemon);

/* The gateway has gone. */
void transits_end_all(struct daemon *daemon);
