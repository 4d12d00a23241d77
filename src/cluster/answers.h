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
