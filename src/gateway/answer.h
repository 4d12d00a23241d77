#pragma once

/* What the agent gets: the upstream's reply as it comes, or the gateway's own error. */

#include "gateway/proxied.h"

/* Makes this error the answer, unless there is one already. `allowed_at` may be NULL. */
void answer_with_error(struct proxied_request *proxied, unsigned status, const char *reason, const char *message,
                       const char *allowed_at);

/* Hands the answer to libmicrohttpd. */
bool answer_send(struct proxied_request *proxied);
