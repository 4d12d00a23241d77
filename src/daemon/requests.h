#pragma once

/* What the daemon does for its clients. Each handler ends with an answer. */

#include "daemon/residents.h"

struct request {
    struct daemon *daemon;
    struct connection *connection;
    json_object *body;
    const char *person;
};

void requests_handle(void *daemon, struct connection *connection, json_object *body);

/* Puts the change in force, and answers whether it is also stored. */
void request_finish_tightening(const struct request *request);

/* Each of these answers with the error itself, and gives false. */
bool request_check(const struct request *request, char *problem); /* takes over `problem`, which may be NULL */
bool request_tier(const struct request *request, const char *key, enum tier fallback, enum tier *ret);
bool request_reason(const struct request *request, const char **ret);

/* What a NAME stands for: one agent, or else all of a workload, running or on hold. */
struct selection {
    struct agent *agents[MAX_AGENTS];
    size_t agent_count;
    struct hold *hold;
};

bool request_select(const struct request *request, const char *name, struct selection *ret);

/* request_agents.c */
void handle_start(const struct request *request);
void handle_finish(const struct request *request);
void handle_label(const struct request *request);
void handle_unlabel(const struct request *request);

/* request_tiers.c */
void handle_promote(const struct request *request);
void handle_demote(const struct request *request);
void handle_ack(const struct request *request);

/* request_policies.c */
void handle_apply(const struct request *request);
void handle_policy(const struct request *request);

/* request_views.c */
json_object *status_summary(const struct daemon *daemon);
void handle_status(const struct request *request);
void handle_alerts(const struct request *request);
void handle_watch(const struct request *request);
void handle_flush(const struct request *request);
