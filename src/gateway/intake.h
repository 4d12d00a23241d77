#pragma once

/* Reads a request into memory, within the route's maxBody and the agent's share. */

#include "gateway/proxied.h"

/* Tells whether to read the body. If not, the request cannot pass, and is answered at once. */
bool intake_head(struct proxied_request *proxied, const char *method);

/* False if the client sends far more than any route takes. */
bool intake_body(struct proxied_request *proxied, const char *bytes, size_t size);

/* Frees the body, and gives its part of the share back. */
void intake_release(struct proxied_request *proxied);
