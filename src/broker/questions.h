#pragma once

/* Answers the gateway's questions about requests, and ends those that have lost what allowed them. */

#include "base/json.h"
#include "broker/broker.h"
#include "broker/request.h"

void gateway_requests_on_request(struct broker *broker, json_object *message);
void gateway_requests_on_answer(struct broker *broker, json_object *message);
void gateway_requests_on_result(struct broker *broker, json_object *message);

/* Lets through one that a person has approved, if all else still allows it. Returns NULL, or why it was refused. */
const char *gateway_request_release(struct broker *broker, struct gateway_request *request);

/* Refuses one that has waited, without blame, and frees it. */
void gateway_request_refuse(struct broker *broker, struct gateway_request *request, const char *reason,
                            const char *message);

/* Part of every node_commit. */
void gateway_requests_review(struct broker *broker);

/* The gateway has gone. */
void gateway_requests_end_all(struct broker *broker);
