#pragma once

/* Turns incidents into notifications, keeps them in the store until they are delivered, and runs the deliveries. */

#include "alert/outbox.h"
#include "daemon/requests.h"

struct alerting;

/* After the residents have been restored: only the incidents that open from now on are news. */
int alerting_start(struct daemon *daemon);

/* Takes up a new config, and keeps what waits. */
void alerting_configure(struct daemon *daemon);

/* Ends the deliveries under way. The next sync stores how they ended. */
void alerting_finish(struct daemon *daemon);
void alerting_free(struct alerting *alerting);

/* Adds to the transaction that stores the incidents, and is told once that has been committed. */
void alerting_put_changes(struct daemon *daemon);
void alerting_mark_stored(struct daemon *daemon);

/* For the incidents that the cluster shares, which are not posted here. */
struct outbox *alerting_outbox(const struct daemon *daemon);

/* How each sink fares, as `sinks` in the summary of `status`. */
json_object *alerting_sinks_json(const struct daemon *daemon);

void handle_trial(const struct request *request);
