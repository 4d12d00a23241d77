#pragma once

/* What the daemon does for its clients. A request is done unless its handler fails it. */

#include "alert/alerting.h"
#include "base/text.h"
#include "broker/broker.h"
#include "control/checks.h"
#include "control/server.h"
#include "drill/terms.h"
#include "kube/node/kubernetes.h"
#include "node/agents.h"
#include "node/node.h"
#include "node/policy_source.h"
#include "policy/policy.h"
#include "store/store.h"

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

/* claims.c */
/* How a `note` request names this agent, also once it has ended. An `agent` line of the record serves too. */
json_object *note_subject(const struct managed_agent *managed);

void handle_note(const struct request *request);

/* drills.c */
/* Makes the agent of a `start` request one of a drill, if it asks for that. False if the request has been refused. */
bool drill_adapt_start(const struct request *request, const char **workspace, struct agent_spec *spec,
                       struct policy *policy);

/* Records a finished drill, and raises an alert if it failed. */
void handle_drill(const struct request *request);

/* learning.c */
/* Reads the duration under `key`: 0 if there is none. Answers with the error itself. */
bool request_learning_time(const struct request *request, const char *key, uint64_t *ret);

/* Whether a new agent of the workload may learn from its start. Answers with the error itself. */
bool request_may_start_learning(const struct request *request, const char *workspace, const char *workload,
                                const char *reason);

/* Takes effect only once it is recorded. False if the kernel has no room for its rules: that is answered. */
bool request_start_learning(const struct request *request, struct managed_agent *managed, uint64_t duration,
                            const char *reason);

void handle_learn(const struct request *request);

/* lockdown.c */
void handle_lockdown(const struct request *request);
void handle_lift(const struct request *request);

/* While refusals could slip through on this host, answers so, and returns false. */
bool request_is_enforceable(const struct request *request);

/* Under a lockdown, answers that nothing can `verb` there, and returns false. */
bool request_is_unlocked(const struct request *request, const char *workspace, const char *verb);

/* policy_source.c */
/* The file that came with the request, or the applied policy that it names. Answers with the error itself. */
bool request_policy(const struct request *request, struct policy_source *ret);

bool request_reject_policy(const struct request *request, const struct problem *problem);

/* protection.c */
/*
 * The `protection` of a request to start, with the daemon's own program and config added, and the files of which the
 * agent will have a copy. A new text, or NULL for a drill that brings none.
 */
char *protection_of_start(struct node *node, json_object *request, const struct policy *policy,
                          const struct agent_spec *spec, bool is_learning);

/* stage.c */
/* Records what a command is about to do to a stage, or has done. The daemon itself never touches one. */
void handle_stage(const struct request *request);
