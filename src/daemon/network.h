#pragma once

#include "daemon/requests.h"

/* Tells the hooks the host's resolvers, search suffixes and addresses, now and whenever they change. */
int network_start(struct daemon *daemon);

/* Tells them again, with the config as it is now. */
void network_configure(struct daemon *daemon);

/* Call it each second. */
void network_tick(struct daemon *daemon);

/* Answers with the search suffixes and the cluster's domain, for `policy explain`. */
void handle_names(const struct request *request);

/* For a change made just now, which the watch may not have seen yet. */
void network_refresh(struct daemon *daemon);

/* Resets the agent's connections that its tier does not allow, so that its programs see an error and do not hang. */
void network_reset_cut(struct daemon *daemon, const struct resident *resident);
