#pragma once

/* What the daemon does for its clients. Each handler ends with an answer. */

#include "alert/alerting.h"
#include "broker/broker.h"
#include "control/checks.h"
#include "control/server.h"
#include "kube/node/kubernetes.h"
#include "node/node.h"

/* What requests act on. The parts stay their owner's. */
struct api {
    struct node *node;
    struct alerting *alerting;
    struct broker *broker;
    struct kubernetes *kubernetes; /* NULL on a plain host */
    struct http *http;
    char *config_error;                    /* why the file was last refused, at the start or at a reload */
    uint64_t note_minute, notes_in_minute; /* of those from outside */
};

struct request {
    struct api *api;
    struct node *node;
    struct connection *connection;
    struct call *call; /* the answer */
    json_object *body;
    const char *person;
};

/* Puts the change in force, and answers whether it is also stored. */
void request_finish_tightening(const struct request *request);

/* Each of these answers with the error itself, and returns false. */
bool request_check(const struct request *request, char *problem); /* takes over `problem`, which may be NULL */
bool request_tier(const struct request *request, const char *key, enum tier fallback, enum tier *ret);
bool request_reason(const struct request *request, const char **ret);

/* Only the API loosens a pod, since it names the person. Else this answers with `advice`, and returns false. */
bool request_spares_pods(const struct request *request, struct agent *const *agents, size_t count, const char *advice);

/* What a NAME stands for: one agent, or else all of a workload, running or on hold. */
struct selection {
    struct agent *agents[MAX_AGENTS];
    size_t agent_count;
    struct hold *hold;
};

bool request_select(const struct request *request, const char *name, struct selection *ret);

/* agents.c */
void handle_start(const struct request *request);
void handle_finish(const struct request *request);
void handle_label(const struct request *request);
void handle_unlabel(const struct request *request);

/* tiers.c */
void handle_promote(const struct request *request);
void handle_demote(const struct request *request);
void handle_ack(const struct request *request);

/* policies.c */
void handle_apply(const struct request *request);
void handle_policy(const struct request *request);

/* views.c */
json_object *status_summary(const struct api *api);
void handle_status(const struct request *request);
void handle_alerts(const struct request *request);
void handle_watch(const struct request *request);
void handle_flush(const struct request *request);
void handle_trial(const struct request *request);
void handle_names(const struct request *request);

/* credentials.c */
void handle_credentials(const struct request *request);
void handle_revoke(const struct request *request);
void handle_restore(const struct request *request);

/* approvals.c */
/* Adds an item for each, which is also an alert's. */
void approvals_list(const struct request *request);
void handle_approvals(const struct request *request);
void handle_approve(const struct request *request);
void handle_deny(const struct request *request);
