#include "daemon/pod_routes.h"

#include "base/memory.h"
#include "daemon/credentials.h"
#include "daemon/shared_revocations.h"
#include "policy/upstream.h"

int pod_routes_check(const struct policy *policy, struct problem *problem) {
    for (const struct route *route = policy->routes; route < policy->routes + policy->route_count; route++)
        if (upstream_is_local(route->upstream))
            return problem_at(problem, route->at,
                              "the upstream of the route " QUOTED " is a loopback, link-local or metadata address, "
                              "which would be the node's and not the pod's",
                              route->name);
    return 0;
}

bool pod_routes_are_ready(struct daemon *daemon, struct resident *resident) {
    const struct policy *routing = resident->door.routing;

    return !routing || routing->route_count == 0 ||
           (door_follow(daemon, resident) == 0 && !shared_revocations_problem(daemon));
}

char *pod_routes_problem(struct daemon *daemon, const struct resident *resident) {
    const struct policy *routing = resident->door.routing;

    if (resident->door.error)
        return format("it has no gateway: cannot listen on its loopback: %s", strerror(-resident->door.error));
    for (size_t i = 0; routing && i < routing->route_count; i++) {
        const struct route *route = &routing->routes[i];
        const char *value;
        enum objection objection = credentials_lend(daemon, route, resident->agent->workspace, &value);

        if (objection)
            return format("the route '%s' is closed: the credential '%s' %s", route->name, route->credential.name,
                          objection_text(objection));
    }
    return NULL;
}
