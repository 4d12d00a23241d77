#pragma once

/* Turns incidents into notifications, keeps them in the store until they are delivered, and runs the deliveries. */

#include "node/node.h"
#include "outbox/outbox.h"

struct alerting;

struct alerting *alerting_new(struct node *node);

/* After the agents have been restored: only the incidents that open from now on are news. */
int alerting_start(struct alerting *alerting);

/* Takes up a new config, and keeps what waits. */
void alerting_configure(struct alerting *alerting);

/* Ends the deliveries under way. The next commit stores how they ended. */
void alerting_finish(struct alerting *alerting);
void alerting_free(struct alerting *alerting);

/* For the incidents that the cluster shares, which are not posted here. */
struct outbox *alerting_outbox(struct alerting *alerting);

/* How each sink fares, as `sinks` in the summary of `status`. */
json_object *alerting_sinks_json(struct alerting *alerting);

/*
 * Sends a trial alert to each sink if `starts`; whoever asks while one is under way shares it. Returns a new list,
 * which has an item for each sink once the trial has ended, or NULL if there is no trial.
 */
json_object *alerting_try(struct alerting *alerting, bool starts, bool *ret_ended);
