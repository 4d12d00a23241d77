#pragma once

/* One function for each request that a cluster can answer. */

#include "cluster/task.h"

void answer_status(struct task *task);
void answer_alerts(struct task *task);
void answer_ack(struct task *task);
void answer_promote(struct task *task);
void answer_demote(struct task *task);
void answer_lockdown(struct task *task);
void answer_lift(struct task *task);
void answer_approvals(struct task *task);
void answer_approval(struct task *task); /* `approve` and `deny` */
void answer_credentials(struct task *task);
void answer_revoke(struct task *task);
void answer_restore(struct task *task);

/* Adds the requests that wait, as alerts, to an array. It adds none for a person who may not read them. */
bool waiting_requests_add(struct task *task, json_object *alerts);
