#pragma once

/* A client that followed an upstream's Location as it stands would go round the gateway, and be blamed for that. */

#include "gateway/reply.h"

#define UNFOLLOWED_LOCATION "Agentmon-Location"

struct route_address {
    const char *route, *upstream;
    const char *url; /* of the request, as it was sent */
};

/* One within the upstream comes to lead through the route. Any other of a redirect becomes UNFOLLOWED_LOCATION. */
void location_rewrite(struct reply *reply, const struct route_address *address);
