#pragma once

/* An agent's connections: accepted, admitted by the daemon, then given to libmicrohttpd. */

#include "gateway/worker.h"

/* NULL on failure. */
struct clients *clients_new(struct worker *worker);
void clients_free(struct clients *clients);

void clients_admit(struct clients *clients, int64_t id, bool is_agent);
